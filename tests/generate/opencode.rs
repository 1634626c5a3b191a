//! A script as OpenCode keeps it in version 1: as an export of each session, or in a database.

use std::collections::BTreeMap;
use std::path::Path;

use rusqlite::{Connection, params};
use serde_json::{Value, json};

use super::simple::tool_name;
use super::{Script, push_line};

/// The main session and its subagents', by id.
fn sessions(script: &Script) -> BTreeMap<String, Value> {
    let mut sessions = BTreeMap::new();
    for call in &script.calls {
        let id = format!("ses_{}", call.subagent.as_ref().unwrap_or(&script.id));
        let parent = call.subagent.as_ref().map(|_| format!("ses_{}", script.id));
        let info = json!({"id": id, "parentID": parent, "directory": "/src/docs", "time": {"created": call.start_ms}});
        let session = sessions.entry(id.clone()).or_insert_with(|| json!({"info": info, "messages": []}));
        let mut add = |number: u8, mut info: Value, mut parts: Vec<Value>| {
            let message = format!("msg_{:011x}{number}{}", call.start_ms, call.id);
            for (position, part) in parts.iter_mut().enumerate() {
                part["id"] = json!(format!("prt_{position:012x}{message}"));
                part["messageID"] = json!(message);
                part["sessionID"] = json!(id);
            }
            info["id"] = json!(message);
            info["sessionID"] = json!(id);
            session["messages"].as_array_mut().unwrap().push(json!({"info": info, "parts": parts}));
        };
        if let Some(prompt) = &call.prompt {
            add(
                0,
                json!({"role": "user", "time": {"created": call.start_ms}}),
                vec![json!({"type": "text", "text": prompt})],
            );
        }
        let mut parts = vec![json!({"type": "text", "text": call.reply, "time": {"end": call.end_ms}})];
        parts.extend(call.tool.iter().map(|tool| {
            json!({"type": "tool", "callID": tool.id, "tool": tool_name(tool, ["bash", "grep", "task"]), "state": {
                "status": "completed", "input": tool.input, "output": tool.output,
                "metadata": {"sessionId": tool.child.as_ref().map(|child| format!("ses_{child}"))},
                "time": {"start": call.end_ms, "end": tool.end_ms},
            }})
        }));
        let [input, read, write, output] = call.tokens;
        let completed = call.tool.as_ref().map_or(call.end_ms, |tool| tool.end_ms);
        let info = json!({
            "role": "assistant", "modelID": "claude-sonnet-4-5", "time": {"created": call.start_ms, "completed": completed},
            "tokens": {"input": input, "output": output, "cache": {"read": read, "write": write}},
        });
        add(1, info, parts);
    }
    sessions
}

pub fn exports(script: &Script) -> Vec<(String, String)> {
    let export = |(id, session): (String, Value)| {
        let mut text = String::new();
        push_line(&mut text, &session);
        (format!("exports/{id}.json"), text)
    };
    sessions(script).into_iter().map(export).collect()
}

/// The connection stays open, as a running client's does, until it is dropped.
pub fn database(scripts: &[Script], path: &Path) -> rusqlite::Result<Connection> {
    let database = Connection::open(path)?;
    database.execute_batch(
        "PRAGMA journal_mode = wal;
        CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, parent_id, directory, time_created);
        CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, data);
        CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, data);
        BEGIN",
    )?;
    for (id, session) in scripts.iter().flat_map(sessions) {
        let info = &session["info"];
        let row = params![id, info["parentID"].as_str(), info["directory"].as_str(), info["time"]["created"].as_i64()];
        database.execute("INSERT INTO session VALUES (?, ?, ?, ?)", row)?;
        for message in session["messages"].as_array().unwrap() {
            let message_id = message["info"]["id"].as_str();
            database.execute(
                "INSERT INTO message VALUES (?, ?, ?)",
                params![message_id, id, message["info"].to_string()],
            )?;
            for part in message["parts"].as_array().unwrap() {
                let row = params![part["id"].as_str(), message_id, id, part.to_string()];
                database.execute("INSERT INTO part VALUES (?, ?, ?, ?)", row)?;
            }
        }
    }
    database.execute_batch("COMMIT")?;
    Ok(database)
}
