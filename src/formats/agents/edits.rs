//! The changes to files that a tool's arguments ask for.

use crate::input::Json;
use crate::session::{Change, Edit, Intake};

/// How a tool's arguments describe a change. The fields are names of arguments.
#[derive(Clone, Copy)]
pub(super) enum Editing {
    Replaces { before: &'static str, after: &'static str },
    Patches { patch: &'static str },
    Lists { files: &'static str },
}

/// A tool that makes several replacements in one file lists them under `edits`.
pub(super) fn of_replacements(path: &str, arguments: Json<'_>, before: &str, after: &str, intake: Intake) -> Vec<Edit> {
    let edit = |arguments: Json<'_>| {
        let mut change = None;
        if intake.wants_bodies()
            && let Some(after) = arguments.get(after).str()
        {
            let before = intake.whole(arguments.get(before).text());
            change = Some(Change::Replacement { before, after: intake.whole(after) });
        }
        Edit::new(intake.whole(path), change)
    };
    let listed: Vec<Edit> = arguments.get("edits").items().map(edit).collect();
    if listed.is_empty() { vec![edit(arguments)] } else { listed }
}

fn file_of_heading(line: &str) -> Option<&str> {
    const HEADINGS: [&str; 3] = ["*** Update File: ", "*** Add File: ", "*** Delete File: "];
    HEADINGS.iter().find_map(|heading| line.strip_prefix(heading)).map(str::trim)
}

pub(super) fn first_patched_file(patch: &str) -> Option<&str> {
    patch.lines().find_map(file_of_heading)
}

/// In the format of `apply_patch`, each file has a heading, and the lines of its diff follow.
/// A move changes two files: the old name goes, and the diff belongs to the new one.
pub fn of_patch(patch: &str, intake: Intake) -> Vec<Edit> {
    let mut files: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in patch.lines() {
        if let Some(path) = file_of_heading(line).or_else(|| line.strip_prefix("*** Move to: ").map(str::trim)) {
            files.push((path, Vec::new()));
        } else if let Some((_, lines)) = files.last_mut()
            && !line.starts_with("*** ")
        {
            lines.push(line);
        }
    }
    of_diffs(files, intake)
}

/// A unified diff names each file in a `---` and a `+++` line. `stripped` folders are taken off the start of its path.
pub fn of_unified_diff(diff: &str, stripped: usize, intake: Intake) -> Vec<Edit> {
    let mut files: Vec<(&str, Vec<&str>)> = Vec::new();
    let mut lines = diff.lines().peekable();
    while let Some(line) = lines.next() {
        if let Some(old) = line.strip_prefix("--- ")
            && let Some(new) = lines.next_if(|next| next.starts_with("+++ ")).and_then(|next| next.strip_prefix("+++ "))
        {
            // A time can follow the path, after a tab.
            let path = if new.starts_with("/dev/null") { old } else { new }.split('\t').next().unwrap_or_default();
            files.push((path.splitn(stripped.saturating_add(1), '/').last().unwrap_or(path), Vec::new()));
        } else if let Some((_, lines)) = files.last_mut().filter(|_| line.starts_with(['+', '-', ' ', '@'])) {
            lines.push(line);
        }
    }
    of_diffs(files, intake)
}

fn of_diffs(files: Vec<(&str, Vec<&str>)>, intake: Intake) -> Vec<Edit> {
    let edit = |(path, lines): (&str, Vec<&str>)| {
        // The patch of a deleted file does not say what it held.
        let diff = if lines.is_empty() { None } else { intake.body(&lines.join("\n")) };
        Edit::new(intake.whole(path), diff.map(Change::Patch))
    };
    files.into_iter().map(edit).collect()
}
