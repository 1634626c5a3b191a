//! Why each tool call failed, in words that all calls which failed for that cause share.

mod lines;
#[cfg(test)]
mod tests;
mod wording;

use foldhash::HashMap;
pub use lines::telling as telling_line;

use crate::session::{Action, Activity, AgentNo, Item, Outcome, Text, Tool};

/// How agents say that they gave up a call because another in the same response had failed.
const CANCELLED: [&str; 2] = ["Sibling tool call errored", "Cancelled: parallel tool call"];

pub fn fill(activity: &mut Activity) {
    let Activity { tools, steps, items, .. } = activity;
    let mut failed = tools.iter_mut().chain(steps).filter(|tool| tool.outcome == Outcome::Failed).peekable();
    if failed.peek().is_none() {
        return;
    }
    let outputs = Outputs::among(items);
    for tool in failed {
        let Some(item) = outputs.of(tool) else { continue };
        let error = texts(item).find_map(|output| error_of(output, is_program(tool)));
        tool.error = error.map(|error| Text::stand_in(&error));
        tool.was_cancelled = tool.error.as_ref().is_some_and(|error| CANCELLED.iter().any(|it| error.starts_with(it)));
    }
}

/// The items that hold the output of a session's tools.
pub struct Outputs<'a>(HashMap<(AgentNo, &'a str), &'a Item>);

impl<'a> Outputs<'a> {
    pub fn among(items: &'a [Item]) -> Self {
        let answered = items.iter().filter(|item| item.output().is_some());
        Outputs(answered.filter_map(|item| Some(((item.place.agent, item.tool_id()?), item))).collect())
    }

    /// A step has no output of its own, so it takes its script's.
    fn of<'t>(&'t self, tool: &'t Tool) -> Option<&'t Item> {
        self.0.get(&(tool.agent, tool.call_id())).copied()
    }

    /// The line from which a failed tool's `error` is made, with its paths, names and numbers.
    pub fn error_line(&self, tool: &Tool) -> Option<String> {
        texts(self.of(tool)?).find_map(|output| lines::telling(output, is_program(tool)))
    }
}

fn texts(item: &Item) -> impl Iterator<Item = &str> {
    item.plain.as_deref().into_iter().chain(item.output_text())
}

fn is_program(tool: &Tool) -> bool {
    matches!(tool.action, Action::Run | Action::Script | Action::Wait) || tool.within.is_some()
}

/// `is_program` says that a program wrote the output, which can then have the reason anywhere.
fn error_of(output: &str, is_program: bool) -> Option<String> {
    wording::general(&lines::telling(output, is_program)?)
}
