//! Builders of records. Times are seconds after 2026-11-10T10:00:00Z.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

pub fn at(second: impl Into<f64>) -> String {
    let origin: Timestamp = "2026-11-10T10:00:00Z".parse().unwrap();
    (origin + SignedDuration::from_millis((second.into() * 1000.0).round() as i64)).to_string()
}

pub fn millis(second: i32) -> i64 {
    at(second).parse::<Timestamp>().unwrap().as_millisecond()
}

pub trait With {
    /// Adds or replaces fields, at any depth.
    fn with(self, fields: Value) -> Value;
}

impl With for Value {
    fn with(mut self, fields: Value) -> Value {
        let (true, Value::Object(fields)) = (self.is_object(), fields.clone()) else { return fields };
        for (key, value) in fields {
            self[&key] = self[&key].take().with(value);
        }
        self
    }
}

pub fn each_with(records: &[Value], fields: Value) -> Vec<Value> {
    records.iter().map(|record| record.clone().with(fields.clone())).collect()
}

/// Lines of the Claude Code session `s1`. A line's uuid is made from its time.
pub mod claude {
    use super::*;

    pub fn line(second: i32, kind: &str) -> Value {
        json!({"type": kind, "uuid": format!("u{second}"), "timestamp": at(second), "sessionId": "s1", "cwd": "/src/shop"})
    }

    pub fn user(second: i32, content: impl Into<Value>) -> Value {
        line(second, "user").with(json!({"message": {"role": "user", "content": content.into()}}))
    }

    /// A line of a response with an input of 10 tokens.
    pub fn answer(second: i32, id: &str, output: u64) -> Value {
        let usage = json!({"input_tokens": 10, "output_tokens": output});
        let message =
            json!({"id": id, "model": "claude-opus-5", "content": [], "stop_reason": "end_turn", "usage": usage});
        line(second, "assistant").with(json!({"requestId": format!("req-{id}"), "message": message}))
    }

    pub fn using(second: i32, id: &str, usage: Value) -> Value {
        answer(second, id, 0).with(json!({"message": {"usage": usage}}))
    }

    pub fn saying(second: i32, id: &str, content: Value) -> Value {
        answer(second, id, 1).with(json!({"message": {"content": content}}))
    }

    pub fn text(text: &str) -> Value {
        json!({"type": "text", "text": text})
    }

    pub fn tool_use(id: &str, name: &str, input: Value) -> Value {
        json!({"type": "tool_use", "id": id, "name": name, "input": input})
    }

    /// A response of its own that asks for one tool.
    pub fn tool(second: i32, id: &str, name: &str, input: Value) -> Value {
        saying(second, &format!("m-{id}"), json!([tool_use(id, name, input)]))
    }

    pub fn result(second: i32, id: &str, output: &str) -> Value {
        user(second, json!([{"type": "tool_result", "tool_use_id": id, "content": output}]))
    }

