//! What each tool call is grouped by.

mod commands;
mod programs;

use foldhash::HashMap;

use crate::session::{Action, Activity, Outcome, SessionIndex, Text, Tool};

pub fn fill(index: &SessionIndex, activity: &mut Activity) {
    let subagents = index.agents.iter().filter_map(|agent| agent.spawn_tool.as_deref().zip(agent.kind.as_deref()));
    let subagent_types: HashMap<&str, &str> = subagents.collect();
    let mut failed_commands: HashMap<Text, u32> = HashMap::default();
    for tool in activity.tools.iter_mut().chain(&mut activity.steps) {
        tool.target = tool.target.take().or_else(|| target_of(tool, &subagent_types));
        if let (Action::Run, Outcome::Failed, Some(command)) = (tool.action, tool.outcome, &tool.argument) {
            let next = failed_commands.len() as u32;
            tool.failed_command = Some(*failed_commands.entry(command.clone()).or_insert(next));
        }
    }
}

/// For a call that does not name a skill or a type of subagent itself.
fn target_of(tool: &Tool, subagent_types: &HashMap<&str, &str>) -> Option<Text> {
    let argument = tool.argument.as_ref();
    match tool.action {
        Action::Read | Action::Edit => argument.cloned(),
        Action::Run => commands::target_of(argument?).as_deref().map(Text::stand_in),
        Action::Fetch => argument?.part(host_of),
        Action::Spawn => subagent_types.get(&*tool.id).copied().map(Text::stand_in),
        Action::Search | Action::Wait | Action::Ask | Action::Script | Action::Other => None,
    }
}

fn host_of(address: &str) -> Option<&str> {
    address.split_once("://")?.1.split(['/', '?', '#']).next()?.rsplit('@').next()
}
