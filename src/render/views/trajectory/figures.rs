//! What entries cost, in the figures by which findings, tables and charts link to them.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use crate::analysis::cache::{Miss, MissCause, misses_in};
use crate::analysis::examples::SpendExamples;
use crate::analysis::filter::Filter;
use crate::analysis::findings::{Habit, Instance, LONG_SESSION_TOKENS, PLAIN_INSTRUCTIONS, instances};
use crate::analysis::pricing::Prices;
use crate::analysis::spend::{Attribution, Piece};
use crate::analysis::trajectory::Trajectory;
use crate::render::views::anchors::Anchors;
use crate::render::write::look::Look;
use crate::render::write::{human, inert};
use crate::session::text::counted;
use crate::session::{Addition, Cause, EventNo, Label, Money, Session, SharedSort};

/// From this size on, an entry's heading says what it added to the context.
pub const MANY_TOKENS: u64 = 1000;
/// Tables link to the costliest pieces, however small those are.
const COSTLIEST_PIECES: usize = 50;

pub struct Figure {
    event: EventNo,
    pub sentence: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Miss(Option<Money>),
    /// The tokens of a tool's result.
    Result(u64),
    /// The tokens that anything else added to the context.
    Addition(u64),
    Habit,
    /// A lesser piece, which is worth a sentence only to someone who has followed a link to it.
    Linked,
}

/// The figures of a session, which must still have its text.
pub fn figures(
    session: &Session<'_>,
    attribution: &Attribution<'_>,
    examples: &SpendExamples<'_>,
    filter: &Filter,
    prices: &Prices,
    look: &Look,
) -> Vec<Figure> {
    let misses = misses_in(session.index, filter, prices);
    let habits = instances(session, attribution, filter, prices);
    let of_habits = habits.iter().filter_map(|(habit, instance)| of_habit(habit, instance));
    let of_pieces = notable(&attribution.pieces).into_iter().map(|piece| of_piece(piece, look));
    let mut all: Vec<Figure> = misses.iter().map(of_miss).chain(of_habits).chain(of_pieces).collect();
    let mut said: HashSet<(EventNo, String)> = all.iter().map(|it| (it.event, it.sentence.clone())).collect();
    let linked = linked_pieces(attribution, examples).into_iter().map(|piece| of_piece(piece, look));
    let unsaid = linked.filter(|figure| said.insert((figure.event, figure.sentence.clone())));
    all.extend(unsaid.map(|figure| Figure { kind: Kind::Linked, ..figure }));
    all
}

/// The pieces that the tables of costliest pieces and the columns of the context lead to.
fn linked_pieces<'p>(attribution: &'p Attribution<'_>, examples: &'p SpendExamples<'_>) -> Vec<&'p Piece> {
    let additions = attribution.context.iter().filter_map(|call| call.largest_addition.as_ref());
    let additions: HashSet<(EventNo, u64)> = additions.map(|piece| (piece.event, piece.size)).collect();
    let added = attribution.pieces.iter().filter(|piece| additions.contains(&(piece.event, piece.size)));
    let mut pieces: Vec<&Piece> = examples.all_pieces().chain(added).collect();
    pieces.shared_sort_by_key(|piece| (piece.event, Reverse(piece.amount.cost), piece.size, piece.calls, &piece.label));
    pieces
}

/// The figures by the position of the item that shows them. That is the item on which their event's address lands, and
/// for one of several results in an event also its own tool call. Those that no item follows are one past the last.
pub fn placed<'f>(
    figures: &'f [Figure],
    trajectory: &Trajectory<'_>,
    anchors: &Anchors,
) -> HashMap<usize, Vec<(&'f Figure, bool)>> {
    let mut results = results_by_event(trajectory);
    let mut by_size: Vec<&Figure> = figures.iter().collect();
    by_size.shared_sort_by_key(|figure| if let Kind::Result(size) = figure.kind { Some(Reverse(size)) } else { None });
    let mut placed: HashMap<usize, Vec<(&Figure, bool)>> = HashMap::default();
    for figure in by_size {
        let Some(landing) = anchors.landing(figure.event) else { continue };
        let is_result = matches!(figure.kind, Kind::Result(_));
        let own = results.get_mut(&figure.event).filter(|_| is_result).and_then(Vec::pop).unwrap_or(landing);
        placed.entry(own).or_default().push((figure, true));
        if own != landing {
            placed.entry(landing).or_default().push((figure, false));
        }
    }
    placed
}

/// The positions of the tool calls that each event answers, the largest result last.
fn results_by_event(trajectory: &Trajectory<'_>) -> HashMap<EventNo, Vec<usize>> {
    let tools = trajectory.tools();
    let answered = trajectory.items.iter().zip(0..).filter_map(|(item, position)| {
        let result = tools.get(item.tool_id()?)?.result?;
        Some((result.bytes, Reverse(position), result.event))
    });
    let mut answered: Vec<(u64, Reverse<usize>, EventNo)> = answered.collect();
    answered.shared_sort();
    let mut by_event: HashMap<EventNo, Vec<usize>> = HashMap::default();
    answered.into_iter().for_each(|(_, Reverse(position), event)| by_event.entry(event).or_default().push(position));
    by_event
}

