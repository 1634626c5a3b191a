//! A link can lead anywhere, so it may bring in session data and nothing else.

use std::fs;
use std::path::Path;

use super::dispatch::Dispatcher;
use super::verdict::Verdict;
use crate::formats::{Claim, FORMATS, ScannedEvent, is_plain_text, saved_output};
use crate::input::{self, InputFile, Record};
use crate::session::{Detail, Intake, Problem, ProblemKind, SharedSort};

/// Takes out the files that would pass for a part of a session only by the name of a link, and reports those links.
pub fn leave_out(files: &mut Vec<InputFile>) -> Vec<Problem> {
    let report = |file: InputFile| {
        let message = "is a link to something that is no session data, which was left out";
        Problem::in_file(&link_to(&file.path).to_string_lossy().into(), ProblemKind::Unsupported, message)
    };
    let mut problems: Vec<Problem> = files.extract_if(.., |file| is_disguised(file)).map(report).collect();
    problems.shared_sort();
    problems.dedup();
    problems
}

/// The innermost link on the way to a file.
pub fn link_to(path: &Path) -> &Path {
    path.ancestors().find(|part| part.is_symlink()).unwrap_or(path)
}

/// Whether a link leads to the file, and it is neither a transcript nor a sidecar.
pub fn is_foreign(file: &InputFile) -> bool {
    file.is_linked && (is_disguised(file) || !is_of_session(file))
}

/// Saved output and some sidecars are known by their names alone, so the file's real name has to say the same.
fn is_disguised(file: &InputFile) -> bool {
    if !file.is_linked {
        return false;
    }
    let path = file.name();
    let saved = saved_output(&path);
    if saved.is_none() && !is_named_as_sidecar(&path) {
        return false;
    }
    let real_path = fs::canonicalize(&file.path).unwrap_or_default();
    let real_path = real_path.to_string_lossy();
    if saved.is_some() { saved != saved_output(&real_path) } else { !is_named_as_sidecar(&real_path) }
}

/// Whether a reader would take any text, or any JSON object, under this name.
fn is_named_as_sidecar(path: &str) -> bool {
    input::with_json("{}", |empty| {
        is_plain_text(path) || FORMATS.iter().any(|format| format.claim(empty, path) >= Claim::Maybe)
    })
}

fn is_of_session(file: &InputFile) -> bool {
    let path = file.name();
    if saved_output(&path).is_some() {
        return true;
    }
    // Judged under the link's name, any text could pass for a damaged transcript.
    let real_path = fs::canonicalize(&file.path).unwrap_or_default().to_string_lossy().into();
    let mut is_of_session = false;
    input::read(file, &mut |text| {
        let mut observer = |_, _, _: &Record<'_>, _: &mut dyn ScannedEvent| {};
        let mut dispatcher = Dispatcher::new(&real_path, Intake::new(Detail::Index), &mut observer);
        text.records(&mut dispatcher);
        is_of_session |= !matches!(dispatcher.finish().verdict, Verdict::Foreign | Verdict::Unsupported);
    });
    is_of_session
}
