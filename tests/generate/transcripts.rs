//! A script as the agents' own transcripts: a file for each agent, and each piece once.

use std::collections::BTreeMap;

use serde_json::json;

use super::{Script, at, claude_messages, push_line};

pub fn claude_code(script: &Script) -> Vec<(String, String)> {
    let mut files: BTreeMap<String, String> = BTreeMap::new();
    for call in &script.calls {
        let subagent = call.subagent.as_ref().map(|id| format!("/subagents/agent-{id}")).unwrap_or_default();
        let file = files.entry(format!(".claude/projects/-src-shop/{}{subagent}.jsonl", script.id)).or_default();
        let stop_reason = if call.tool.is_some() { "tool_use" } else { "end_turn" };
        for (uuid, ms, message) in claude_messages::of_call(call, call.tokens, Some(stop_reason)) {
            let line = json!({
                "isSidechain": call.subagent.is_some(), "cwd": "/src/shop", "sessionId": script.id, "version": "2.1.300",
                "gitBranch": "main", "agentId": call.subagent, "type": message["role"], "message": message,
                "requestId": format!("req_{}", call.id), "uuid": uuid, "timestamp": at(ms),
            });
            push_line(file, &line);
        }
    }
    files.into_iter().collect()
}

pub fn codex(script: &Script) -> Vec<(String, String)> {
    let mut threads: BTreeMap<&String, (String, [u64; 4])> = BTreeMap::new();
    for call in &script.calls {
        let thread = call.subagent.as_ref().unwrap_or(&script.id);
        let (file, total) = threads.entry(thread).or_default();
        let is_new = file.is_empty();
        let mut line =
            |ms, kind, payload| push_line(file, &json!({"timestamp": at(ms), "type": kind, "payload": payload}));
        if is_new {
            let spawned = json!({"subagent": {"thread_spawn": {"parent_thread_id": script.id}}});
            let source = if call.subagent.is_some() { spawned } else { json!("cli") };
            let meta = json!({"id": thread, "timestamp": at(call.start_ms), "cwd": "/src/billing", "source": source});
            line(call.start_ms, "session_meta", meta);
        }
        let message = |role, text: &str| json!({"type": "message", "role": role, "content": [{"text": text}]});
        if let Some(prompt) = &call.prompt {
            line(call.start_ms, "event_msg", json!({"type": "task_started", "turn_id": call.id}));
            line(call.start_ms, "turn_context", json!({"model": "gpt-5.5"}));
            line(call.start_ms, "response_item", message("user", prompt));
            line(call.start_ms, "event_msg", json!({"type": "user_message", "message": prompt}));
        }
        line(call.end_ms, "response_item", message("assistant", &call.reply));
        if let Some(tool) = &call.tool {
            let name = if tool.child.is_some() { "spawn_agent" } else { tool.name };
            let arguments = tool.input.to_string();
            let asked = json!({"type": "function_call", "call_id": tool.id, "name": name, "arguments": arguments});
            line(call.end_ms, "response_item", asked);
            let output =
                tool.child.as_ref().map_or(tool.output.clone(), |child| json!({"agent_id": child}).to_string());
            let result = json!({"type": "function_call_output", "call_id": tool.id, "output": output});
            line(tool.end_ms, "response_item", result);
        }
        *total = std::array::from_fn(|bucket| total[bucket] + call.tokens[bucket]);
        let usage = |[input, read, write, output]: [u64; 4]| {
            json!({
                "input_tokens": input + read + write, "cached_input_tokens": read, "cache_write_input_tokens": write,
                "output_tokens": output, "total_tokens": input + read + write + output,
            })
        };
        let info = json!({"total_token_usage": usage(*total), "last_token_usage": usage(call.tokens)});
        let counted_ms = call.tool.as_ref().map_or(call.end_ms, |tool| tool.end_ms);
        line(counted_ms, "event_msg", json!({"type": "token_count", "info": info}));
        if call.tool.is_none() {
            line(call.end_ms, "event_msg", json!({"type": "task_complete"}));
        }
    }
    let path = |thread| format!(".codex/sessions/2026/09/21/rollout-2026-09-21T10-00-00-{thread}.jsonl");
    threads.into_iter().map(|(thread, (text, _))| (path(thread), text)).collect()
}