fn of_miss(miss: &Miss<'_>) -> Figure {
    let pause = miss.idle_ms.map(human::duration);
    let since = pause.as_ref().map(|pause| format!(", {pause} after the call before")).unwrap_or_default();
    let when = match (miss.cause, pause) {
        (MissCause::Idle, Some(pause)) => format!(" after a pause of {pause}"),
        (MissCause::ModelSwitch, _) => format!(" on a switch of model{since}"),
        (MissCause::Instructions, _) => format!(" on a change of tools or instructions{since}"),
        (MissCause::Idle | MissCause::Other, _) => since,
    };
    let extra = |cost| format!(", which cost {} more than reading them", human::dollars(cost, false));
    let sentence = format!(
        "Cache miss{when}: {} tokens were paid for again{}.",
        human::tokens(miss.rewritten_tokens),
        miss.wasted.map(extra).unwrap_or_default()
    );
    Figure { event: miss.call.event, sentence, kind: Kind::Miss(miss.wasted) }
}

fn of_habit(habit: &Habit, instance: &Instance) -> Option<Figure> {
    let (size, cost) = (human::tokens(instance.measure), human::dollars(instance.cost, false));
    let sentence = match habit {
        Habit::LongSessions => {
            format!("The context had {size} tokens. Those over {} cost {cost}.", human::count(LONG_SESSION_TOKENS))
        }
        Habit::LongContext => format!("A prompt of {size} tokens paid a long-context surcharge of {cost}."),
        Habit::FastTier => format!("The faster tier cost {cost} extra."),
        Habit::HeavyInstructions => format!(
            "The agent opened with {size} tokens of instructions. Those over {} cost {cost} in all.",
            human::count(PLAIN_INSTRUCTIONS)
        ),
        Habit::FailingCommand => {
            format!("This command failed {} times from here on. The calls that ran it cost {cost}.", instance.measure)
        }
        // Misses and pieces have figures of their own.
        Habit::CacheMisses(_) | Habit::OutsizedResults | Habit::UnusedServers => return None,
    };
    Some(Figure { event: instance.event, sentence, kind: Kind::Habit })
}

/// The large pieces, the costliest, and the definitions of MCP servers. Other instructions are no one thing.
fn notable(pieces: &[Piece]) -> Vec<&Piece> {
    let mut pieces: Vec<&Piece> = pieces.iter().collect();
    pieces.shared_sort_by_key(|piece| Reverse((piece.amount.cost, piece.amount.tokens)));
    let (mut rank, mut servers) = (0, HashSet::default());
    pieces.retain(|piece| match &piece.label.target {
        // Each compaction lays a server's definitions down again.
        Some(target) if piece.label.cause != Cause::ToolResult && target.as_written().starts_with(Addition::MCP) => {
            servers.insert((piece.event, target))
        }
        _ if piece.label.cause == Cause::Instructions => false,
        _ => {
            rank += 1;
            rank <= COSTLIEST_PIECES || piece.size >= MANY_TOKENS
        }
    });
    pieces
}

fn of_piece(piece: &Piece, look: &Look) -> Figure {
    let Label { cause, tool, target } = &piece.label;
    let subject = match cause {
        Cause::ToolResult => tool.as_ref().map_or("A result".to_owned(), |tool| format!("The result of {tool}")),
        Cause::Response | Cause::Output => "The model's response".to_owned(),
        Cause::Prompt => "The prompt".to_owned(),
        Cause::Summary => "The summary".to_owned(),
        Cause::History => "The earlier conversation".to_owned(),
        Cause::Instructions => "Instructions".to_owned(),
        Cause::Injected => "Text from the program".to_owned(),
        Cause::Other => "Something else".to_owned(),
    };
    let is_named = look.has_text && matches!(cause, Cause::Instructions | Cause::Injected | Cause::Other);
    let name = target.as_ref().filter(|_| is_named).map(|target| format!(" ({target})")).unwrap_or_default();
    let cost = piece.amount.cost.map(|cost| format!(" for {}", human::dollars(cost, piece.amount.has_unpriced)));
    let (size, cost) = (human::tokens(piece.size), cost.unwrap_or_default());
    let sentence = if *cause == Cause::Output {
        format!("The model wrote {size} tokens{cost}.")
    } else {
        format!("{subject}{name} added {size} tokens, sent in {}{cost}.", counted(piece.calls, "call"))
    };
    let kind = if *cause == Cause::ToolResult { Kind::Result(piece.size) } else { Kind::Addition(piece.size) };
    Figure { event: piece.event, sentence: inert::line(&sentence).into_owned(), kind }
}
