//! The JSON in which Codex passes on what a subagent answered.

use crate::formats::agents::Reported;
use crate::input::{Json, with_json};
use crate::session::Name;

/// The subagent that a spawn's result names.
pub fn spawned(output: &str) -> Option<Name> {
    with_json(output, |parsed| parsed.get("agent_id").or(parsed.get("task_name")).nonempty().map(Name::from))
}

/// What a message says, if it announces the end of a subagent.
pub fn notified(text: &str) -> Option<Reported> {
    let rest = text.trim_start().strip_prefix("<subagent_notification>")?;
    let notification = rest.rsplit_once("</subagent_notification>").map_or(rest, |(inside, _)| inside);
    with_json(notification, |parsed| {
        Some(reported(parsed.get("agent_id").or(parsed.get("agent_path")).nonempty()?, parsed.get("status")))
    })
}

/// What the subagents said that a tool has waited for.
pub fn awaited(output: &str) -> Vec<Reported> {
    with_json(output, |parsed| {
        let ended = parsed.get("status").entries().filter(|(_, status)| has_ended(*status));
        ended.map(|(agent, status)| reported(agent, status)).collect()
    })
}

pub fn has_ended(status: Json<'_>) -> bool {
    status.get("completed").exists() || status.get("errored").exists()
}

fn reported(agent: &str, status: Json<'_>) -> Reported {
    let words = match status.get("errored").nonempty() {
        Some(error) => format!("Failed: {error}"),
        None => status.get("completed").or(status).text().to_owned(),
    };
    Reported { from: agent.into(), tool_id: None, words }
}
