//! Reduces one file to events.

pub mod dispatch;
mod job_log;
pub mod links;
pub(super) mod prefilter;
pub(super) mod problems;
mod signatures;
pub(super) mod verdict;

use std::path::{Path, PathBuf};

use dispatch::{Dispatcher, ScanResult, Scanned, Shortcut};
use prefilter::WordSet;
use problems::Problems;
use verdict::Verdict;

use super::{FileNo, Request};
use crate::formats::{FORMATS, ScannedEvent, Ties, is_ruled_out, saved_output};
use crate::input::{self, Checksum, Database, InputFile, Record};
use crate::session::{Detail, Intake, Name};

pub struct ScannedFile {
    pub file: FileNo,
    pub texts: Vec<ScannedText>,
    pub problems: Problems,
    pub ties: Ties,
    /// `None` if no catalog is kept, or the file is not to be relied on.
    pub checksum: Option<Checksum>,
}

pub struct ScannedText {
    pub path: Name,
    /// The person's folder that the text is in, if it is a member of a tar file that has such folders.
    pub folder_in_tar: Option<Name>,
    /// The folders that the text lies in, if it is a member of a tar file. Two are enough to name its folder.
    member_folders: Option<Vec<Name>>,
    pub verdict: Verdict,
    pub scanned: Vec<Scanned>,
    pub words: WordSet,
    shortcut: Shortcut,
}

/// The path by which messages name a text.
pub fn text_path(file: &InputFile, member: Option<&Path>) -> Name {
    member.map_or_else(|| file.name(), |member| PathBuf::from(&*file.name()).join(member).to_string_lossy().into())
}

pub fn scan(files: &[InputFile], position: FileNo, detail: Detail, request: &Request<'_>) -> ScannedFile {
    let file = &files[position];
    // The checksum is taken first, so that a change during the scan shows next time.
    let checksum = request.catalog.and_then(|_| Checksum::of(&file.path).ok());
    let mut scanned = scan_file(file, detail, request);
    for _ in (1..Database::ATTEMPTS).take_while(|_| file.take_disturbance()) {
        scanned = scan_file(file, detail, request);
    }
    let (mut texts, problems) = scanned;
    name_folders(&mut texts);
    let mut ties = Ties::default();
    for text in &texts {
        if let Some((session, _)) = saved_output(&text.path) {
            ties.add_session(session);
        }
        text.scanned.iter().for_each(|found| FORMATS[found.format].tie(&text.path, &*found.events, &mut ties));
    }
    ties.keys.sort_unstable();
    ties.keys.dedup();
    request.progress.advance(file.size);
    let checksum = checksum.filter(|checksum| checksum.tells_all(&file.path) && !problems.has_refusal());
    ScannedFile { file: position, texts, problems, ties, checksum }
}

/// Reads a file, and reads it again if one of its texts was wrongly skipped as foreign.
fn scan_file(file: &InputFile, detail: Detail, request: &Request<'_>) -> (Vec<ScannedText>, Problems) {
    let shortcut = if file.can_be_read_again() { Shortcut::Allowed } else { Shortcut::Forbidden };
    let (texts, problems) = scan_texts(file, detail, request, |_| shortcut);
    if texts.iter().all(|text| text.shortcut != Shortcut::Failed) {
        return (texts, problems);
    }
    let shortcuts: Vec<Shortcut> = texts.into_iter().map(|text| text.shortcut).collect();
    scan_texts(file, detail, request, |text| match shortcuts.get(text) {
        Some(Shortcut::Allowed) => Shortcut::Allowed,
        _ => Shortcut::Forbidden,
    })
}

/// `shortcut` is given the position of each text in the file.
fn scan_texts(
    file: &InputFile,
    detail: Detail,
    request: &Request<'_>,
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
        dispatcher.prefilter = request.prefilter;
        dispatcher.shortcut = shortcut(texts.len());
        let is_saved_output = saved_output(&path).is_some();
        if !is_saved_output && !is_ruled_out(&path) {
            text.records(&mut dispatcher);
        }
        let words = dispatcher.words;
        let shortcut = dispatcher.shortcut;
        let ScanResult { mut verdict, mut scanned, problems: found } = dispatcher.finish();
        let is_wanted =
            |found: &Scanned| request.format.is_none_or(|wanted| wanted == FORMATS[found.format].info().name);
        let is_other_format = !scanned.is_empty() && !scanned.iter().any(is_wanted);
        scanned.retain(is_wanted);
        if is_saved_output {
            verdict = Verdict::Sidecar;
        } else if is_other_format {
            verdict = Verdict::Foreign;
        } else {
            problems.merge(found);
        }
        texts.push(ScannedText { path, folder_in_tar: None, member_folders, verdict, scanned, words, shortcut });
    });
    (texts, problems)
}

/// A tar file stands for the folder that it was made of.
fn name_folders(texts: &mut [ScannedText]) {
    let mut tops = texts
        .iter()
        .filter(|text| !text.scanned.is_empty())
        .filter_map(|text| text.member_folders.as_ref())
        .map(|folders| folders.first());
    let has_one_top = tops.next().is_some_and(|first| tops.all(|top| top == first));
    let in_tar = |text: &ScannedText| text.member_folders.as_ref()?.get(usize::from(has_one_top)).cloned();
    texts.iter_mut().for_each(|text| text.folder_in_tar = in_tar(text));
}
