//! Reduces a session's edits and commit commands to hashes.

use std::borrow::Cow;

use foldhash::HashMap;

use super::commits;
use crate::session::{
    Activity, AgentNo, Change, Changes, CommitCommand, Edit, EventNo, FileEdit, SessionIndex, SharedSort, SubjectHash,
    Text, Tool, changed_lines, holds_secret, without_secrets,
};
use crate::shell;

/// Marks where a secret stood. Source code has no such character.
const SECRET: &str = "\0";

/// It needs the activity's text, with the tools' whole output.
pub fn changes(index: &SessionIndex, activity: &mut Activity) -> Changes {
    commits::fill(index, activity);
    let mut edits = Vec::new();
    for tool in activity.operations() {
        let made = tool.made_edits();
        edits.extend(made.chunk_by(|a, b| a.path == b.path).map(|of_file| file_edit(index, tool, of_file)));
    }
    let agents: HashMap<EventNo, AgentNo> = activity.operations().map(|tool| (tool.event, tool.agent)).collect();
    let commands = activity.commits.iter().map(|commit| {
        let subjects = commit.subject.iter().chain(&commit.logged_subject).filter(|subject| !holds_secret(subject));
        CommitCommand {
            agent: agents.get(&commit.event).copied().unwrap_or_default(),
            event: commit.event,
            at: commit.at,
            folder: commit.folder.clone(),
            hash: commit.hash.clone(),
            subjects: subjects.filter_map(|subject| SubjectHash::of(subject)).collect(),
            is_amend: commit.is_amend,
            has_taken_effect: commit.has_taken_effect,
        }
    });
    let mut changes = Changes { edits, commits: commands.collect(), requests: activity.opened_requests.clone() };
    changes.edits.shared_sort_by_key(|edit| edit.event);
    changes.commits.shared_sort_by_key(|command| command.event);
    changes.requests.shared_sort_by_key(|(event, _)| *event);
    changes
}

/// What one tool did to one file, in one or more places.
fn file_edit(index: &SessionIndex, tool: &Tool, edits: &[&Edit]) -> FileEdit {
    let (mut before, mut after) = (String::new(), String::new());
    for change in edits.iter().filter_map(|edit| edit.change.as_ref()) {
        let (old, new) = sides(change);
        before.extend([&old, "\n"]);
        after.extend([&new, "\n"]);
    }
    let (added, removed) = changed_lines(harmless_lines(&before).as_bytes(), harmless_lines(&after).as_bytes());
    let path = &edits[0].path;
    let whole_path = shell::resolve(tool.folder.as_deref().or(index.project.as_deref()), path);
    FileEdit {
        agent: tool.agent,
        event: tool.event,
        at: tool.span.start,
        path: whole_path.map_or_else(|| path.clone(), |path| Text::stand_in(&path)),
        added,
        removed,
    }
}

/// The text before a change and after it. Both have a patch's context, by which a secret may be known.
fn sides(change: &Change) -> (Cow<'_, str>, Cow<'_, str>) {
    match change {
        Change::Replacement { before, after } => (Cow::Borrowed(before), Cow::Borrowed(after)),
        Change::Patch(patch) => {
            let side = |sign| {
                patch.lines().filter_map(|line| line.strip_prefix([sign, ' '])).flat_map(|it| [it, "\n"]).collect()
            };
            (Cow::Owned(side('-')), Cow::Owned(side('+')))
        }
    }
}

/// The lines that hold no part of a secret. A short hash of a line would let a guess at its password be tested.
fn harmless_lines(text: &str) -> String {
    without_secrets(text, SECRET).split_inclusive('\n').filter(|line| !line.contains(SECRET)).collect()
}
