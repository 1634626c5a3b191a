//! Which lines of a long text are in view on a page. They are chosen and counted before any mask, which may join lines.

use foldhash::HashSet;
use maud::{Markup, html};

use crate::facts::telling_line;
use crate::render::write::inert;
use crate::session::text::counted;

const LINES_IN_VIEW: usize = 20;
/// Fewer lines are not worth a fold.
const FEWEST_FOLDED: usize = 11;
const LINES_BEFORE_REASON: usize = 3;

/// The number, from 0, of the line that says why a command failed. Tests that passed are often printed first.
pub fn reason_line(output: &str) -> Option<usize> {
    let reason = telling_line(output, true)?;
    output.split('\n').position(|line| inert::without_colors(line).contains(&reason))
}

/// The start of a text, or else the lines around the one numbered `reason`, with the others folded.
pub fn folded(shown: &str, written: &str, reason: Option<usize>) -> Markup {
    let count = line_count(written);
    let start = reason.map_or(0, |reason| reason.saturating_sub(LINES_BEFORE_REASON));
    let start = if start < FEWEST_FOLDED || count < LINES_IN_VIEW + FEWEST_FOLDED { 0 } else { start };
    let end = if count < start + LINES_IN_VIEW + FEWEST_FOLDED { count } else { start + LINES_IN_VIEW };
    let offset = |line| offset_of(line, shown, written);
    let from = offset(start);
    let to = if end == count { shown.len() } else { offset(end).max(from) };
    let in_view = shown[from..to].strip_suffix('\n').unwrap_or(&shown[from..to]);
    let marked =
        reason.filter(|_| count > 1).and_then(|line| in_view.split_at_checked(offset(line).checked_sub(from)?));
    html! {
        @if start > 0 { (fold(start, "earlier line", &shown[..from])) }
        @if let Some((before, rest)) = marked {
            @let (line, after) = rest.split_at(rest.find('\n').unwrap_or(rest.len()));
            pre { (before) mark { (line) } (after) }
        } @else if !in_view.is_empty() {
            pre { (in_view) }
        }
        @if end < count { (fold(count - end, "more line", &shown[to..])) }
    }
}

fn fold(lines: usize, noun: &str, text: &str) -> Markup {
    // A browser drops a line break with which the element starts, so it gets one to drop.
    html! { details.rest { summary { (counted(lines, noun)) } pre { "\n" (text) } } }
}

fn line_count(text: &str) -> usize {
    1 + memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

/// Where in `shown` the line of `written` with this number starts.
fn offset_of(line: usize, shown: &str, written: &str) -> usize {
    let line =
        if line == 0 || line_count(shown) == line_count(written) { line } else { moved_up(line, shown, written) };
    memchr::memchr_iter(b'\n', shown.as_bytes()).take(line).last().map_or(0, |end| end + 1)
}

/// A line's number once a mask has joined lines above it.
fn moved_up(line: usize, shown: &str, written: &str) -> usize {
    let unmasked: HashSet<&str> = written.split('\n').collect();
    let mut shown = shown.split('\n').peekable();
    let is_shown = |own: &&str| shown.next_if(|next| next == own || !unmasked.contains(next)).is_some();
    written.split('\n').take(line).filter(is_shown).count()
}
