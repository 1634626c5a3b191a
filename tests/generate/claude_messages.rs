//! A call as Claude Code's messages, which its transcripts and its printed output wrap in different records.

use serde_json::{Value, json};

use super::Call;

pub const MODEL: &str = "claude-sonnet-4-5";

/// Each message with its `uuid` and its time. The responses state `tokens` and `stop_reason`.
pub fn of_call(call: &Call, tokens: [u64; 4], stop_reason: Option<&str>) -> Vec<(String, i64, Value)> {
    let mut messages = Vec::new();
    let mut add = |part: &str, ms, message| messages.push((format!("{}-{part}", call.id), ms, message));
    let response = |block: Value| {
        json!({
            "model": MODEL, "id": format!("msg_{}", call.id), "role": "assistant", "content": [block],
            "stop_reason": stop_reason, "usage": usage(tokens),
        })
    };
    if let Some(prompt) = &call.prompt {
        add("prompt", call.start_ms, json!({"role": "user", "content": prompt}));
    }
    add("reply", call.end_ms, response(json!({"type": "text", "text": call.reply})));
    if let Some(tool) = &call.tool {
        let asked = json!({"type": "tool_use", "id": tool.id, "name": tool.name, "input": tool.input});
        add("tool", call.end_ms, response(asked));
        let result = json!({"type": "tool_result", "tool_use_id": tool.id, "content": tool.output});
        add("result", tool.end_ms, json!({"role": "user", "content": [result]}));
    }
    messages
}

pub fn usage([input, read, write, output]: [u64; 4]) -> Value {
    json!({
        "input_tokens": input, "cache_creation_input_tokens": write, "cache_read_input_tokens": read,
        "output_tokens": output,
    })
}
