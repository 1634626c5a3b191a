//! Finds the lines that tell which tool call started which subagent.

use foldhash::HashSet;

use super::event::Link;
use super::line::{Line, LineType, text_of};
use crate::input::{Json, fields, with_json};
use crate::session::{Evidence, Name};

/// Follows the lines of one file.
#[derive(Default)]
pub struct LinkScanner {
    /// The ids of the `spawn_agent` calls so far. Only their outputs are worth parsing.
    spawns: HashSet<Name>,
    /// The id of the latest script, which stands for the spawns inside it.
    script: Option<Name>,
}

impl LinkScanner {
    pub fn scan(&mut self, line: Line<'_>) -> Option<Link> {
        match line.kind {
            LineType::ResponseItem => self.in_response_item(line.payload),
            LineType::EventMsg => self.scripted_spawn(line.payload.get("item")).or_else(|| in_event_msg(line.payload)),
            _ => None,
        }
    }

    fn scripted_spawn(&self, item: Json<'_>) -> Option<Link> {
        fields!(item; kind = "type", tool = "tool", id = "id", receivers = "receiver_thread_ids");
        if kind.text() != "CollabAgentToolCall" || tool.text() != "spawn_agent" {
            return None;
        }
        let tool = self.spawns.get(id.text()).or(self.script.as_ref())?.clone();
        Some(Link::Child { evidence: Evidence::SpawnEnd, tool, child: receivers.items().next()?.nonempty()?.into() })
    }

    fn in_response_item(&mut self, item: Json<'_>) -> Option<Link> {
        let kind = item.get("type").text();
        if kind.ends_with("_call") && item.get("name").text() == "spawn_agent" {
            let tool = Name::from(item.get("call_id").text());
            self.spawns.insert(tool.clone());
            let arguments = item.get("arguments").text();
            let kind = with_json(arguments, |arguments| arguments.get("agent_type").nonempty().map(Name::from));
            return Some(Link::Spawn { tool, kind });
        }
        if kind == "custom_tool_call" && item.get("name").text() == "exec" {
            self.script = item.get("call_id").nonempty().map(Name::from);
        }
        if kind.ends_with("_output") && self.spawns.contains(item.get("call_id").text()) {
            return with_json(&text_of(item.get("output")), |output| {
                child(Evidence::Result, item.get("call_id"), output.get("agent_id").or(output.get("task_name")))
            });
        }
        None
    }
}

fn in_event_msg(payload: Json<'_>) -> Option<Link> {
    match payload.get("type").text() {
        "item_completed" => {
            fields!(payload.get("item"); kind = "type", activity = "kind", id = "id", thread = "agent_thread_id");
            let is_start = kind.text() == "SubAgentActivity" && activity.text() == "started";
            if is_start { child(Evidence::Activity, id, thread) } else { None }
        }
        "sub_agent_activity" if payload.get("kind").text() == "started" => {
            child(Evidence::Activity, payload.get("event_id"), payload.get("agent_thread_id"))
        }
        "collab_agent_spawn_end" => child(Evidence::SpawnEnd, payload.get("call_id"), payload.get("new_thread_id")),
        _ => None,
    }
}

fn child(evidence: Evidence, tool: Json<'_>, child: Json<'_>) -> Option<Link> {
    let child = child.nonempty()?.into();
    Some(Link::Child { evidence, tool: tool.text().into(), child })
}
