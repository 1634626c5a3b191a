//! The first pass: every file, in parallel, reduced to events.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rayon::prelude::*;

use super::dispatch::{Dispatcher, Outcome, Scanned, Shortcut};
use super::options::Options;
use super::origin::{Origin, TextPlace};
use super::problems::Problems;
use super::saved::SavedOutputs;
use super::sieve::WordSet;
use super::verdict::Verdict;
use crate::formats::{Events, FORMATS, ScannedEvent};
use crate::input::{self, InputFile, Record};
use crate::session::{Detail, Diagnostics, FormatTally, Intake, Name};

struct ScannedText {
    path: Name,
    /// The folders that it lies in, if it is a member of a tar file. Two are enough to name its folder.
    member_folders: Option<Vec<Name>>,
    verdict: Verdict,
    scanned: Vec<Scanned>,
    words: WordSet,
    shortcut: Shortcut,
}

/// The path by which messages name a text.
pub fn text_path(file: &InputFile, member: Option<&Path>) -> Name {
    member.map_or_else(|| file.name(), |member| PathBuf::from(&*file.name()).join(member).to_string_lossy().into())
}

pub fn scan(
    files: &[InputFile],
    detail: Detail,
    options: &Options<'_>,
    diagnostics: &mut Diagnostics,
    problems: &mut Problems,
    saved: &mut SavedOutputs,
) -> (Vec<Origin>, Vec<Box<dyn Events>>) {
    options.progress.start("scanning", files.iter().map(|file| file.size).sum());
    // The largest go first, so that none is left to run alone at the end.
    let mut largest_first: Vec<usize> = (0..files.len()).collect();
    largest_first.sort_unstable_by_key(|file| Reverse(files[*file].size));
    let problems = Mutex::new(problems);
    let scanned = largest_first.into_iter().par_bridge().map(|file| {
        let (texts, found) = scan_file(&files[file], detail, options);
        problems.lock().expect("no thread panics while it holds a lock").merge(found);
        options.progress.advance(files[file].size);
        (file, texts)
    });
    let mut scanned: Vec<_> = scanned.collect();
    scanned.sort_unstable_by_key(|(file, _)| *file);

    let mut origins = Vec::new();
    let mut events = Vec::new();
    for (file, texts) in scanned {
        let folders = folders(&files[file], &texts);
        for (text, (ScannedText { path, verdict, scanned, words, .. }, folder)) in
            texts.into_iter().zip(folders).enumerate()
        {
            diagnostics.files += 1;
            if let Some((session, name)) = saved_output(&path) {
                saved.add(session, name, TextPlace { file, text });
            }
            match verdict {
                Verdict::SessionData | Verdict::Damaged => {}
                Verdict::Sidecar => diagnostics.sidecar_files.push(path.clone()),
                Verdict::Unsupported | Verdict::Foreign => diagnostics.other_files.push(path.clone()),
            }
            for Scanned { format, events: found, digest, tally } in scanned {
                add_file(diagnostics.formats.entry(FORMATS[format].name()).or_default(), tally);
                origins.push(Origin { file, text, format, path: path.clone(), folder: folder.clone(), digest, words });
                events.push(found);
            }
        }
    }
    (origins, events)
}

fn saved_output(path: &str) -> Option<(&str, &str)> {
    FORMATS.iter().find_map(|format| format.saved_output(path))
}

fn add_file(sum: &mut FormatTally, file: FormatTally) {
    sum.files += 1;
    sum.records += file.records;
    for (kind, count) in file.unknown_types {
        *sum.unknown_types.entry(kind).or_default() += count;
    }
}

/// Reads a file, and reads it again if one of its texts was wrongly passed by.
fn scan_file(file: &InputFile, detail: Detail, options: &Options<'_>) -> (Vec<ScannedText>, Problems) {
    let shortcut = if file.can_be_read_again() { Shortcut::Allowed } else { Shortcut::Forbidden };
    let (texts, problems) = scan_texts(file, detail, options, |_| shortcut);
    if texts.iter().all(|text| text.shortcut != Shortcut::Failed) {
        return (texts, problems);
    }
    let shortcuts: Vec<Shortcut> = texts.into_iter().map(|text| text.shortcut).collect();
    scan_texts(file, detail, options, |text| match shortcuts.get(text) {
        Some(Shortcut::Allowed) => Shortcut::Allowed,
        _ => Shortcut::Forbidden,
    })
}

/// `shortcut` is given the position of each text in the file.
fn scan_texts(
    file: &InputFile,
    detail: Detail,
    options: &Options<'_>,
    shortcut: impl Fn(usize) -> Shortcut,
) -> (Vec<ScannedText>, Problems) {
    let mut texts = Vec::with_capacity(1);
    let mut problems = Problems::default();
    input::read(file, &mut |text| {
        let path = text_path(file, text.member);
        let member_folders = text
            .member
            .and_then(Path::parent)
            .map(|folders| folders.iter().take(2).map(|name| name.to_string_lossy().into()).collect());
        let mut observer = |_, _, _: &Record<'_>, _: &mut dyn ScannedEvent| {};
        let mut dispatcher = Dispatcher::new(&path, Intake::new(detail), &mut observer);
        dispatcher.sieve = options.sieve;
        dispatcher.shortcut = shortcut(texts.len());
        let is_saved_output = saved_output(&path).is_some();
        if !is_saved_output && !FORMATS.iter().any(|format| format.rules_out(&path)) {
            text.records(&mut dispatcher);
        }
        let words = dispatcher.words;
        let shortcut = dispatcher.shortcut;
        let Outcome { mut verdict, mut scanned, problems: found } = dispatcher.finish();
        let is_wanted = |found: &Scanned| options.format.is_none_or(|wanted| wanted == FORMATS[found.format].name());
        let is_other_format = !scanned.is_empty() && !scanned.iter().any(is_wanted);
        scanned.retain(is_wanted);
        if is_saved_output {
            verdict = Verdict::Sidecar;
        } else if is_other_format {
            verdict = Verdict::Foreign;
        } else {
            problems.merge(found);
        }
        texts.push(ScannedText { path, member_folders, verdict, scanned, words, shortcut });
    });
    (texts, problems)
}

/// The folder of each text. A tar file stands for the folder that it was made of.
fn folders(file: &InputFile, texts: &[ScannedText]) -> Vec<Option<Name>> {
    let mut tops = texts
        .iter()
        .filter(|text| !text.scanned.is_empty())
        .filter_map(|text| text.member_folders.as_ref())
        .map(|folders| folders.first());
    let has_one_top = tops.next().is_some_and(|first| tops.all(|top| top == first));
    let in_tar = |text: &ScannedText| text.member_folders.as_ref()?.get(usize::from(has_one_top)).cloned();
    texts.iter().map(|text| file.folder.clone().or_else(|| in_tar(text))).collect()
}
