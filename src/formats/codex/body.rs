//! The content of a line, for the commands that load a session.

use std::borrow::Cow;

use crate::formats::activity::{ToolCall, Answer, host_of_url};
use crate::formats::shared::strings::{join_texts};
use crate::session::{Intake};
use crate::formats::agents::codex::{ENCRYPTED};
use crate::formats::remarks::{Remarks};
use crate::input::{Json, fields, with_json};
use crate::session::text::{headline, prefix};
use crate::session::{Counters, Glance, Name, Span, Time};

/// How the text starts that the program sends in the user's name.
const INJECTED_OPENINGS: [&str; 11] = [
    "# AGENTS.md",
    "<environment_context>",
    "<user_instructions>",
    "<INSTRUCTIONS>",
    "<skill>",
    "<turn_aborted>",
    "<subagent_notification>",
    "<user_shell_command>",
    "<recommended_plugins>",
    "<goal_context>",
    "<codex_internal_context",
];

pub enum Piece {
    /// `reports` names the agents whose results it carries, by thread id or agent path.
    Message {
        role: Name,
        text: Option<Name>,
        injected: bool,
        reports: Vec<Name>,
    },
    /// The event that repeats a user's message, or stands in for it.
    Prompt(Name),
    ToolCall {
        call: ToolCall,
        runs_on_server: bool,
    },
    ToolResult {
        result: Answer,
        reports: Vec<Name>,
    },
    /// What the client saw of a tool, or of one step of a script.
    Outcome {
        id: Name,
        error: Option<bool>,
        step: Option<Step>,
    },
    Compaction(Option<Name>),
    TaskComplete,
    /// The name by which other agents address this one.
    AgentPath(Name),
}

pub struct Step {
    pub name: Name,
    pub preview: Option<String>,
    pub span: Span,
}

