//! The first pass: every file, in parallel, reduced to events.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::dispatch::{Dispatcher, Yield};
use super::sieve::Caught;
use super::{Options, Origin};
use crate::formats::{Detail, Events, FORMATS, Sighting};
use crate::input::{self, InputFile, Record};
use crate::session::{Diagnostics, Name, Problem};

struct ScannedText {
    path: Name,
    /// The folders that it lies in, if it is a member of a tar file. Two are enough to name its folder.
    member_folders: Option<Vec<Name>>,
    yields: Vec<Yield>,
    caught: Caught,
    problems: Vec<Problem>,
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
) -> (Vec<Origin>, Vec<Box<dyn Events>>) {
    options.progress.start("scanning", files.iter().map(|file| file.size).sum());
    // The largest go first, so that none is left to run alone at the end.
    let mut largest_first: Vec<usize> = (0..files.len()).collect();
    largest_first.sort_unstable_by_key(|file| Reverse(files[*file].size));
    let scanned = largest_first.into_iter().par_bridge().map(|file| (file, scan_file(&files[file], detail, options)));
    let mut scanned: Vec<_> = scanned.collect();
    scanned.sort_unstable_by_key(|(file, _)| *file);

    let (mut origins, mut events) = (Vec::new(), Vec::new());
    for (file, texts) in scanned {
        let folders = folders(&files[file], &texts);
        for (text, (ScannedText { path, mut yields, caught, problems, .. }, folder)) in
            texts.into_iter().zip(folders).enumerate()
        {
            let is_other_format =
                |found: &Yield| options.format.is_some_and(|wanted| wanted != FORMATS[found.format].name());
            let is_passed_over = !yields.is_empty() && yields.iter().all(is_other_format);
            yields.retain(|found| !is_other_format(found));
            diagnostics.files += 1;
            if is_passed_over
                || (yields.iter().all(|found| found.tally.is_none())
                    && !problems.iter().any(|problem| problem.kind.is_damage()))
            {
                diagnostics.other_files.push(path.clone());
            }
            diagnostics.problems.extend(problems.into_iter().filter(|_| !is_passed_over));
            for Yield { format, events: found, digest, tally } in yields {
                if let Some(tally) = tally {
                    let sum = diagnostics.formats.entry(FORMATS[format].name()).or_default();
                    sum.files += 1;
                    sum.records += tally.records;
                    tally
                        .unknown_types
                        .into_iter()
                        .for_each(|(kind, count)| *sum.unknown_types.entry(kind).or_default() += count);
                }
                origins.push(Origin { file, text, format, path: path.clone(), folder: folder.clone(), digest, caught });
                events.push(found);
            }
        }
    }
    (origins, events)
}

fn scan_file(file: &InputFile, detail: Detail, options: &Options<'_>) -> Vec<ScannedText> {
    let mut texts = Vec::with_capacity(1);
    input::read(file, &mut |text| {
        let path = text_path(file, text.member);
        let member_folders = text
            .member
            .and_then(Path::parent)
            .map(|folders| folders.iter().take(2).map(|name| name.to_string_lossy().into()).collect());
        let mut observer = |_, _, _: &Record<'_>, _: &mut dyn Sighting| {};
        let mut dispatcher = Dispatcher::new(&path, detail, &mut observer);
        dispatcher.sieve = options.sieve;
        if !FORMATS.iter().any(|format| format.rules_out(&path)) {
            text.records(&mut dispatcher);
        }
        let caught = dispatcher.caught;
        let (yields, problems) = dispatcher.finish();
        texts.push(ScannedText { path, member_folders, yields, caught, problems });
    });
    options.progress.advance(file.size);
    texts
}

/// The folder of each text. A tar file stands for the folder that it was made of.
fn folders(file: &InputFile, texts: &[ScannedText]) -> Vec<Option<Name>> {
    let mut tops = texts
        .iter()
        .filter(|text| !text.yields.is_empty())
        .filter_map(|text| text.member_folders.as_ref())
        .map(|folders| folders.first());
    let has_one_top = tops.next().is_some_and(|first| tops.all(|top| top == first));
    let in_tar = |text: &ScannedText| text.member_folders.as_ref()?.get(usize::from(has_one_top)).cloned();
    texts.iter().map(|text| file.folder.clone().or_else(|| in_tar(text))).collect()
}
