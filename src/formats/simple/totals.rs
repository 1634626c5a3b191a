//! Counts what a program's own total of a session holds beyond the session's calls.

use super::entry::{Fact, Response};
use super::line::Line;
use crate::formats::shared::hash::hash;
use crate::session::{Money, Usage};

/// Adds what a session's total holds beyond its calls. `lines` leave out the subagents, which have totals of their own.
pub fn add_remainder(session: &str, lines: &mut [Line<'_>]) {
    let total_of = |line: &Line<'_>| {
        line.facts.iter().find_map(|fact| if let Fact::Total(total) = fact { Some(total.clone()) } else { None })
    };
    let Some((position, total)) = lines.iter().enumerate().find_map(|(at, line)| Some((at, total_of(line)?))) else {
        return;
    };
    let mut counted = Usage::default();
    let mut counted_cost = Money::default();
    for call in lines.iter().filter(|line| total.holds_copies || !line.is_inherited).flat_map(Line::calls) {
        let usage = call.usage.unwrap_or_default();
        counted += usage;
        if call.has_reasoning_twice {
            counted += Usage { output: usage.reasoning, ..Usage::default() };
        }
        counted_cost += call.cost.unwrap_or_default();
    }
    let rest = total.usage.less(counted);
    if rest.total() > 0 {
        let remainder = Response::remainder(hash(session), rest, total.cost.saturating_sub(counted_cost));
        lines[position].replace_calls([Response { end: total.at, ..remainder }]);
    }
}
