//! Gives tool calls whose ids were redacted new ones, and pairs them with their results in order.

use super::event::Context;
use super::response::Response;
use crate::formats::shared::ids::is_redacted;
use crate::input::Json;
use crate::session::Name;

/// Follows the lines of one file.
#[derive(Default)]
pub struct ToolIds {
    unanswered: Vec<Unanswered>,
}

struct Unanswered {
    id: Name,
    agent: Option<Name>,
    /// The key and the prompt size of the response that asked.
    response: (u64, u64),
}

impl ToolIds {
    /// New ids for the tool calls on an `assistant` line, in order. Empty if none of their ids is redacted.
    pub fn of_calls(&mut self, line: Json<'_>, content: Json<'_>, response: &Response, context: &Context) -> Vec<Name> {
        let ids = || content.items().filter(|block| is_call(*block)).map(|block| block.get("id").text());
        let response = (response.key, response.prompt_tokens());
        // A call that is still open at the next response was lost, and must not take a later call's result.
        self.unanswered.retain(|call| call.agent != context.agent || call.response == response);
        if !ids().any(is_redacted) {
            return Vec::new();
        }
        // Every copy of the line must get the same ids.
        let line_id = line.get("uuid").fingerprint(line.get("timestamp").fingerprint(0));
        let own_id = |(position, id): (usize, &str)| {
            if !is_redacted(id) {
                return Name::from(id);
            }
            let id = Name::from(format!("redacted-{line_id:016x}-{position}"));
            self.unanswered.push(Unanswered { id: id.clone(), agent: context.agent.clone(), response });
            id
        };
        ids().enumerate().map(own_id).collect()
    }

    /// For a `tool_result` block with a redacted id, the id of the agent's oldest such call that is still open.
    pub fn of_result(&mut self, block: Json<'_>, context: &Context) -> Option<Name> {
        let oldest = self.unanswered.iter().position(|call| call.agent == context.agent)?;
        is_redacted(block.get("tool_use_id").text()).then(|| self.unanswered.remove(oldest).id)
    }
}

pub fn is_call(block: Json<'_>) -> bool {
    block.get("type").text() == "tool_use"
}
