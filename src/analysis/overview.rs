//! What a session did, on one screen: its turns, files, commands, commits and pull requests.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::commits::{self, PullRequest};
use super::diff::{self, Line};
use super::spend::{Amount, Shares};
use super::summary::Spend;
use crate::session::text::headline;
use crate::session::{
    Action, Activity, Cause, Commit, Compaction, Edit, EventNo, Item, ItemKind, MAIN, Outcome, Place, Role,
    SessionIndex, SharedSort, Text, Tool, Turn, TurnNo, Window, as_written,
};
use crate::shell;

const NOTABLE_COMMANDS: usize = 8;

pub struct Overview<'a> {
    pub index: &'a SessionIndex,
    pub window: Window,
    /// The first prompt, whole.
    pub asked: Option<&'a str>,
    pub last_answer: Option<Answer<'a>>,
    pub turns: Vec<TurnSummary<'a>>,
    /// What was spent in no turn, as before the first prompt.
    pub outside_turns: Spend,
    /// The files, the most changed first.
    pub files: Vec<FileUse<'a>>,
    /// The commands, the most failed first, and then the longest.
    pub commands: Vec<CommandUse<'a>>,
    /// The few of them that failed most or took longest, in the same order.
    pub notable_commands: Vec<CommandUse<'a>>,
    pub commits: Vec<Commit>,
    pub pull_requests: Vec<PullRequest<'a>>,
    pub failed_requests: usize,
    /// Why the money went, the costliest first.
    pub causes: Vec<(Cause, Amount)>,
}

/// Something that the main agent said to the person.
pub struct Answer<'a> {
    pub text: &'a str,
    pub place: &'a Place,
    /// No prompt, tool call or failed request follows it.
    pub is_final: bool,
}

#[derive(Default)]
pub struct TurnSummary<'a> {
    pub number: u32,
    pub turn: Turn,
    pub length_ms: Option<u64>,
    pub prompt: Option<String>,
    pub event: Option<EventNo>,
    /// What the turn spent, its subagents included.
    pub spend: Spend,
    /// The main agent's largest context. The compactions are the main agent's too.
    pub peak_context: Option<u64>,
    pub compactions: Vec<&'a Compaction>,
}

pub struct FileUse<'a> {
    pub path: &'a str,
    pub reads: u64,
    pub edits: Vec<FileEdit<'a>>,
}

/// What one call changed in one file.
pub struct FileEdit<'a> {
    pub tool: &'a Tool,
    /// The lines added, or `None` if the source does not have the change.
    pub added: Option<u64>,
    pub removed: Option<u64>,
}

#[derive(Clone, Copy)]
pub struct CommandUse<'a> {
    pub command: &'a str,
    pub count: u64,
    pub failures: u64,
    /// The time of all its runs, or `None` if none has a known length.
    pub total_ms: Option<u64>,
    /// One of its runs probably hides a wait for permission.
    pub may_hide_wait: bool,
    /// The command's first failure, or else its first run.
    pub tool: &'a Tool,
}

impl<'a> Overview<'a> {
    pub fn new(
        index: &'a SessionIndex,
        activity: &'a Activity,
        items: &'a [Item],
        window: Window,
        shares: &Shares<'_>,
    ) -> Overview<'a> {
        let mut tools: Vec<&Tool> = activity.operations().filter(|tool| window.overlaps(tool.span)).collect();
        tools.shared_sort_by_key(|tool| (tool.span.start, tool.event));
        let is_shown = |event: EventNo| window.is_unbounded() || tools.iter().any(|tool| tool.event == event);
        let commits = commits::commits(activity.commits.iter().filter(|commit| is_shown(commit.event)));
        let mut pull_requests = commits::pull_requests(activity);
        pull_requests.retain(|request| request.event.is_none_or(is_shown));
        let outside = index.calls.iter().filter(|call| call.turn.is_none() && window.contains(call.at));
        let commands = commands(&tools, index.is_timed());
        Overview {
            index,
            window,
            asked: prompts(items).find_map(|item| item.plain_text().filter(|text| !text.trim().is_empty())),
            last_answer: last_answer(items, window),
            turns: turns(index, items, window),
            outside_turns: Spend::of(outside),
            files: files(&tools, index.project.as_deref().map(as_written)),
            notable_commands: notable(&commands),
            commands,
            commits,
            pull_requests,
            causes: shares.by_cause(),
            failed_requests: activity.failures.iter().filter(|failure| window.overlaps(failure.span)).count(),
        }
    }
}

