//! A change to a file, as lines that were kept, added and removed.

use similar::ChangeTag;

use crate::session::Change;

/// Comparing takes time by the product of the lengths, so longer texts are taken to be replaced whole.
const MOST_COMPARED_LINES: usize = 5000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Line {
    Kept,
    Added,
    Removed,
    /// Stands between two places in the file.
    Skip,
}

pub fn lines(change: &Change) -> Vec<(Line, &str)> {
    match change {
        Change::Patch(patch) => patch.lines().filter_map(patch_line).collect(),
        Change::Replacement { before, after } => compared(before.lines().collect(), after.lines().collect()),
    }
}

fn patch_line(line: &str) -> Option<(Line, &str)> {
    match line.as_bytes().first() {
        Some(b'+') => Some((Line::Added, &line[1..])),
        Some(b'-') => Some((Line::Removed, &line[1..])),
        Some(b'@') => Some((Line::Skip, line)),
        // `\ No newline at end of file`
        Some(b'\\') => None,
        _ => Some((Line::Kept, line.strip_prefix(' ').unwrap_or(line))),
    }
}

fn compared<'t>(before: Vec<&'t str>, after: Vec<&'t str>) -> Vec<(Line, &'t str)> {
    if before.len().max(after.len()) > MOST_COMPARED_LINES {
        let removed = before.into_iter().map(|line| (Line::Removed, line));
        return removed.chain(after.into_iter().map(|line| (Line::Added, line))).collect();
    }
    let operations = similar::capture_diff_slices(similar::Algorithm::Myers, &before, &after);
    let changes = operations.iter().flat_map(|operation| operation.iter_changes(&before, &after));
    let line = |change: similar::Change<&'t str>| match change.tag() {
        ChangeTag::Equal => (Line::Kept, change.value()),
        ChangeTag::Insert => (Line::Added, change.value()),
        ChangeTag::Delete => (Line::Removed, change.value()),
    };
    changes.map(line).collect()
}
