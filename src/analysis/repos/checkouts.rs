//! Names files by their paths within their repository, so that a file has one name in everyone's checkouts.

use std::borrow::Cow;

use foldhash::HashMap;

use super::place::{self, Place};
use crate::session::{Activity, Cause, Checkouts, SessionIndex, Text, as_written};

/// Rewrites the targets that are files. This comes before any mask, which would hide the start of a path.
pub fn name_files(index: &SessionIndex, activity: &mut Activity) {
    let Some(checkouts) = &index.checkouts else { return };
    let mut names: HashMap<Text, Text> = HashMap::default();
    let name = |path: &Text| name_of(path, checkouts).map_or_else(|| path.clone(), |name| Text::stand_in(&name));
    let on_files = activity.tools.iter_mut().chain(&mut activity.steps).filter(|tool| tool.is_on_file());
    for target in on_files.flat_map(|tool| &mut tool.target) {
        *target = names.entry(target.clone()).or_insert_with_key(name).clone();
    }
    for label in activity.context.iter_mut().flatten().map(|entry| &mut entry.label) {
        let Some(target) = &mut label.target else { continue };
        // Besides the files of tools, the context holds memory files and attached files.
        if label.cause != Cause::ToolResult && is_absolute(target) {
            *target = names.entry(target.clone()).or_insert_with_key(name).clone();
        } else if let Some(known) = names.get(target).filter(|_| label.cause == Cause::ToolResult) {
            *target = known.clone();
        }
    }
}

/// The top of the checkout that a session began in, or else the folder itself, as it was written.
pub fn repository_root(index: &SessionIndex) -> Option<&str> {
    let Some(Checkouts { working_folder, tops }) = &index.checkouts else {
        return index.project.as_deref().map(as_written);
    };
    let parts = place::parts_from_home(working_folder);
    let top = (1..=parts.len()).find(|length| tops.contains(&parts[..*length])).unwrap_or(parts.len());
    let mut root = &**working_folder;
    for _ in top..parts.len() {
        root = root.trim_end_matches(['/', '\\']).rsplit_once(['/', '\\']).map_or(root, |(parent, _)| parent);
    }
    Some(root)
}

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\', '~']) || matches!(path.get(1..3), Some(":/" | ":\\")) || path.contains("://")
}

/// A file outside the repository goes by its whole path. `None` if that is how it was written.
fn name_of(path: &str, checkouts: &Checkouts) -> Option<String> {
    let whole = if is_absolute(path) { path.into() } else { Cow::from(format!("{}/{path}", checkouts.working_folder)) };
    let mut parts: Vec<&str> = Vec::new();
    for part in place::split(&whole) {
        if part == ".." {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    let plain = parts.join("/");
    match depth_within(&plain, checkouts) {
        Some(0) => Some(".".to_owned()),
        Some(depth) => Some(parts[parts.len() - depth..].join("/")),
        None if is_absolute(path) => None,
        None => Some(if whole.starts_with('/') { format!("/{plain}") } else { plain }),
    }
}

/// How many of a path's last parts lie below the top of a checkout.
fn depth_within(path: &str, checkouts: &Checkouts) -> Option<usize> {
    let top_of = |parts: &[String]| (1..=parts.len()).rev().find(|length| checkouts.tops.contains(&parts[..*length]));
    let parts = place::parts_from_home(path);
    // An agent can work in a worktree that no session was started in.
    let worktree = place::worktree_top(&parts).filter(|_| top_of(&Place::of(path).parts).is_some());
    Some(parts.len() - top_of(&parts).max(worktree)?)
}