/// Whether a place is in the main agent's own conversation.
fn is_own(place: &Place) -> bool {
    place.agent == MAIN && !place.is_inherited && !place.is_side
}

/// What a person typed in this session.
fn prompts(items: &[Item]) -> impl Iterator<Item = &Item> {
    items.iter().filter(|item| item.is_prompt() && is_own(&item.place) && item.place.turn.is_some())
}

fn last_answer(items: &[Item], window: Window) -> Option<Answer<'_>> {
    let is_kept = |place: &Place| is_own(place) && !place.is_abandoned && window.contains(place.at);
    let mut is_final = true;
    for item in items.iter().rev().filter(|item| is_kept(&item.place) && !item.is_injected()) {
        let is_response = item.kind() == ItemKind::Text && item.place.call.is_some();
        if (is_response || item.role() == Some(&Role::Assistant))
            && let Some(text) = item.plain_text().filter(|text| !text.trim().is_empty())
        {
            return Some(Answer { text, place: &item.place, is_final });
        }
        // A command to the program, such as `/exit`, expects no answer.
        let is_ask = item.is_prompt() && !item.plain_text().is_some_and(|text| text.starts_with(['/', '!']));
        is_final &= !is_ask && !matches!(item.kind(), ItemKind::ToolCall | ItemKind::Error);
    }
    None
}

fn turns<'a>(index: &'a SessionIndex, items: &[Item], window: Window) -> Vec<TurnSummary<'a>> {
    let mut turns: Vec<TurnSummary<'a>> = index
        .turns
        .iter()
        .zip(1..)
        .map(|(turn, number)| TurnSummary {
            number,
            turn: turn.clone(),
            length_ms: index.length_ms(turn.span),
            ..Default::default()
        })
        .collect();
    let position = |turn: Option<TurnNo>| turn.map(|turn| turn.get() as usize - 1);
    for item in prompts(items) {
        if let Some(turn) = position(item.place.turn).map(|at| &mut turns[at])
            && turn.event.is_none()
        {
            turn.event = Some(item.place.event);
            turn.prompt = item.plain_text().and_then(headline);
        }
    }
    for call in &index.calls {
        let Some(turn) = position(call.turn).map(|at| &mut turns[at]) else { continue };
        turn.spend += Spend::of([call]);
        if call.agent == MAIN && call.purpose.is_drawn() && call.context_tokens > 0 {
            turn.peak_context = turn.peak_context.max(Some(call.context_tokens));
        }
    }
    for compaction in &index.compactions {
        let placement = index.placements.of(compaction.event);
        if let Some(at) = position(placement.turn)
            && placement.agent == MAIN
        {
            turns[at].compactions.push(compaction);
        }
    }
    turns.retain(|turn| window.overlaps(turn.turn.span));
    turns
}

