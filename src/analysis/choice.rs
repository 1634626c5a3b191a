//! Chooses among the items of a session, for `trajectory` and `search` alike.

use crate::session::{Activity, Item, ItemKind, Outcome, Tool, as_written};

/// Which items to keep. An empty list keeps all.
#[derive(Clone, Default)]
pub struct Choice {
    pub kinds: Vec<ItemKind>,
    pub tools: Vec<String>,
    pub only_failed: bool,
}

impl Choice {
    pub fn has_kind(&self, kind: ItemKind) -> bool {
        self.kinds.is_empty() || self.kinds.contains(&kind)
    }

    /// Takes the session's items, and returns those of the chosen tools and outcome. A script is chosen by its steps too.
    pub fn take_by_tool(&self, activity: &mut Activity) -> Vec<Item> {
        let mut items = std::mem::take(&mut activity.items);
        if self.tools.is_empty() && !self.only_failed {
            return items;
        }
        let operations = activity.operations_by_call();
        let is_chosen = |step: &&Tool| self.admits(Some(&step.name), step.outcome);
        items.retain(|item| {
            let steps = item.tool_id().and_then(|id| operations.get(id));
            self.admits(item.tool_name(), item.outcome()) || steps.is_some_and(|steps| steps.iter().any(is_chosen))
        });
        items
    }

    fn admits(&self, tool: Option<&str>, outcome: Outcome) -> bool {
        let is_named = |wanted: &String| tool.is_some_and(|tool| as_written(tool).eq_ignore_ascii_case(wanted));
        (self.tools.is_empty() || self.tools.iter().any(is_named)) && (!self.only_failed || outcome == Outcome::Failed)
    }
}
