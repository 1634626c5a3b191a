//! The tables that pages show behind a cost: by tool, the costliest pieces, and the cache misses.

use jiff::tz::TimeZone;

use super::cost;
use crate::analysis::cache::{Miss, MissCause};
use crate::analysis::dimension::{Dimension, Grouping, Key};
use crate::analysis::examples::PieceExample;
use crate::analysis::spend::{Amount, Shares};
use crate::analysis::summary::Grouped;
use crate::render::views::addresses;
use crate::render::views::anchors::Anchors;
use crate::render::write::cell::Cell;
use crate::render::write::human;
use crate::render::write::look::Look;
use crate::render::write::table::{Columns, Need, Table};
use crate::session::text::counted;
use crate::session::{Cause, EventNo, Label, SessionIndex};

/// The page that a table of events stands on.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    /// A site's page about many sessions. Each row names its session, and leads to that session's page.
    Summary,
    /// The page of the one session that all rows belong to.
    Session(&'a Anchors),
}

impl Place<'_> {
    fn link(self, session: &SessionIndex, event: EventNo) -> Option<String> {
        match self {
            Place::Summary => addresses::session(session, Some(event)),
            Place::Session(anchors) => Some(anchors.link_to_event(event)),
        }
    }

    fn session_heading(self) -> Option<(&'static str, Need)> {
        matches!(self, Place::Summary).then_some(("Session", Need::High))
    }
}

/// What each tool's results cost, the costliest first.
pub fn cost_by_tool<'a>(shares: &'a Shares<'_>, look: &Look) -> Grouped<'a, Amount> {
    let mut grouped = shares.grouped(&Grouping::new(&[Dimension::Tool], &look.zone));
    grouped.rows.retain(|row| row.keys[0] != Key::Unknown);
    grouped
}

pub const TOOLS_NOTE: &str = "What it cost to send each tool's results to the model, in every call that sent them.";

/// `tools` is from [`cost_by_tool`]. A share is of the whole cost, so the shares do not add up to 100%.
pub fn tools<'a>(tools: &'a Grouped<'a, Amount>) -> Table<'a> {
    Columns::of(&tools.rows)
        .shown("Tool", Need::Always, |row| row.keys[0].text())
        .shown("Tokens", Need::Medium, |row| Cell::Tokens(row.value.tokens))
        .shown("Cost", Need::Always, |row| cost(row.value))
        .shown("Share", Need::High, |row| Cell::maybe(row.value.share_of(tools.total.value), Cell::Ratio))
        .table()
}

pub const PIECES_NOTE: &str = "A piece is one prompt, reply, tool result or instruction. Size is its length in tokens, \
                               Calls is how many model calls paid for it, and Cost is what they paid.";

/// Each piece leads to its event.
pub fn pieces<'a>(pieces: &'a [PieceExample<'a>], place: Place<'_>, look: &Look) -> Table<'a> {
    let has_text = look.has_text;
    let target = move |it: &'a PieceExample<'a>| it.piece.label.target.as_deref().filter(|_| has_text);
    let zone = look.zone.clone();
    Columns::of(pieces)
        .shown("What", Need::Always, move |it| {
            target(it).map_or_else(|| describe(it, has_text, &zone).into(), |target| Cell::Path(target.into()))
        })
        // Without a target, the tool is already named under "What".
        .shown("Tool", Need::Medium, move |it| target(it).and(it.piece.label.tool.as_ref()))
        .add(None, place.session_heading(), |it| Cell::SessionId(&it.session.id))
        .shown("Size", Need::Always, |it| Cell::Tokens(it.piece.size))
        .shown("Calls", Need::Medium, |it| it.piece.calls)
        .shown("Cost", Need::Always, |it| cost(it.piece.amount))
        .table()
        .linked("What", pieces.iter().map(|it| place.link(it.session, it.piece.event)))
}

/// Tells a piece without a target from others of its kind: by its turn, and a reply also by what it did or when.
fn describe(PieceExample { session, piece, tools }: &PieceExample<'_>, has_text: bool, zone: &TimeZone) -> String {
    let Label { cause, tool, .. } = &piece.label;
    let turn = session.placements.of(piece.event).turn.map(|turn| format!(" in turn {turn}")).unwrap_or_default();
    if !matches!(cause, Cause::Response | Cause::Output) {
        return format!("{}{turn}", tool.as_deref().unwrap_or(cause.name()));
    }
    let Some(((tool, target), others)) = tools.split_first() else {
        let at = session.call_at(piece.agent, piece.event).and_then(|call| call.at);
        let time = at.map(|at| format!(", at {}", human::time(at, zone, "%Y-%m-%d %H:%M")));
        return format!("reply{turn}{}", time.unwrap_or_default());
    };
    let target = target.as_deref().filter(|_| has_text).map(|target| format!(" {target}")).unwrap_or_default();
    let more = if others.is_empty() { String::new() } else { format!(", and {}", counted(others.len(), "more tool")) };
    format!("reply{turn}: {tool}{target}{more}")
}

pub const MISSES_NOTE: &str = "A miss is a call that paid again for a prompt that had been cached. Pause is the time \
                               since the call before, and Extra cost is what the rewritten tokens cost above a cache read.";

/// Each miss leads to its call.
pub fn misses<'a>(misses: &'a [Miss<'a>], place: Place<'_>) -> Table<'a> {
    let links = || misses.iter().map(|miss| place.link(miss.session, miss.call.event));
    Columns::of(misses)
        .shown("Time", Need::Medium, |miss| miss.call.at)
        .add(None, place.session_heading(), |miss| Cell::SessionId(&miss.session.id))
        .shown("Likely cause", Need::Medium, |miss| match miss.cause {
            MissCause::Idle => "the cache expired",
            MissCause::ModelSwitch => "a switch of model",
            MissCause::Instructions => "new tools or instructions",
            MissCause::Other => "unknown",
        })
        .shown("Pause", Need::High, |miss| Cell::maybe(miss.idle_ms, Cell::Duration))
        .shown("Rewritten", Need::Always, |miss| Cell::Tokens(miss.rewritten_tokens))
        .shown("Extra cost", Need::Always, |miss| Cell::Dollars(miss.wasted, miss.wasted.is_none()))
        .table()
        .linked("Session", links())
        .linked("Extra cost", links())
}