/// A file is one row whether tools name it by its whole path or from the project's folder.
fn files<'a>(tools: &[&'a Tool], project: Option<&str>) -> Vec<FileUse<'a>> {
    let key = |path: &Text| shell::resolve(project, path.as_written()).unwrap_or_else(|| path.as_written().to_string());
    let mut files: BTreeMap<String, FileUse<'a>> = BTreeMap::new();
    for tool in tools {
        if let (Action::Read, Some(path)) = (tool.action, &tool.argument) {
            files.entry(key(path)).or_insert_with(|| FileUse::new(path)).reads += 1;
        }
        for of_file in tool.made_edits().chunk_by(|a, b| a.path == b.path) {
            let path = &of_file[0].path;
            files.entry(key(path)).or_insert_with(|| FileUse::new(path)).edits.push(FileEdit::new(tool, of_file));
        }
    }
    let mut files: Vec<FileUse<'a>> = files.into_values().collect();
    files.shared_sort_by_key(|file| {
        let lines = file.added().unwrap_or(0) + file.removed().unwrap_or(0);
        Reverse((!file.edits.is_empty(), lines, file.edits.len(), file.reads))
    });
    files
}

impl<'a> FileUse<'a> {
    fn new(path: &'a str) -> FileUse<'a> {
        FileUse { path, reads: 0, edits: Vec::new() }
    }

    pub fn added(&self) -> Option<u64> {
        self.lines(|edit| edit.added)
    }

    pub fn removed(&self) -> Option<u64> {
        self.lines(|edit| edit.removed)
    }

    /// `None` if the file has edits, and the source has the change of none.
    fn lines(&self, count: fn(&FileEdit<'_>) -> Option<u64>) -> Option<u64> {
        self.edits.iter().filter_map(count).reduce(|a, b| a + b).or(self.edits.is_empty().then_some(0))
    }
}

impl<'a> FileEdit<'a> {
    fn new(tool: &'a Tool, edits: &[&Edit]) -> FileEdit<'a> {
        let mut sum = FileEdit { tool, added: None, removed: None };
        for change in edits.iter().filter_map(|edit| edit.change.as_ref()) {
            let change = change.as_written();
            let lines = diff::lines(&change);
            let count = |kind: Line| lines.iter().filter(|(line, _)| *line == kind).count() as u64;
            *sum.added.get_or_insert(0) += count(Line::Added);
            *sum.removed.get_or_insert(0) += count(Line::Removed);
        }
        sum
    }
}

/// A command that was denied never ran.
fn commands<'a>(tools: &[&'a Tool], is_timed: bool) -> Vec<CommandUse<'a>> {
    let mut commands: HashMap<&Text, CommandUse<'a>> = HashMap::default();
    for tool in tools.iter().filter(|tool| tool.action == Action::Run && tool.outcome != Outcome::Denied) {
        let Some(command) = &tool.argument else { continue };
        let used = commands.entry(command).or_insert(CommandUse {
            command,
            count: 0,
            failures: 0,
            total_ms: None,
            may_hide_wait: false,
            tool,
        });
        used.count += 1;
        used.may_hide_wait |= tool.may_hide_wait;
        if let Some(ms) = tool.duration_ms().filter(|_| is_timed) {
            used.total_ms = Some(used.total_ms.unwrap_or(0).saturating_add(ms));
        }
        if tool.outcome == Outcome::Failed {
            used.failures += 1;
            if used.failures == 1 {
                used.tool = tool;
            }
        }
    }
    let mut commands = Vec::from_iter(commands);
    commands.shared_sort_by_key(|(command, used)| {
        (Reverse((used.failures, used.total_ms, used.count)), used.tool.event, *command)
    });
    commands.into_iter().map(|(_, used)| used).collect()
}

/// Failures get half of the places, and the longest of the other commands the rest.
fn notable<'a>(commands: &[CommandUse<'a>]) -> Vec<CommandUse<'a>> {
    let failed = commands.partition_point(|used| used.failures > 0).min(NOTABLE_COMMANDS / 2);
    let mut positions: Vec<usize> = (0..commands.len()).collect();
    positions.shared_sort_by_key(|&at| (at >= failed, Reverse(commands[at].total_ms), at));
    positions.truncate(NOTABLE_COMMANDS);
    positions.shared_sort();
    positions.into_iter().map(|at| commands[at]).collect()
}
