//! A script as a proxy sees it: every request sends its agent's whole history again.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::{Call, Script, at, push_line};

/// Shows `each` every call, with the instructions that it sent and the calls of its history, itself the last.
fn requests<'s>(script: &'s Script, mut each: impl FnMut(&'s Call, String, &[&'s Call])) {
    let mut histories: HashMap<_, Vec<&Call>> = HashMap::new();
    for call in &script.calls {
        let history = histories.entry(&call.subagent).or_default();
        history.truncate(if call.opens_history { 0 } else { history.len() });
        history.push(call);
        each(call, format!("x-anthropic-billing-header: cch={};\nYou are a coding agent.", call.id), history);
    }
}

/// An archive segment, in which each text is defined once and then named by its key.
pub fn cortex(script: &Script) -> String {
    let (mut segment, mut defined, mut seq) = (String::new(), HashSet::new(), 0);
    requests(script, |call, instructions, history| {
        let mut key = |name: String, text: &str| {
            if defined.insert(name.clone()) {
                push_line(&mut segment, &json!({"k": "s", "h": name, "v": text}));
            }
            json!(name)
        };
        let message = |role| json!({"role": role, "contentBytes": 100});
        let mut messages = vec![(message("system"), key(format!("system{}", call.id), &instructions))];
        let mut results = Vec::new();
        for earlier in history {
            let prompt = earlier.prompt.iter();
            messages.extend(prompt.map(|text| (message("user"), key(format!("prompt{}", earlier.id), text))));
            if earlier.id != call.id {
                messages.push((message("assistant"), key(format!("answer{}", earlier.id), &earlier.reply)));
                if let Some(tool) = &earlier.tool {
                    messages.push((json!({"role": "user", "toolUseIds": tool.id}), Value::Null));
                    results.push((json!({"toolUseId": tool.id}), key(format!("result{}", earlier.id), &tool.output)));
                }
            }
        }
        let completion = key(format!("answer{}", call.id), &call.reply);
        let ((messages, m), (results, tr)): ((Vec<_>, Vec<_>), (Vec<_>, Vec<_>)) =
            (messages.into_iter().unzip(), results.into_iter().unzip());
        let role = if call.subagent.is_some() { "subagent" } else { "main" };
        let mut record = json!({"k": "e", "r": {"m": m, "tr": tr}, "e": {
            "sessionId": script.id, "seq": seq + 1, "at": at(call.start_ms), "direction": "outbound", "phase": "request",
            "requestId": call.id, "host": "api.anthropic.com", "subagent": call.subagent, "project": "~/src/shop",
            "client": {"name": "claude-code"},
            "inference": {
                "model": "claude-sonnet-4-5", "agentRole": role, "tools": [{"name": "Bash"}], "messages": messages,
                "toolResults": results,
            },
        }});
        push_line(&mut segment, &record);
        seq += 2;
        record["r"]["c"] = completion;
        let event = &mut record["e"];
        (event["seq"], event["at"], event["phase"]) = (seq.into(), at(call.end_ms).into(), "response".into());
        (event["statusCode"], event["durationMs"]) = (200.into(), (call.end_ms - call.start_ms).into());
        let inference = &mut event["inference"];
        let asked =
            call.tool.iter().map(|tool| json!({"id": tool.id, "name": tool.name, "arguments": tool.input.to_string()}));
        (inference["toolCalls"], inference["finishReason"]) = (asked.collect(), "end_turn".into());
        for (name, count) in
            ["inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens"].iter().zip(call.tokens)
        {
            inference[name] = count.into();
        }
        push_line(&mut segment, &record);
    });
    segment
}

pub fn abyss_events(script: &Script) -> String {
    let mut events = String::new();
    requests(script, |call, instructions, history| {
        let entry = |role, text: &str| json!({"role": role, "text": text});
        let said = |call: &Call| {
            let asked = call.tool.iter().map(|tool| {
                json!({"role": "tool_call", "call_id": tool.id, "name": tool.name, "text": tool.input.to_string()})
            });
            [entry("assistant", &call.reply)].into_iter().chain(asked).collect::<Vec<_>>()
        };
        let mut sent = vec![entry("system", &instructions)];
        for earlier in history {
            sent.extend(earlier.prompt.iter().map(|text| entry("user", text)));
            if earlier.id != call.id {
                sent.extend(said(earlier));
                let tool = earlier.tool.iter();
                sent.extend(tool.map(|tool| json!({"role": "tool_result", "call_id": tool.id, "text": tool.output})));
            }
        }
        let [input, read, write, output] = call.tokens;
        let prompt = json!({"input_tokens": input, "cache_read_tokens": read, "cache_write_tokens": write});
        for (side, ms, usage, entries) in [
            ("request", call.start_ms, prompt, sent),
            ("response", call.end_ms, json!({"output_tokens": output}), said(call)),
        ] {
            let event = json!({
                "event_id": format!("{}-{side}", call.id), "occurred_at": at(ms), "side": side, "session_id": script.id,
                "device": {"host_name": "build-01", "platform": "linux"}, "agent": {"name": "claude-code"},
                "response_id": call.id, "turn_id": format!("turn-{}", call.turn), "subagent_id": call.subagent,
                "stream_id": call.subagent.as_ref().unwrap_or(&script.id), "token_usage": usage,
                "llm": {"provider": "anthropic", "model": "claude-sonnet-4-5"},
                "conversation": {"entries": entries, "completeness": "complete"},
            });
            push_line(&mut events, &event);
        }
    });
    events
}
