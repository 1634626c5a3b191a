//! What people see of each item, whatever it is then written in.

use std::borrow::Cow;

use foldhash::HashMap;

use crate::analysis::trajectory::{Step, Trajectory, unescaped};
use crate::render::{Look, human};
use crate::session::text::{counted, headline, prefix};
use crate::session::{Item, ItemKind, Outcome, SessionIndex, Tool, TurnNo};

/// How much of a long text is shown.
#[derive(Clone, Copy)]
pub struct Excerpt {
    pub lines: usize,
    pub chars: usize,
    /// Whether a tool's input is shown besides its preview.
    pub has_input: bool,
}

impl Excerpt {
    pub const ALL: Excerpt = Excerpt { lines: usize::MAX, chars: usize::MAX, has_input: true };

    fn of<'t>(self, text: Cow<'t, str>, is_code: bool) -> Body<'t> {
        let whole = text.trim_matches(['\n', '\r']).trim_end();
        let head = prefix(whole, self.chars);
        let shown = &head[..head.match_indices('\n').nth(self.lines - 1).map_or(head.len(), |(end, _)| end)];
        let size =
            || format!("… {}, {} in all", counted(whole.lines().count(), "line"), human::bytes(text.len() as u64));
        Body { size: (shown.len() < whole.len()).then(size), text: human::inert(shown).into_owned().into(), is_code }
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

pub fn passages<'t>(trajectory: &'t Trajectory<'_>, excerpt: Excerpt, look: &Look) -> Vec<Passage<'t>> {
    let index = trajectory.index;
    let tools = trajectory.tools();
    let mut passages = Vec::new();
    let mut depth = 0;
    let mut turn = None;
    for step in trajectory.reading_order() {
        if let Step::Item(item) | Step::Enter(item) = step
            && depth == 0
            && item.place.turn > turn
        {
            turn = item.place.turn;
            passages.extend(turn.map(|turn| Passage::Turn(turn_heading(index, turn, look))));
        }
        passages.push(match step {
            Step::Item(item) => Passage::Entry(entry(item, &tools, index, excerpt)),
            Step::Enter(first) => {
                depth += 1;
                Passage::Enter(stream_heading(index, first))
            }
            Step::Leave => {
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
        span.duration_ms().filter(|_| index.is_timed()).map(human::duration),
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
    human::line(&heading).into_owned()
}

fn entry<'t>(item: &'t Item, tools: &HashMap<&str, &Tool>, index: &SessionIndex, excerpt: Excerpt) -> Entry<'t> {
    let is_call = item.kind() == ItemKind::ToolCall;
    let tool = item.tool_id().and_then(|id| tools.get(id)).filter(|_| is_call && !item.place.is_inherited);
    let is_dialogue =
        item.kind() == ItemKind::Text || matches!(item.role().map(|role| role.name()), Some("user" | "assistant"));
    let is_background = !is_dialogue || item.is_injected() || item.place.is_inherited || item.place.is_side;
    let input = item.input().map(|input| if is_call { unescaped(input) } else { input.into() });
    let preview = tool.and_then(|tool| tool.preview()).or_else(|| headline(input.as_deref().filter(|_| is_call)?));
    let text_excerpt = if is_background { excerpt } else { Excerpt::ALL };
    let bodies = [
        item.text().map(|text| text_excerpt.of(text.into(), false)),
        input.filter(|_| excerpt.has_input || !is_call).map(|input| excerpt.of(input, is_call)),
        item.output_text().map(|output| excerpt.of(output.into(), item.kind() != ItemKind::Compaction)),
    ];
    let flags = [
        (
            item.outcome().is_error(),
            if tool.is_some_and(|tool| tool.outcome == Outcome::Denied) { "denied" } else { "failed" },
        ),
        (is_call && item.output_text().is_none() && tool.is_none_or(|tool| tool.span.lost), "no result"),
        (item.is_injected(), "injected"),
        (item.place.is_inherited, "inherited"),
    ];
    let facts = [
        Some(format!("#{}", item.place.event)),
        tool.filter(|_| index.is_timed()).and_then(|tool| tool.span.duration_ms()).map(human::duration),
    ];
    let flags = flags.into_iter().map(|(applies, flag)| applies.then(|| flag.to_owned()));
    Entry {
        item,
        label: human::line(item.tool_name().or(item.role().map(|role| role.name())).unwrap_or(item.kind().name())),
        preview: preview.map(|preview| human::line(&preview).into_owned()),
        facts: human::facts(facts.into_iter().chain(flags)),
        is_background,
        bodies: bodies.into_iter().flatten().filter(|body| !body.text.is_empty()).collect(),
    }
}