    pub fn failure(second: i32, id: &str, output: &str) -> Value {
        user(second, json!([{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": true}]))
    }

    pub fn system(second: i32, subtype: &str) -> Value {
        line(second, "system").with(json!({"subtype": subtype}))
    }

    pub fn of_agent(agent: &str, lines: &[Value]) -> Vec<Value> {
        each_with(lines, json!({"agentId": agent, "isSidechain": true}))
    }

    pub fn of_session(session: &str, lines: &[Value]) -> Vec<Value> {
        each_with(lines, json!({"sessionId": session}))
    }

    pub fn notification(task: &str, tool: &str) -> String {
        format!(
            "<task-notification>\n<task-id>{task}</task-id>\n<tool-use-id>{tool}</tool-use-id>\n</task-notification>"
        )
    }
}

/// Lines of a Codex rollout.
pub mod codex {
    use super::*;

    pub fn line(second: i32, kind: &str, payload: Value) -> Value {
        json!({"timestamp": at(second), "type": kind, "payload": payload})
    }

    pub fn meta(second: i32, id: &str, fields: Value) -> Value {
        line(second, "session_meta", json!({"id": id, "timestamp": at(second), "cwd": "/src/billing"}).with(fields))
    }

    pub fn child_of(parent: &str) -> Value {
        json!({"source": {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}})
    }

    pub fn event(second: i32, kind: &str, fields: Value) -> Value {
        line(second, "event_msg", json!({"type": kind}).with(fields))
    }

    pub fn item(second: i32, kind: &str, fields: Value) -> Value {
        line(second, "response_item", json!({"type": kind}).with(fields))
    }

    pub fn model(second: i32, model: &str) -> Value {
        line(second, "turn_context", json!({"model": model}))
    }

    pub fn task(second: i32, id: &str) -> Value {
        event(second, "task_started", json!({"turn_id": id}))
    }

    pub fn done(second: i32) -> Value {
        event(second, "task_complete", json!({}))
    }

    pub fn prompt(second: i32, text: &str) -> Value {
        event(second, "user_message", json!({"message": text}))
    }

    pub fn message(second: i32, role: &str, text: &str) -> Value {
        item(second, "message", json!({"role": role, "content": [{"type": "input_text", "text": text}]}))
    }

    pub fn call(second: i32, id: &str, name: &str, arguments: Value) -> Value {
        item(second, "function_call", json!({"call_id": id, "name": name, "arguments": arguments.to_string()}))
    }

    pub fn output(second: i32, id: &str, output: &str) -> Value {
        item(second, "function_call_output", json!({"call_id": id, "output": output}))
    }

    /// A `token_count` with a running total and the last response's share, both of input tokens.
    pub fn count(second: i32, total: u64, last: u64) -> Value {
        let info = json!({"total_token_usage": {"input_tokens": total}, "last_token_usage": {"input_tokens": last}});
        event(second, "token_count", json!({"info": info}))
    }

    pub fn record(second: i32, thread: &str, response: &str, input: u64) -> Value {
        let payload = json!({"thread_id": thread, "response_id": response, "usage": {"input_tokens": input}});
        line(second, "token_usage_record", payload.with(json!({"thread_token_usage": {"input_tokens": 9999}})))
    }
}

/// Events of the Cortex session `s1`. They have no `seq`, so their times order them.
pub mod cortex {
    use super::*;

    pub const MODEL_HOST: &str = "api.anthropic.com";

    pub fn event(second: impl Into<f64>, phase: &str, id: &str, host: &str) -> Value {
        json!({"sessionId": "s1", "at": at(second), "direction": "outbound", "phase": phase, "requestId": id, "host": host})
    }

    /// A request of the main agent whose history is these user messages.
    pub fn request(second: i32, id: &str, messages: &[&str]) -> Value {
        let messages: Vec<_> = messages.iter().map(|text| json!({"role": "user", "content": text})).collect();
        let inference =
            json!({"model": "claude-opus-5", "agentRole": "main", "tools": [{"name": "Bash"}], "messages": messages});
        event(second, "request", id, MODEL_HOST)
            .with(json!({"client": {"name": "claude-code"}, "inference": inference}))
    }

    /// A response of 10 input tokens.
    pub fn response(second: i32, id: &str) -> Value {
        let inference = json!({"model": "claude-opus-5", "finishReason": "end_turn", "inputTokens": 10});
        event(second, "response", id, MODEL_HOST).with(json!({"statusCode": 200, "inference": inference}))
    }

    /// A response that asks for tools, each an id and a name.
    pub fn asking(second: i32, id: &str, tools: &[(&str, &str)]) -> Value {
        let calls: Vec<_> = tools.iter().map(|(id, name)| json!({"id": id, "name": name, "arguments": "{}"})).collect();
        response(second, id).with(json!({"inference": {"toolCalls": calls}}))
    }

    /// A request that carries results, each an id and a text.
    pub fn answering(second: i32, id: &str, results: &[(&str, &str)]) -> Value {
        let results: Vec<_> = results.iter().map(|(id, text)| json!({"toolUseId": id, "content": text})).collect();
        request(second, id, &["go", id]).with(json!({"inference": {"toolResults": results}}))
    }

    pub fn by(subagent: &str, event: Value) -> Value {
        event.with(json!({"subagent": subagent}))
    }

    pub fn failed_dial(second: i32, host: &str) -> [Value; 2] {
        let tunnel = |phase| event(second, phase, &format!("dial{second}"), host).with(json!({"tunnel": true}));
        [tunnel("request"), tunnel("response").with(json!({"statusCode": 502}))]
    }
}
