//! Reads the content of a line as a [`Piece`].

use super::headers::agent_path;
use super::line::{Line, LineType, is_injected, text_of};
use super::outcomes;
use super::piece::{Piece, Step};
use crate::formats::activity::{Answer, ToolCall, host_of_url};
use crate::formats::agents::codex::{ENCRYPTED, TOOLS, fallback_target};
use crate::formats::shared::strings::join_texts;
use crate::input::{Json, fields, with_json};
use crate::session::{Action, Intake, Name, Role, Span, Text, Time};

pub fn piece(line: Line<'_>, intake: Intake) -> Option<Piece> {
    let payload = line.payload;
    match line.kind {
        LineType::ResponseItem => response_item(payload, intake),
        LineType::EventMsg => event_msg(payload, intake),
        LineType::Compacted => Some(Piece::Compaction { summary: message_text(payload.get("message").text(), intake) }),
        LineType::SessionMeta => agent_path(payload).map(|path| Piece::AgentPath(path.into())),
        LineType::TurnContext | LineType::UsageRecord | LineType::Title | LineType::State | LineType::Unknown(_) => {
            None
        }
    }
}

/// `None` if the text is blank, or the conversation is not wanted.
fn message_text(text: &str, intake: Intake) -> Option<Text> {
    if !intake.wants_bodies() || text.trim().is_empty() {
        return None;
    }
    Some(if is_encrypted(text) { Text::stand_in(ENCRYPTED) } else { intake.whole(text) })
}

/// Every Fernet token starts like this.
fn is_encrypted(text: &str) -> bool {
    text.starts_with("gAAAAA")
}

fn response_item(item: Json<'_>, intake: Intake) -> Option<Piece> {
    fields!(item; kind = "type", role = "role", content = "content", summary = "summary");
    match kind.text() {
        "message" if role.text() == "user" => Some(user_message(content, intake)),
        "message" if intake.wants_bodies() => {
            let role = Role::named(role.text());
            let is_injected = role != Role::Assistant;
            let text = message_text(&text_of(content), intake);
            Some(Piece::Message { role, text, is_injected, finished_agents: Vec::new() })
        }
        "reasoning" if intake.wants_bodies() => {
            let thoughts = join_texts([text_of(summary), text_of(content)].into_iter());
            let text = message_text(&thoughts, intake);
            Some(Piece::Message { role: Role::Reasoning, text, is_injected: false, finished_agents: Vec::new() })
        }
        "agent_message" => Some(agent_message(item, intake)),
        kind if kind.ends_with("_call") => Some(tool_call(kind, item, intake)),
        kind if kind.ends_with("_output") => Some(tool_output(item, intake)),
        _ => None,
    }
}

fn user_message(content: Json<'_>, intake: Intake) -> Piece {
    let text = text_of(content);
    Piece::Message {
        role: Role::User,
        text: message_text(&text, intake),
        is_injected: is_injected(content),
        finished_agents: notifying_agent(&text).into_iter().collect(),
    }
}

/// The subagent whose end a `<subagent_notification>` announces.
fn notifying_agent(text: &str) -> Option<Name> {
    let rest = text.trim().strip_prefix("<subagent_notification>")?;
    let notification = rest.split("</subagent_notification>").next()?;
    with_json(notification, |parsed| parsed.get("agent_id").or(parsed.get("agent_path")).nonempty().map(Name::from))
}

/// A message from one agent to another: some lines of heading, then `Payload:` and what it says.
fn agent_message(item: Json<'_>, intake: Intake) -> Piece {
    let text = text_of(item.get("content"));
    let mut finished_agents = Vec::new();
    if text.starts_with("Message Type: FINAL_ANSWER") {
        finished_agents.extend(item.get("author").nonempty().map(Name::from));
    }
    let payload = text.split_once("Payload:").map_or("", |(_, payload)| payload.trim_start());
    let shown = if is_encrypted(payload) { payload } else { &text };
    Piece::Message { role: Role::Agent, text: message_text(shown, intake), is_injected: false, finished_agents }
}

/// Functions have `arguments`, tools that take free text have `input`, and built-in tools have an `action` and no name.
fn tool_call(kind: &str, item: Json<'_>, intake: Intake) -> Piece {
    fields!(item; call_id = "call_id", id = "id", name = "name", arguments = "arguments", input = "input", action = "action");
    let name = name.nonempty().unwrap_or(kind.trim_end_matches("_call"));
    let arguments = arguments.or(input).or(action);
    let mut call = ToolCall::new(call_id.or(id).text(), name, TOOLS.spec(name), arguments, intake);
    if call.target.is_none() {
        call.target = match input.nonempty() {
            Some(free_text) => Some(intake.whole(free_text)),
            None => with_json(arguments.text(), |parsed| target_of(parsed.or(arguments), intake)),
        };
    }
    if matches!(action.get("type").text(), "open_page" | "find_in_page") {
        call.host = host_of_url(action.get("url").text());
    }
    Piece::ToolCall { call, runs_on_server: matches!(kind, "web_search_call" | "image_generation_call") }
}

fn target_of(arguments: Json<'_>, intake: Intake) -> Option<Text> {
    fallback_target(arguments).map(|target| intake.whole(&target))
}

/// A search for tools answers with `tools`, and every other tool with `output`.
fn tool_output(item: Json<'_>, intake: Intake) -> Piece {
    fields!(item; call_id = "call_id", output = "output", tools = "tools");
    let output = output.or(tools);
    let text = if output.is_object() || tools.is_some() { output.to_text() } else { text_of(output) };
    with_json(&text, |parsed| Piece::Answer {
        answer: Answer::new(call_id.str(), &text, outcomes::of_output(&text, parsed), intake),
        finished_agents: finished_agents(parsed),
    })
}

/// A tool that waits for subagents answers with the status of each.
fn finished_agents(output: Json<'_>) -> Vec<Name> {
    let statuses = output.get("status").entries();
    let finished = statuses.filter(|(_, status)| status.get("completed").exists() || status.get("errored").exists());
    finished.map(|(agent, _)| agent.into()).collect()
}

fn event_msg(payload: Json<'_>, intake: Intake) -> Option<Piece> {
    match payload.get("type").text() {
        "user_message" => message_text(payload.get("message").text(), intake).map(Piece::Prompt),
        "item_completed" => completed_item(payload, intake),
        "task_complete" | "turn_complete" => Some(Piece::TaskComplete),
        kind if kind.ends_with("_end") => {
            let id = payload.get("call_id").nonempty()?.into();
            Some(Piece::ToolEnd { id, outcome: outcomes::of_end(payload), step: None })
        }
        _ => None,
    }
}

fn completed_item(payload: Json<'_>, intake: Intake) -> Option<Piece> {
    fields!(payload; item = "item", started = "started_at_ms", completed = "completed_at_ms");
    let name = item.get("type").text();
    let action = match name {
        "UserMessage" => return message_text(&text_of(item.get("content")), intake).map(Piece::Prompt),
        "CommandExecution" => Action::Run,
        "FileChange" => Action::Edit,
        "McpToolCall" | "Extension" => Action::Other,
        _ => return None,
    };
    let id = item.get("id").nonempty()?.into();
    let span = Span::new(started.int().map(Time::from_millis), completed.int().map(Time::from_millis));
    let step = Step { name: name.into(), action, target: target_of(item, intake), span };
    Some(Piece::ToolEnd { id, outcome: outcomes::of_end(item), step: Some(step) })
}
