//! Finds the items that bring the results of work in the background, and the tool calls that started that work.

use foldhash::HashMap;

use crate::formats::agents::{Reported, claude_code, codex};
use crate::session::{Action, Activity, Intake, Item, Name, Report, SessionIndex, Tool};

pub fn fill(activity: &mut Activity, index: &SessionIndex, intake: Intake) {
    let Activity { items, tools, jobs, .. } = activity;
    if items.is_empty() {
        return;
    }
    let delegating = tools.iter().filter(|tool| matches!(tool.action, Action::Spawn | Action::Wait));
    let delegating: HashMap<&str, &Tool> = delegating.map(|tool| (&*tool.id, tool)).collect();
    let mut starters: HashMap<Name, Name> = jobs.iter().map(|job| (job.id.clone(), job.tool_id.clone())).collect();
    starters.extend(index.agents.iter().filter_map(|agent| Some((agent.id.clone(), agent.spawn_tool.clone()?))));
    for item in items {
        let tool = item.tool_id().and_then(|id| delegating.get(id));
        let reported = match tool.zip(item.output_text()) {
            // A subagent whose own records are missing is known only by what its spawn answered.
            Some((tool, output)) if tool.action == Action::Spawn => {
                starters.extend(codex::reports::spawned(output).map(|agent| (agent, tool.id.clone())));
                continue;
            }
            Some((_, output)) => codex::reports::awaited(output),
            None => notified(item),
        };
        let words: Vec<&str> = reported.iter().map(|each| each.words.trim()).filter(|it| !it.is_empty()).collect();
        if !words.is_empty() {
            item.plain = Some(intake.whole(&words.join("\n\n---\n\n")));
        }
        let report = |each: Reported| Report { started_by: starters.get(&each.from).cloned().or(each.tool_id) };
        item.reports = reported.into_iter().map(report).collect();
    }
}

/// A capture may not say which agent it is of, so the wording of each is tried.
fn notified(item: &Item) -> Vec<Reported> {
    let Some(text) = item.text().filter(|_| item.is_injected()) else { return Vec::new() };
    codex::reports::notified(text).map_or_else(|| claude_code::reports::notified(text), |only| vec![only])
}
