//! Finds an event's fields, wherever its generation and its shape have put them.

use crate::input::{Json, fields};

pub struct Fields<'a> {
    pub event: Json<'a>,
    pub at: Json<'a>,
    pub side: Json<'a>,
    pub agent: Json<'a>,
    pub version: Json<'a>,
    pub host: Json<'a>,
    pub platform: Json<'a>,
    pub provider: Json<'a>,
    pub model: Json<'a>,
    pub turn: Json<'a>,
    pub subagent: Json<'a>,
    pub parent: Json<'a>,
    /// The object that holds the counters.
    pub usage: Json<'a>,
    pub conversation: Json<'a>,
    pub purpose: Json<'a>,
    pub title: Json<'a>,
    pub segments: Json<'a>,
}

impl<'a> Fields<'a> {
    pub fn of(event: Json<'a>) -> Fields<'a> {
        fields!(event; observed = "observed_at", occurred = "occurred_at", kind = "event_type", side = "side",
            agent = "agent", device = "device", llm = "llm", declared = "declared", usage = "token_usage",
            metadata = "metadata");
        let device = device.or(event);
        let declared = declared.or(event);
        let in_either = |key| event.get(key).or(metadata.get(key));
        Fields {
            event,
            at: observed.or(occurred),
            side: kind.or(side),
            agent: agent.get("name").or(event.get("agent_name")),
            version: agent.get("version").or(event.get("agent_version")),
            host: device.get("host_name"),
            platform: device.get("platform"),
            provider: llm.get("provider").or(event.get("llm_provider")),
            model: llm.get("model").or(event.get("llm_model")),
            turn: declared.get("root_turn_id").or(declared.get("turn_id")),
            subagent: declared.get("subagent_id"),
            parent: declared.get("parent_subagent_id"),
            usage: usage.or(event),
            conversation: in_either("conversation"),
            purpose: in_either("purpose"),
            title: in_either("session_title"),
            segments: metadata.get("content_segments"),
        }
    }

    pub fn is_response(&self) -> bool {
        self.side.text() == "response"
    }

    /// Whether the event comes from the backend, which gives every event an id of its own.
    pub fn is_stored(&self) -> bool {
        self.event.get("id").is_some()
    }

    /// Whether the event comes from one of the first collectors, which counted turns and sent no conversation.
    pub fn is_first_generation(&self) -> bool {
        self.event.get("turn_index").is_some() && !self.conversation.is_some() && !self.is_stored()
    }
}
