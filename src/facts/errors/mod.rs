//! Why each tool call failed, in words that all calls which failed for that cause share.

mod lines;
#[cfg(test)]
mod tests;
mod wording;

use foldhash::HashMap;
pub use lines::telling as telling_line;

use crate::session::{Action, Activity, Item, Outcome, Text};

/// How agents say that they gave up a call because another in the same response had failed.
const CANCELLED: [&str; 2] = ["Sibling tool call errored", "Cancelled: parallel tool call"];

pub fn fill(activity: &mut Activity) {
    let Activity { tools, steps, items, .. } = activity;
    let mut failed = tools.iter_mut().chain(steps).filter(|tool| tool.outcome == Outcome::Failed).peekable();
    if failed.peek().is_none() {
        return;
    }
    let answered = items.iter().filter(|item| item.output().is_some());
    let by_call: HashMap<_, &Item> =
        answered.filter_map(|item| Some(((item.place.agent, item.tool_id()?), item))).collect();
    for tool in failed {
        // A step has no output of its own, so it takes its script's.
        let Some(item) = by_call.get(&(tool.agent, tool.call_id())) else { continue };
        let is_program = matches!(tool.action, Action::Run | Action::Script | Action::Wait) || tool.within.is_some();
        let mut outputs = item.plain.as_deref().into_iter().chain(item.output_text());
        tool.error = outputs.find_map(|output| error_of(output, is_program)).map(|error| Text::stand_in(&error));
        tool.was_cancelled = tool.error.as_ref().is_some_and(|error| CANCELLED.iter().any(|it| error.starts_with(it)));
    }
}

/// `is_program` says that a program wrote the output, which can then have the reason anywhere.
fn error_of(output: &str, is_program: bool) -> Option<String> {
    wording::general(&lines::telling(output, is_program)?)
}
