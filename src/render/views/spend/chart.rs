//! Draws the main agent's context as it grows, call by call and by cause.

use anstyle::{AnsiColor, Style};
use foldhash::HashSet;

use crate::analysis::cache::Miss;
use crate::analysis::spend::ContextSize;
use crate::render::write::block::Block;
use crate::render::write::human;
use crate::render::write::look::{DIM, Look};
use crate::session::Cause;
use crate::session::EventNo;
use crate::session::text::counted;

const HEIGHT: usize = 12;
const MARGIN: usize = 8;
const WIDEST_COLUMN: usize = 4;
const COMPACTION: char = 'C';
const MISS: char = '!';

/// Each sign differs from the others without colour too.
fn sign_of(cause: Cause) -> (char, Style) {
    match cause {
        Cause::Instructions => ('█', AnsiColor::Blue.on_default()),
        Cause::History => ('=', AnsiColor::Cyan.on_default()),
        Cause::Summary => ('#', AnsiColor::Cyan.on_default()),
        Cause::Prompt => ('▓', AnsiColor::Green.on_default()),
        Cause::Injected => ('+', AnsiColor::Red.on_default()),
        Cause::ToolResult => ('▒', AnsiColor::Yellow.on_default()),
        Cause::Response | Cause::Output => ('░', AnsiColor::Magenta.on_default()),
        Cause::Other => ('?', DIM),
    }
}

pub(super) fn total(context: &ContextSize<'_>) -> u64 {
    context.sizes.iter().sum()
}

/// The cause at a height in the stack of causes.
fn cause_at(context: &ContextSize<'_>, tokens: u64) -> Option<Cause> {
    let mut top = 0;
    Cause::ALL.into_iter().find(|cause| {
        top += context.sizes[*cause as usize];
        tokens < top
    })
}

/// A column that is marked as a compaction shows the context after it.
fn since_compaction<'c, 'a>(calls: &'c [ContextSize<'a>]) -> &'c [ContextSize<'a>] {
    &calls[calls.iter().rposition(|call| call.follows_compaction).unwrap_or(0)..]
}

pub fn blocks<'a>(context: &[ContextSize<'_>], misses: &[Miss<'_>], look: &Look) -> Vec<Block<'a>> {
    let Some(peak) = context.iter().map(total).max() else { return Vec::new() };
    let room = look.width - MARGIN - 1;
    let calls_per_column = context.len().div_ceil(room);
    let columns: Vec<&[ContextSize<'_>]> = context.chunks(calls_per_column).collect();
    let column_width = (room / columns.len()).min(WIDEST_COLUMN);
    let largest: Vec<&ContextSize<'_>> =
        columns.iter().filter_map(|calls| since_compaction(calls).iter().max_by_key(|call| total(call))).collect();
    let paint = |(sign, style): (char, Style)| look.paint(style, &sign.to_string().repeat(column_width));

    let mut drawn = Vec::new();
    let mut lines = Vec::new();
    for row in (0..HEIGHT as u64).rev() {
        let middle = peak * (2 * row + 1) / (2 * HEIGHT as u64);
        let causes: Vec<Option<Cause>> = largest.iter().map(|call| cause_at(call, middle)).collect();
        let label = if row % 4 == 3 { human::tokens(peak * (row + 1) / HEIGHT as u64) } else { String::new() };
        let cells: String = causes.iter().map(|cause| paint(cause.map_or((' ', Style::new()), sign_of))).collect();
        lines.push(format!("{label:>7} │{}", cells.trim_end()));
        drawn.extend(causes.into_iter().flatten());
    }
    let missed: HashSet<EventNo> = misses.iter().map(|miss| miss.call.event).collect();
    let mark = |calls: &&[ContextSize<'_>]| {
        let sign = if calls.iter().any(|call| call.follows_compaction) {
            COMPACTION
        } else if calls.iter().any(|call| missed.contains(&call.call.event)) {
            MISS
        } else {
            '─'
        };
        format!("{sign:─<column_width$}")
    };
    lines.push(format!("{:>7} └{}", 0, columns.iter().map(mark).collect::<String>()));

    let key = |cause: Cause| format!("{}\u{a0}{}", sign_of(cause).0, cause.name());
    let mut legend: Vec<String> = Cause::ALL.into_iter().filter(|cause| drawn.contains(cause)).map(key).collect();
    legend.extend([format!("{COMPACTION}\u{a0}compaction"), format!("{MISS}\u{a0}cache miss")]);
    let scale = if calls_per_column > 1 { format!(", {calls_per_column} to a column") } else { String::new() };
    vec![
        Block::Heading(format!("Context of the main agent: {}{scale}", counted(context.len(), "call"))),
        Block::Drawing(lines.join("\n") + "\n"),
        Block::Text(legend.join("  ")),
    ]
}
