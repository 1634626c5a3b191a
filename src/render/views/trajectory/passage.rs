//! What people see of each item, whatever it is then written in.

use std::borrow::Cow;

use foldhash::HashMap;

use super::delegations::Delegations;
use crate::analysis::arguments;
use crate::analysis::trajectory::{Reading, Trajectory};
use crate::render::views::session::{self, context_change};
use crate::render::write::block::Block;
use crate::render::write::look::Look;
use crate::render::write::{human, inert};
use crate::session::text::{headline, unescaped};
use crate::session::{Item, ItemKind, Outcome, Role, SessionIndex, Tool, TurnNo};

pub enum Passage<'t> {
    Turn(TurnNo, String),
    Enter(String),
    Leave,
    Entry(Entry<'t>),
}

pub struct Entry<'t> {
    pub item: &'t Item,
    /// The item's position among the trajectory's items.
    pub position: usize,
    pub tool: Option<&'t Tool>,
    /// The item's role, or its tool's name.
    pub label: Cow<'t, str>,
    pub preview: Option<String>,
    /// The item's event and duration, and anything unusual.
    pub facts: String,
    /// The item is no part of the dialogue between the user and the model.
    pub is_background: bool,
    /// The positions of the tool calls that started the work whose results the item brings.
    pub starters: Vec<usize>,
    /// The positions of the items that bring the results of the work that this one started.
    pub results: Vec<usize>,
}

/// What people read before the conversation.
pub fn heading<'a>(trajectory: &Trajectory<'_>, look: &Look) -> Vec<Block<'a>> {
    let Trajectory { index, window, items, is_partial, .. } = trajectory;
    let mut heading = session::heading(index, *window, look);
    heading.extend(items.is_empty().then(|| Block::Text(session::nothing_here("items", *is_partial))));
    heading
}

pub fn passages<'t>(trajectory: &'t Trajectory<'_>, look: &Look) -> Vec<Passage<'t>> {
    let index = trajectory.index;
    let tools = trajectory.tools();
    let delegations = Delegations::new(trajectory, &tools);
    let mut passages = Vec::new();
    let mut depth = 0;
    let mut turn = None;
    for reading in trajectory.reading_order() {
        if let Reading::Item(_, item) | Reading::Enter(item) = reading
            && depth == 0
            && item.place.turn > turn
        {
            turn = item.place.turn;
            passages.extend(turn.map(|turn| Passage::Turn(turn, turn_heading(index, turn, look))));
        }
        passages.push(match reading {
            Reading::Item(position, item) => Passage::Entry(delegations.linked(entry(position, item, &tools, index))),
            Reading::Enter(first) => {
                depth += 1;
                Passage::Enter(stream_heading(index, first))
            }
            Reading::Leave => {
                depth -= 1;
                Passage::Leave
            }
        });
    }
    passages
}

fn turn_heading(index: &SessionIndex, turn: TurnNo, look: &Look) -> String {
    let span = index.turns.get(turn.get() as usize - 1).map(|turn| turn.span).unwrap_or_default();
    let facts = [
        Some(format!("Turn {turn}")),
        span.start.map(|start| human::time(start, &look.zone, "%Y-%m-%d %H:%M:%S")),
        index.measured_ms(span).map(human::duration),
        index.is_abandoned(Some(turn)).then(|| "taken back".to_owned()),
    ];
    human::facts(facts)
}

fn stream_heading(index: &SessionIndex, first: &Item) -> String {
    let agent = &index.agents[first.place.agent];
    let heading = match first.place.is_side {
        true => human::facts([Some("Side request"), first.place.model.as_deref()]),
        false => human::facts([Some("Subagent"), Some(&*agent.label), agent.kind.as_deref()]),
    };
    inert::line(&heading).into_owned()
}

fn entry<'t>(position: usize, item: &'t Item, tools: &HashMap<&str, &'t Tool>, index: &SessionIndex) -> Entry<'t> {
    let is_call = item.kind() == ItemKind::ToolCall;
    let is_own_call = is_call && !item.place.is_inherited;
    let tool = if is_own_call { item.tool_id().and_then(|id| tools.get(id).copied()) } else { None };
    let is_dialogue = matches!(item.kind(), ItemKind::Text | ItemKind::Error)
        || matches!(item.role(), Some(Role::User | Role::Assistant));
    let mut preview = tool.and_then(Tool::preview);
    if item.kind() == ItemKind::Compaction {
        preview =
            index.compactions.iter().find(|compaction| compaction.event == item.place.event).and_then(context_change);
    }
    if is_call && preview.is_none() {
        preview = item.input().and_then(preview_of_input);
    }
    Entry {
        item,
        position,
        tool,
        label: inert::line(item.tool_name().or(item.role().map(Role::name)).unwrap_or(item.kind().name())),
        preview: preview.map(|preview| inert::line(&preview).into_owned()),
        facts: facts(item, tool, index),
        is_background: !is_dialogue || item.is_injected() || item.place.is_inherited || item.place.is_side,
        starters: Vec::new(),
        results: Vec::new(),
    }
}

/// For a call whose main argument is not known.
fn preview_of_input(input: &str) -> Option<String> {
    let listed = arguments::listed(input);
    if listed.is_empty() { headline(&unescaped(input)) } else { headline(&listed.join(", ")) }
}

pub fn placeholder(attachments: u32) -> Option<String> {
    match attachments {
        0 => None,
        1 => Some("[attachment: an image or a document]".to_owned()),
        _ => Some(format!("[{attachments} attachments: images or documents]")),
    }
}

fn facts(item: &Item, tool: Option<&Tool>, index: &SessionIndex) -> String {
    let mut facts = vec![format!("#{}", item.place.event)];
    facts.extend(tool.filter(|_| index.is_timed()).and_then(Tool::duration_ms).map(human::duration));
    let lacks_result = item.output_text().is_none() && tool.is_none_or(|tool| tool.span.lost);
    let flags = [
        (item.outcome() == Outcome::Denied, "denied"),
        (item.outcome() == Outcome::Failed && item.kind() != ItemKind::Error, "failed"),
        (item.kind() == ItemKind::ToolCall && lacks_result, "no result"),
        (item.is_injected() && item.reports.is_empty(), "injected"),
        (item.place.is_inherited, "inherited"),
        (item.place.is_abandoned, "taken back"),
    ];
    facts.extend(flags.into_iter().filter(|(applies, _)| *applies).map(|(_, flag)| flag.to_owned()));
    facts.join(" · ")
}
