//! A script as Pi, Gemini CLI and Copilot CLI write it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Call, Script, Tool, at, push_line};

const MODEL: &str = "claude-sonnet-4-5";

/// `names` are an agent's own for running a command, searching, and starting a subagent.
pub fn tool_name(tool: &Tool, names: [&'static str; 3]) -> &'static str {
    names[["Bash", "Grep", "Agent"].iter().position(|name| *name == tool.name).unwrap()]
}

pub fn pi(script: &Script) -> Vec<(String, String)> {
    let mut file = String::new();
    let opening = at(script.calls[0].start_ms);
    push_line(
        &mut file,
        &json!({"type": "session", "version": 3, "id": script.id, "timestamp": opening, "cwd": "/src/pi"}),
    );
    let mut parent = None;
    for (number, (ms, message)) in pi_messages(script, None).into_iter().enumerate() {
        let id = format!("{number:08x}");
        let entry = json!({"type": "message", "id": id, "parentId": parent, "timestamp": at(ms), "message": message});
        push_line(&mut file, &entry);
        parent = Some(id);
    }
    vec![(format!(".pi/agent/sessions/--src-pi--/2026-09-21_{}.jsonl", script.id), file)]
}

/// One agent's messages, each with the time at which it was written.
fn pi_messages(script: &Script, subagent: Option<&String>) -> Vec<(i64, Value)> {
    let mut messages = Vec::new();
    for call in script.calls.iter().filter(|call| call.subagent.as_ref() == subagent) {
        if let Some(prompt) = &call.prompt {
            messages.push((call.start_ms, json!({"role": "user", "content": prompt, "timestamp": call.start_ms})));
        }
        let mut content = vec![json!({"type": "text", "text": call.reply})];
        content.extend(call.tool.iter().map(|tool| {
            let name = tool_name(tool, ["bash", "grep", "subagent"]);
            json!({"type": "toolCall", "id": tool.id, "name": name, "arguments": tool.input})
        }));
        let [input, read, write, output] = call.tokens;
        let response = json!({
            "role": "assistant", "content": content, "model": MODEL, "timestamp": call.start_ms,
            "durationMs": call.end_ms - call.start_ms,
            "usage": {"input": input, "cacheRead": read, "cacheWrite": write, "output": output},
        });
        messages.push((call.end_ms, response));
        if let Some(tool) = &call.tool {
            let runs = tool.child.iter().map(|child| {
                let messages = pi_messages(script, Some(child)).into_iter().map(|(_, message)| message);
                json!({"agent": "Explore", "task": tool.input["description"], "messages": Value::from_iter(messages)})
            });
            let result = json!({
                "role": "toolResult", "toolCallId": tool.id, "content": [{"type": "text", "text": tool.output}],
                "isError": false, "timestamp": tool.end_ms, "details": {"results": Value::from_iter(runs)},
            });
            messages.push((tool.end_ms, result));
        }
    }
    messages
}

pub fn gemini_cli(script: &Script) -> Vec<(String, String)> {
    let mut files: BTreeMap<String, String> = BTreeMap::new();
    for call in &script.calls {
        let (name, kind) = match &call.subagent {
            Some(id) => (format!("{}/{id}", script.id), "subagent"),
            None => (format!("session-2026-09-21T10-00-{}", &script.id[..8]), "main"),
        };
        let file = files.entry(format!(".gemini/tmp/web/chats/{name}.jsonl")).or_default();
        if file.is_empty() {
            let id = call.subagent.as_ref().unwrap_or(&script.id);
            push_line(
                file,
                &json!({"sessionId": id, "projectHash": "0a1b", "startTime": at(call.start_ms), "kind": kind}),
            );
        }
        if let Some(prompt) = &call.prompt {
            let id = format!("{}-prompt", call.id);
            push_line(
                file,
                &json!({"id": id, "timestamp": at(call.start_ms), "type": "user", "content": [{"text": prompt}]}),
            );
        }
        // Gemini CLI has no cache writes.
        let [input, read, write, output] = call.tokens;
        let mut message = json!({
            "id": call.id, "timestamp": at(call.end_ms), "type": "gemini", "content": call.reply, "model": "gemini-2.5-pro",
            "tokens": {"input": input + read + write, "cached": read, "output": output},
        });
        push_line(file, &message);
        if let Some(tool) = &call.tool {
            message["toolCalls"] = json!([{
                "id": tool.id, "name": tool_name(tool, ["run_shell_command", "grep_search", "invoke_agent"]),
                "args": tool.input, "status": "success", "timestamp": at(tool.end_ms), "agentId": tool.child,
                "result": [{"functionResponse": {"id": tool.id, "response": {"output": tool.output}}}],
            }]);
            push_line(file, &message);
        }
    }
    files.into_iter().collect()
}

pub fn copilot_cli(script: &Script) -> Vec<(String, String)> {
    let start = script.calls[0].start_ms;
    let opening =
        json!({"sessionId": script.id, "startTime": at(start), "context": {"cwd": "/src/api", "branch": "main"}});
    let mut events = vec![(start, None, "session.start", opening)];
    for call in &script.calls {
        events.extend(copilot_events(call));
    }
    events.sort_by_key(|(ms, ..)| *ms);
    let mut file = String::new();
    for (number, (ms, agent, kind, data)) in events.into_iter().enumerate() {
        let id = format!("{}-{number}", script.id);
        push_line(&mut file, &json!({"type": kind, "data": data, "id": id, "timestamp": at(ms), "agentId": agent}));
    }
    vec![(format!(".copilot/session-state/{}/events.jsonl", script.id), file)]
}

/// Each event's time, subagent, type and data.
fn copilot_events(call: &Call) -> Vec<(i64, Option<&String>, &'static str, Value)> {
    let agent = call.subagent.as_ref();
    let mut events = Vec::new();
    events.extend(call.prompt.iter().map(|prompt| (call.start_ms, agent, "user.message", json!({"content": prompt}))));
    let [input, read, write, output] = call.tokens;
    let usage = json!({
        "model": "claude-sonnet-4.5", "apiCallId": call.id, "duration": call.end_ms - call.start_ms,
        "inputTokens": input + read + write, "cacheReadTokens": read, "cacheWriteTokens": write, "outputTokens": output,
    });
    events.push((call.end_ms, agent, "session.usage_record", json!({"usage": usage})));
    events.push((call.end_ms, agent, "assistant.message", json!({"apiCallId": call.id, "content": call.reply})));
    if let Some(tool) = &call.tool {
        let name = tool_name(tool, ["bash", "grep", "task"]);
        let start = json!({"toolCallId": tool.id, "toolName": name, "arguments": tool.input});
        events.push((call.end_ms, agent, "tool.execution_start", start));
        if let Some(child) = &tool.child {
            events.push((
                call.end_ms,
                Some(child),
                "subagent.started",
                json!({"toolCallId": tool.id, "agentName": "Explore"}),
            ));
        }
        let end = json!({"toolCallId": tool.id, "success": true, "result": {"content": tool.output}});
        events.push((tool.end_ms, agent, "tool.execution_complete", end));
    }
    events
}
