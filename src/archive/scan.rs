//! Reduces one file to events.

use std::path::{Path, PathBuf};

use super::dispatch::{Dispatcher, Outcome, Scanned, Shortcut};
use super::options::Options;
use super::problems::Problems;
use super::sieve::WordSet;
use super::verdict::Verdict;
use crate::formats::{FORMATS, ScannedEvent, Ties};
use crate::input::{self, Checksum, Database, InputFile, Record};
use crate::session::{Detail, Intake, Name};

pub struct ScannedFile {
    /// Its position among all files.
    pub file: usize,
    pub texts: Vec<ScannedText>,
    pub problems: Problems,
    pub ties: Ties,
    /// `None` if no catalog is kept, or the file is not to be relied on.
    pub checksum: Option<Checksum>,
}

pub struct ScannedText {
    pub path: Name,
    pub folder: Option<Name>,
    /// The folders that it lies in, if it is a member of a tar file. Two are enough to name its folder.
    pub member_folders: Option<Vec<Name>>,
    pub verdict: Verdict,
    pub scanned: Vec<Scanned>,
    pub words: WordSet,
    shortcut: Shortcut,
}

/// The path by which messages name a text.
pub fn text_path(file: &InputFile, member: Option<&Path>) -> Name {
    member.map_or_else(|| file.name(), |member| PathBuf::from(&*file.name()).join(member).to_string_lossy().into())
}

pub fn scan(files: &[InputFile], position: usize, detail: Detail, options: &Options<'_>) -> ScannedFile {
    let file = &files[position];
    // It comes first, so that a change during the scan shows next time.
    let checksum = options.catalog.and_then(|_| Checksum::of(&file.path).ok());
    let mut scanned = scan_file(file, detail, options);
    for _ in (1..Database::ATTEMPTS).take_while(|_| file.take_disturbance()) {
        scanned = scan_file(file, detail, options);
    }
    let (mut texts, problems) = scanned;
    name_folders(file, &mut texts);
    let mut ties = Ties::default();
    for text in &texts {
        if let Some((session, _)) = saved_output(&text.path) {
            ties.add_session(session);
        }
        text.scanned.iter().for_each(|found| FORMATS[found.format].tie(&text.path, &*found.events, &mut ties));
    }
    ties.keys.sort_unstable();
    ties.keys.dedup();
    options.progress.advance(file.size);
    let checksum = checksum.filter(|checksum| checksum.tells_all(&file.path) && !problems.has_refusal());
    ScannedFile { file: position, texts, problems, ties, checksum }
}

pub fn saved_output(path: &str) -> Option<(&str, &str)> {
    FORMATS.iter().find_map(|format| format.saved_output(path))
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
        texts.push(ScannedText { path, folder: None, member_folders, verdict, scanned, words, shortcut });
    });
    (texts, problems)
}

/// A tar file stands for the folder that it was made of.
fn name_folders(file: &InputFile, texts: &mut [ScannedText]) {
    let mut tops = texts
        .iter()
        .filter(|text| !text.scanned.is_empty())
        .filter_map(|text| text.member_folders.as_ref())
        .map(|folders| folders.first());
    let has_one_top = tops.next().is_some_and(|first| tops.all(|top| top == first));
    let in_tar = |text: &ScannedText| text.member_folders.as_ref()?.get(usize::from(has_one_top)).cloned();
    texts.iter_mut().for_each(|text| text.folder = file.folder.clone().or_else(|| in_tar(text)));
}
