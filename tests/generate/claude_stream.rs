//! A script as `claude -p` prints it when it repeats its prompts: a run for each turn, with running totals.

use serde_json::{Value, json};

use super::claude_messages::{self, MODEL, usage};
use super::{Script, at, push_line};

pub fn printed(script: &Script) -> String {
    let mut text = String::new();
    let mut print = |uuid: String, mut record: Value| {
        record["session_id"] = json!(script.id);
        record["uuid"] = json!(uuid);
        push_line(&mut text, &record);
    };
    let mut total = [0; 4];
    for run in script.calls.chunk_by(|a, b| a.turn == b.turn) {
        let init = json!({"type": "system", "subtype": "init", "cwd": "/src/shop", "claude_code_version": "2.1.300"});
        print(format!("{}-init", run[0].id), init);
        let mut own = [0; 4];
        for call in run {
            let mut tools = run.iter().filter_map(|call| call.tool.as_ref());
            let spawn = tools.find(|tool| tool.child.is_some() && tool.child == call.subagent).map(|tool| &tool.id);
            let [input, read, write, _] = call.tokens;
            for (uuid, ms, message) in claude_messages::of_call(call, [input, read, write, 1], None) {
                let record = json!({
                    "type": message["role"], "message": message, "parent_tool_use_id": spawn, "timestamp": at(ms),
                });
                print(uuid, record);
            }
            total = std::array::from_fn(|bucket| total[bucket] + call.tokens[bucket]);
            if spawn.is_none() {
                own = std::array::from_fn(|bucket| own[bucket] + call.tokens[bucket]);
            }
        }
        let [input, read, write, output]: [u64; 4] = total;
        let counters = json!({
            "inputTokens": input, "cacheReadInputTokens": read, "cacheCreationInputTokens": write, "outputTokens": output,
        });
        let result =
            json!({"type": "result", "subtype": "success", "usage": usage(own), "modelUsage": {MODEL: counters}});
        print(format!("{}-end", run[0].id), result);
    }
    text
}
