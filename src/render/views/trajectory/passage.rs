//! What people see of each item, whatever it is then written in.

use std::borrow::Cow;

use foldhash::HashMap;

use crate::analysis::trajectory::{Reading, Trajectory, unescaped};
use crate::render::views::session::{self, context_change};
use crate::render::write::block::Block;
use crate::render::write::look::Look;
use crate::render::write::{human, inert};
use crate::session::text::{counted, headline, prefix};
use crate::session::{Item, ItemKind, Outcome, Role, SessionIndex, Tool, TurnNo};

/// How much of a long text is shown.
#[derive(Clone, Copy)]
pub struct Excerpt {
    pub lines: usize,
    pub chars: usize,
    /// Whether a tool's input is shown besides its preview.
    pub has_input: bool,
    /// Whether text is shown with the wrapper that the program put around it.
    pub has_wrappers: bool,
}

impl Excerpt {
    pub const ALL: Excerpt = Excerpt { lines: usize::MAX, chars: usize::MAX, has_input: true, has_wrappers: true };

    fn of<'t>(self, text: Cow<'t, str>, is_code: bool) -> Body<'t> {
        let whole = text.trim_matches(['\n', '\r']).trim_end();
        let head = prefix(whole, self.chars);
        let shown = &head[..head.match_indices('\n').nth(self.lines - 1).map_or(head.len(), |(end, _)| end)];
        let size =
            || format!("… {}, {} in all", counted(whole.lines().count(), "line"), human::bytes(text.len() as u64));
        Body { size: (shown.len() < whole.len()).then(size), text: inert::text(shown).into_owned().into(), is_code }
    }
}

pub enum Passage<'t> {
    Turn(String),
    Enter(String),
    Leave,
    Entry(Entry<'t>),
}

pub struct Entry<'t> {
    pub item: &'t Item,
    /// Its role, or its tool's name.
    pub label: Cow<'t, str>,
    pub preview: Option<String>,
    /// Its event, its duration, and anything unusual.
    pub facts: String,
    /// It is no part of the dialogue between the user and the model.
    pub is_background: bool,
    pub bodies: Vec<Body<'t>>,
}

pub struct Body<'t> {
    pub text: Cow<'t, str>,
    pub is_code: bool,
    /// The size of the whole, if this is only its start.
    pub size: Option<String>,
}

/// What people read before the conversation.
pub fn heading<'a>(trajectory: &Trajectory<'_>, look: &Look) -> Vec<Block<'a>> {
    let Trajectory { index, window, items, is_partial, .. } = trajectory;
    let mut heading = session::heading(index, *window, look);
    heading.extend(session::text_caveats(index).into_iter().map(Block::Note));
    heading.extend(items.is_empty().then(|| Block::Text(session::nothing_here("items", *is_partial))));
    heading
}

pub fn passages<'t>(trajectory: &'t Trajectory<'_>, excerpt: Excerpt, look: &Look) -> Vec<Passage<'t>> {
    let index = trajectory.index;
    let tools = trajectory.tools();
    let mut passages = Vec::new();
    let mut depth = 0;
    let mut turn = None;
    for reading in trajectory.reading_order() {
        if let Reading::Item(item) | Reading::Enter(item) = reading
            && depth == 0
            && item.place.turn > turn
        {
            turn = item.place.turn;
            passages.extend(turn.map(|turn| Passage::Turn(turn_heading(index, turn, look))));
        }
        passages.push(match reading {
            Reading::Item(item) => Passage::Entry(entry(item, &tools, index, excerpt)),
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

fn entry<'t>(item: &'t Item, tools: &HashMap<&str, &Tool>, index: &SessionIndex, excerpt: Excerpt) -> Entry<'t> {
    let is_call = item.kind() == ItemKind::ToolCall;
    let is_own_call = is_call && !item.place.is_inherited;
    let tool = if is_own_call { item.tool_id().and_then(|id| tools.get(id).copied()) } else { None };
    let is_dialogue = matches!(item.kind(), ItemKind::Text | ItemKind::Error)
        || matches!(item.role(), Some(Role::User | Role::Assistant));
    let is_background = !is_dialogue || item.is_injected() || item.place.is_inherited || item.place.is_side;
    let input = item.input().map(|input| if is_call { unescaped(input) } else { input.into() });
    let mut preview = tool.and_then(Tool::preview);
    if item.kind() == ItemKind::Compaction {
        preview =
            index.compactions.iter().find(|compaction| compaction.event == item.place.event).and_then(context_change);
    }
    if is_call && preview.is_none() {
        preview = input.as_deref().and_then(headline);
    }
    let mut bodies = Vec::new();
    let text_excerpt = if is_background { excerpt } else { Excerpt::ALL };
    let shown = |whole: &'t str| if excerpt.has_wrappers { whole } else { item.plain.as_deref().unwrap_or(whole) };
    bodies.extend(item.text().map(|text| text_excerpt.of(shown(text).into(), false)));
    if excerpt.has_input || !is_call {
        bodies.extend(input.map(|input| excerpt.of(input, is_call)));
    }
    bodies
        .extend(item.output_text().map(|output| excerpt.of(shown(output).into(), item.kind() != ItemKind::Compaction)));
    if item.attachments > 0 {
        bodies.push(Excerpt::ALL.of(placeholder(item.attachments).into(), false));
    }
    bodies.retain(|body| !body.text.is_empty());
    Entry {
        item,
        label: inert::line(item.tool_name().or(item.role().map(Role::name)).unwrap_or(item.kind().name())),
        preview: preview.map(|preview| inert::line(&preview).into_owned()),
        facts: facts(item, tool, index),
        is_background,
        bodies,
    }
}

fn placeholder(attachments: u32) -> String {
    match attachments {
        1 => "[attachment: an image or a document]".to_owned(),
        _ => format!("[{attachments} attachments: images or documents]"),
    }
}

fn facts(item: &Item, tool: Option<&Tool>, index: &SessionIndex) -> String {
    let mut facts = vec![format!("#{}", item.place.event)];
    facts.extend(tool.and_then(|tool| index.measured_ms(tool.span)).map(human::duration));
    let lacks_result = item.output_text().is_none() && tool.is_none_or(|tool| tool.span.lost);
    let flags = [
        (item.outcome() == Outcome::Denied, "denied"),
        (item.outcome() == Outcome::Failed && item.kind() != ItemKind::Error, "failed"),
        (item.kind() == ItemKind::ToolCall && lacks_result, "no result"),
        (item.is_injected(), "injected"),
        (item.place.is_inherited, "inherited"),
        (item.place.is_abandoned, "taken back"),
    ];
    facts.extend(flags.into_iter().filter(|(applies, _)| *applies).map(|(_, flag)| flag.to_owned()));
    facts.join(" · ")
}