/// The text of content that is a string or a list of parts.
pub fn text_of(content: Json<'_>) -> Cow<'_, str> {
    content
        .str()
        .map_or_else(|| Cow::Owned(join_texts(content.items().map(|part| part.get("text").text()))), Cow::Borrowed)
}

pub fn is_injected(content: Json<'_>) -> bool {
    let text = content.str().or_else(|| content.items().find_map(|part| part.get("text").str())).unwrap_or_default();
    INJECTED_OPENINGS.iter().any(|opening| text.trim_start().starts_with(opening))
}

fn kept_text(text: &str, intake: Intake) -> Option<Name> {
    let readable = if text.starts_with("gAAAAA") { ENCRYPTED } else { text };
    (intake.wants_bodies() && !text.trim().is_empty()).then(|| readable.into())
}

pub fn piece(record: &str, payload: Json<'_>, intake: Intake) -> Option<Piece> {
    match record {
        "response_item" => response_item(payload, intake),
        "event_msg" => event(payload, intake),
        "compacted" => Some(Piece::Compaction(kept_text(payload.get("message").text(), intake))),
        "session_meta" => {
            let spawn = payload.get("source").get("subagent").get("thread_spawn");
            payload.get("agent_path").or(spawn.get("agent_path")).nonempty().map(|path| Piece::AgentPath(path.into()))
        }
        _ => None,
    }
}

fn response_item(item: Json<'_>, intake: Intake) -> Option<Piece> {
    fields!(item; kind = "type", role = "role", content = "content", summary = "summary");
    let message = |role: &str, text: &str, injected, reports| Piece::Message {
        role: role.into(),
        text: kept_text(text, intake),
        injected,
        reports,
    };
    Some(match kind.text() {
        "message" if role.text() == "user" => {
            let text = text_of(content);
            let notice = text
                .trim()
                .strip_prefix("<subagent_notification>")
                .and_then(|rest| rest.split("</subagent_notification>").next());
            let sender = with_json(notice.unwrap_or_default(), |notice| {
                notice.get("agent_id").or(notice.get("agent_path")).nonempty().map(Name::from)
            });
            message("user", &text, is_injected(content), sender.into_iter().collect())
        }
        _ if !intake.wants_bodies() && matches!(kind.text(), "message" | "reasoning") => return None,
        "message" => message(role.text(), &text_of(content), role.text() != "assistant", Vec::new()),
        "reasoning" => {
            message("reasoning", &join_texts([text_of(summary), text_of(content)].into_iter()), false, Vec::new())
        }
        "agent_message" => {
            let text = text_of(content);
            let author = item.get("author").nonempty().filter(|_| text.starts_with("Message Type: FINAL_ANSWER"));
            let encrypted = text
                .split_once("Payload:")
                .map(|(_, body)| body.trim_start())
                .filter(|body| body.starts_with("gAAAAA"));
            message("agent", encrypted.unwrap_or(&text), false, author.map(Name::from).into_iter().collect())
        }
        kind if kind.ends_with("_call") => tool_call(kind, item, intake),
        kind if kind.ends_with("_output") => tool_output(item, intake),
        _ => return None,
    })
}

fn tool_call(kind: &str, item: Json<'_>, intake: Intake) -> Piece {
    fields!(item; call = "call_id", id = "id", name = "name", arguments = "arguments", input = "input", action = "action");
    let name = name.nonempty().unwrap_or(kind.trim_end_matches("_call"));
    let arguments = arguments.or(input).or(action);
    let mut tool = ToolCall::new(call.or(id).text(), name, arguments, intake);
    tool.preview = tool.preview.or_else(|| match arguments.str() {
        Some(text) if input.is_some() => headline(text.trim_start().trim_start_matches("*** Begin Patch")),
        Some(text) => with_json(text, other_preview),
        None => other_preview(arguments),
    });
    if matches!(action.get("type").text(), "open_page" | "find_in_page") {
        tool.host = host_of_url(action.get("url").text());
    }
    Piece::ToolCall { call: tool, runs_on_server: matches!(kind, "web_search_call" | "image_generation_call") }
}

/// A command given as a list of words, or the message to a subagent.
fn other_preview(arguments: Json<'_>) -> Option<String> {
    let command = arguments.get("command").or(arguments.get("cmd"));
    let words: Vec<_> = command.items().map(Json::text).collect();
    match words[..] {
        [_shell, "-lc" | "-c", script] => headline(script),
        [] => headline(command.or(arguments.get("message")).text()),
        _ => headline(&words.join(" ")),
    }
}

fn tool_output(item: Json<'_>, intake: Intake) -> Piece {
    let output = item.get("output").or(item.get("tools"));
    let text = if output.is_object() || item.get("tools").is_some() { output.to_text() } else { text_of(output) };
    let (exit_code, reports) = with_json(&text, |output| {
        let is_done = |status: &Json<'_>| status.get("completed").exists() || status.get("errored").exists();
        let done = output.get("status").entries().filter(|(_, status)| is_done(status));
        (output.get("metadata").get("exit_code").int(), done.map(|(agent, _)| agent.into()).collect())
    });
    let error = exit_code.map(|code| code != 0).or_else(|| stated_failure(&text));
    Piece::ToolResult { result: Answer::new(item.get("call_id").str(), &text, error, intake), reports }
}

/// What the lines before a command's own output say of how it ended.
fn stated_failure(output: &str) -> Option<bool> {
    prefix(output, 400).lines().take_while(|line| *line != "Output:").find_map(|line| {
        let code = line.strip_prefix("Exit code: ").or_else(|| line.strip_prefix("Process exited with code "));
        let script = [("Script completed", false), ("Script failed", true)]
            .into_iter()
            .find(|(start, _)| line.starts_with(start));
        code.map(|code| code.trim() != "0").or(script.map(|(_, failed)| failed))
    })
}

fn event(payload: Json<'_>, intake: Intake) -> Option<Piece> {
    let item = payload.get("item");
    let outcome = |about: Json<'_>, id: Json<'_>, step| {
        let by_status = about.get("status").str().and_then(|status| match status {
            "completed" => Some(false),
            "failed" | "declined" => Some(true),
            _ => None,
        });
        let by_result = about.get("result").entries().find_map(|(key, result)| match key {
            "Ok" => Some(result.get("isError").is_true()),
            _ => (key == "Err").then_some(true),
        });
        let by_flag = about.get("success").bool().map(|success| !success);
        let error = about.get("exit_code").int().map(|code| code != 0).or(by_status).or(by_flag).or(by_result);
        Some(Piece::Outcome { id: id.nonempty()?.into(), error, step })
    };
    match (payload.get("type").text(), item.get("type").text()) {
        ("user_message", _) => kept_text(payload.get("message").text(), intake).map(Piece::Prompt),
        ("item_completed", "UserMessage") => kept_text(&text_of(item.get("content")), intake).map(Piece::Prompt),
        ("task_complete" | "turn_complete", _) => Some(Piece::TaskComplete),
        ("item_completed", name @ ("CommandExecution" | "FileChange" | "McpToolCall" | "Extension")) => {
            let time = |key| payload.get(key).int().map(Time::from_millis);
            let span = Span::new(time("started_at_ms"), time("completed_at_ms"));
            outcome(item, item.get("id"), Some(Step { name: name.into(), preview: other_preview(item), span }))
        }
        (kind, _) if kind.ends_with("_end") => outcome(payload, payload.get("call_id"), None),
        _ => None,
    }
}

pub fn glance(line: Json<'_>) -> Glance {
    let payload = line.get("payload").or(line);
    let kinds = [
        line.get("type").or(line.get("record_type")),
        line.get("payload").get("type"),
        payload.get("item").get("type"),
    ];
    let texts = ["message", "content", "summary", "arguments", "input", "output", "text"].map(|key| payload.get(key));
    let texts = texts.into_iter().chain([payload.get("item").get("content")]);
    let text = texts.map(text_of).find(|text| !text.is_empty()).unwrap_or_default();
    let usage = payload.get("usage").or(payload.get("info").get("last_token_usage"));
    let images = payload.get("content").items().filter(|part| part.get("type").text() == "input_image");
    Glance {
        at: Remarks::default().time(line.get("timestamp")),
        kind: kinds.iter().filter_map(|kind| kind.str()).collect::<Vec<_>>().join("/"),
        model: payload.get("model").or(payload.get("thread_settings").get("model")).str().map(str::to_owned),
        attachments: images.count() as u64,
        counters: Counters {
            input: usage.get("input_tokens").int(),
            cache_read: usage.get("cached_input_tokens").int(),
            cache_write: usage.get("cache_write_input_tokens").int(),
            output: usage.get("output_tokens").int(),
            reasoning: usage.get("reasoning_output_tokens").int(),
            total: usage.get("total_tokens").int(),
        },
        ..glance_at(&text)
    }
}
