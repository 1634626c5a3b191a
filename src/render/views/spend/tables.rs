//! The tables that pages show behind a cost: by tool, the costliest pieces, and the cache misses.

use super::cost;
use crate::analysis::cache::{Miss, MissCause};
use crate::analysis::dimension::{Dimension, Grouping, Key};
use crate::analysis::spend::{Amount, Piece, Shares};
use crate::analysis::summary::Grouped;
use crate::render::views::addresses;
use crate::render::views::anchors::Anchors;
use crate::render::write::cell::Cell;
use crate::render::write::look::Look;
use crate::render::write::table::{Columns, Need, Table};
use crate::session::{EventNo, SessionIndex};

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

pub const PIECES_NOTE: &str =
    "Size is in tokens. Calls are those that sent the piece, and Cost is what they paid for it.";

/// Each piece leads to its event.
pub fn pieces<'a>(pieces: &'a [(&'a SessionIndex, Piece)], place: Place<'_>, look: &Look) -> Table<'a> {
    let has_text = look.has_text;
    let what = move |piece: &'a Piece| {
        let label = &piece.label;
        let kind = label.tool.as_deref().unwrap_or(label.cause.name());
        label.target.as_deref().filter(|_| has_text).map_or(kind.into(), |target| Cell::Path(target.into()))
    };
    // Without a target, the tool is already named under "What".
    let tool = move |piece: &'a Piece| piece.label.tool.as_ref().filter(|_| has_text && piece.label.target.is_some());
    Columns::of(pieces)
        .shown("What", Need::Always, move |(_, piece)| what(piece))
        .shown("Tool", Need::Medium, move |(_, piece)| tool(piece))
        .add(None, place.session_heading(), |(session, _)| Cell::SessionId(&session.id))
        .shown("Size", Need::Always, |(_, piece)| Cell::Tokens(piece.size))
        .shown("Calls", Need::Medium, |(_, piece)| piece.calls)
        .shown("Cost", Need::Always, |(_, piece)| cost(piece.amount))
        .table()
        .linked("What", pieces.iter().map(|(session, piece)| place.link(session, piece.event)))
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
