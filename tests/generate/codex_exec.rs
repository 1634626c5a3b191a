//! A script as `codex exec --json` prints it: a run for each turn, which resumes the one before.

use serde_json::{Value, json};

use super::{Script, Tool, push_line};

/// The output has no subagents, so their work is written as the main agent's.
pub fn runs(script: &Script) -> Vec<(String, String)> {
    let (mut file, mut total) = (String::new(), [0; 4]);
    for calls in script.calls.chunk_by(|a, b| a.turn == b.turn) {
        let mut line = |record: Value| push_line(&mut file, &record);
        line(json!({"type": "thread.started", "thread_id": script.id}));
        line(json!({"type": "turn.started"}));
        for (call, number) in calls.iter().zip((0..).step_by(2)) {
            let message = json!({"id": format!("item_{number}"), "type": "agent_message", "text": call.reply});
            line(json!({"type": "item.completed", "item": message}));
            if let Some(tool) = &call.tool {
                let id = format!("item_{}", number + 1);
                line(json!({"type": "item.started", "item": item(&id, tool, false)}));
                line(json!({"type": "item.completed", "item": item(&id, tool, true)}));
            }
            total = std::array::from_fn(|bucket| total[bucket] + call.tokens[bucket]);
        }
        let [input, read, write, output] = total;
        let usage = json!({
            "input_tokens": input + read + write, "cached_input_tokens": read, "cache_write_input_tokens": write,
            "output_tokens": output,
        });
        line(json!({"type": "turn.completed", "usage": usage}));
    }
    vec![(format!("ci/{}.codex.jsonl", script.id), file)]
}

fn item(id: &str, tool: &Tool, has_ended: bool) -> Value {
    let (status, output) = if has_ended { ("completed", &*tool.output) } else { ("in_progress", "") };
    match tool.input["command"].as_str() {
        Some(command) => json!({
            "id": id, "type": "command_execution", "command": format!("/bin/bash -lc '{command}'"),
            "aggregated_output": output, "exit_code": has_ended.then_some(0), "status": status,
        }),
        None => json!({
            "id": id, "type": "mcp_tool_call", "server": "code", "tool": tool.name, "arguments": tool.input,
            "result": has_ended.then(|| json!({"content": [{"type": "text", "text": output}]})), "status": status,
        }),
    }
}
