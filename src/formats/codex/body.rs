//! Reads the content of a line as a [`Piece`].

use super::headers::agent_path;
use super::line::{Line, LineType, images, is_injected, text_of};
use super::piece::Piece;
use super::polls::Poll;
use super::{EventNo, outcomes, script_text};
use crate::formats::activity::{Answer, Said, ToolCall, additions, host_of_url};
use crate::formats::agents::codex::{ENCRYPTED, POLLING_TOOL, TOOLS, as_typed, fallback_argument, reports};
use crate::formats::shared::strings::join_texts;
use crate::input::{Json, fields, with_json};
use crate::session::{
    Action, Addition, AdditionKind, Change, Edit, Intake, Name, Role, Span, Text, Time, Tool, ToolResult,
};

pub fn piece(line: Line<'_>, intake: Intake) -> Option<Piece> {
    let payload = line.payload;
    match line.kind {
        LineType::ResponseItem => response_item(payload, intake),
        LineType::EventMsg => event_msg(payload, intake),
        LineType::Compacted => Some(Piece::Compaction { summary: message_text(payload.get("message").text(), intake) }),
        LineType::SessionMeta => Some(header(payload, intake)),
        LineType::AgentMessage => Some(agent_message(payload, intake)),
        LineType::TurnContext
        | LineType::UsageRecord
        | LineType::Title
        | LineType::Bookkeeping
        | LineType::Unknown(_) => None,
    }
}

/// `None` if there is nothing to show, or the conversation is not wanted.
fn said(role: Role, text: &str, attachments: u32, intake: Intake) -> Option<Said> {
    Said::new(role, if is_encrypted(text) { ENCRYPTED } else { text }, attachments, intake)
}

fn prompt(text: &str, attachments: u32, intake: Intake) -> Option<Said> {
    Some(said(Role::User, text, attachments, intake)?.typed_as(&as_typed(text), intake))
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

fn header(meta: Json<'_>, intake: Intake) -> Piece {
    let mut additions = Vec::new();
    if intake.wants_bodies() {
        let system = meta.get("base_instructions").get("text").nonempty();
        additions.extend(system.map(|text| additions::named(AdditionKind::Definition, Addition::SYSTEM, text, intake)));
        if meta.get("history_base").or(meta.get("forked_from_id")).is_some() {
            additions.push(Addition::new(AdditionKind::Gap, None, 0));
        }
    }
    Piece::Header { agent_path: agent_path(meta).map(Name::from), additions }
}

fn response_item(item: Json<'_>, intake: Intake) -> Option<Piece> {
    fields!(item; kind = "type", role = "role", content = "content", summary = "summary");
    match kind.text() {
        "message" if role.text() == "user" => Some(user_message(content, intake)),
        "message" if intake.wants_bodies() => {
            let role = Role::named(role.text());
            let is_injected = role != Role::Assistant;
            let said = said(role, &text_of(content), 0, intake).map(|said| said.injected(is_injected));
            Some(Piece::Message { said, finished_agents: Vec::new() })
        }
        "reasoning" if intake.wants_bodies() => {
            let thoughts = join_texts([text_of(summary), text_of(content)].into_iter());
            Some(Piece::Message { said: said(Role::Reasoning, &thoughts, 0, intake), finished_agents: Vec::new() })
        }
        "agent_message" => Some(agent_message(item, intake)),
        "additional_tools" if intake.wants_bodies() => {
            Some(Piece::ToolDefinitions(additions::of_definitions(item.get("tools"), intake)))
        }
        kind if kind.ends_with("_call") => Some(tool_call(kind, item, intake)),
        kind if kind.ends_with("_output") => Some(tool_output(item, intake)),
        _ => None,
    }
}

fn user_message(content: Json<'_>, intake: Intake) -> Piece {
    let text = text_of(content);
    let said = if is_injected(content) {
        said(Role::User, &text, images(content), intake).map(|said| said.injected(true))
    } else {
        prompt(&text, images(content), intake)
    };
    Piece::Message {
        said,
        finished_agents: reports::notified(&text).into_iter().map(|reported| reported.from).collect(),
    }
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
    Piece::Message { said: said(Role::Agent, shown, 0, intake), finished_agents }
}

/// Functions have `arguments`, tools that take free text have `input`, and built-in tools have an `action` and no name.
fn tool_call(kind: &str, item: Json<'_>, intake: Intake) -> Piece {
    fields!(item; call_id = "call_id", id = "id", name = "name", arguments = "arguments", input = "input", action = "action");
    let name = name.nonempty().unwrap_or(kind.trim_end_matches("_call"));
    let arguments = arguments.or(input).or(action);
    let mut call = ToolCall::new(call_id.or(id).text(), name, TOOLS.spec(name), arguments, intake);
    if call.argument.is_none() {
        call.argument = match input.nonempty() {
            Some(free_text) => Some(intake.whole(free_text)),
            None => with_json(arguments.text(), |parsed| argument_of(parsed.or(arguments), intake)),
        };
    }
    if matches!(action.get("type").text(), "open_page" | "find_in_page") {
        call.host = host_of_url(action.get("url").text());
    }
    let written_steps =
        if call.action == Action::Script { script_text::calls(input.text(), intake) } else { Vec::new() };
    let poll = match &written_steps[..] {
        [only] if &*only.name == POLLING_TOOL => script_text::poll(input.text()),
        _ if name == POLLING_TOOL => with_json(arguments.text(), |parsed| poll(parsed.or(arguments))),
        _ => None,
    };
    let runs_on_server = matches!(kind, "web_search_call" | "image_generation_call");
    Piece::ToolCall { call, runs_on_server, written_steps, poll }
}

fn poll(arguments: Json<'_>) -> Option<Poll> {
    fields!(arguments; process = "session_id", chars = "chars");
    let process = process.int().or_else(|| process.text().parse().ok())?;
    Some(Poll { process, has_input: !chars.text().is_empty() })
}

fn argument_of(arguments: Json<'_>, intake: Intake) -> Option<Text> {
    fallback_argument(arguments).map(|argument| intake.whole(&argument))
}

/// A search for tools answers with `tools`, and every other tool with `output`.
fn tool_output(item: Json<'_>, intake: Intake) -> Piece {
    fields!(item; call_id = "call_id", output = "output", tools = "tools");
    let output = output.or(tools);
    let text = if output.is_object() || tools.is_some() { output.to_text() } else { text_of(output) };
    with_json(&text, |parsed| {
        let mut answer = Answer::new(call_id.str(), &text, outcomes::of_output(&text, parsed), intake);
        answer.attachments = images(output);
        answer.run_ms = outcomes::run_ms(&text, parsed);
        if intake.wants_bodies() {
            answer.plain = outcomes::unwrapped(&text).map(|plain| intake.whole(&plain));
        }
        let finished_agents = finished_agents(parsed.get("status"));
        Piece::Answer { answer, finished_agents, processes: outcomes::processes(&text) }
    })
}

/// A tool that waits for subagents answers with the status of each.
fn finished_agents(statuses: Json<'_>) -> Vec<Name> {
    statuses.entries().filter(|(_, status)| reports::has_ended(*status)).map(|(agent, _)| agent.into()).collect()
}

fn event_msg(payload: Json<'_>, intake: Intake) -> Option<Piece> {
    let error = |error: Json<'_>| error.get("message").or(error).nonempty().map(|message| intake.whole(message));
    match payload.get("type").text() {
        "user_message" => {
            let images = payload.get("images").len() + payload.get("local_images").len();
            prompt(payload.get("message").text(), images as u32, intake).map(Piece::Prompt)
        }
        "thread_goal_updated" => prompt(payload.get("goal").get("objective").text(), 0, intake).map(Piece::Prompt),
        "item_completed" => completed_item(payload, intake),
        "task_complete" | "turn_complete" => Some(Piece::TaskComplete { error: error(payload.get("error")) }),
        "error" => error(payload).map(Piece::Error),
        kind if kind.ends_with("_end") || kind == "dynamic_tool_call_response" => {
            let id = payload.get("call_id").nonempty()?.into();
            let (outcome, output) = (outcomes::of_end(payload), whole_output(payload, intake));
            Some(Piece::ToolEnd { id, outcome, output, step: None, finished_agents: Vec::new() })
        }
        _ => None,
    }
}

fn completed_item(payload: Json<'_>, intake: Intake) -> Option<Piece> {
    fields!(payload; item = "item", started = "started_at_ms", completed = "completed_at_ms");
    if item.get("type").text() == "UserMessage" {
        let content = item.get("content");
        return prompt(&text_of(content), images(content), intake).map(Piece::Prompt);
    }
    let name = tool_name(item)?;
    let id: Name = item.get("id").nonempty()?.into();
    let outcome = outcomes::of_end(item);
    let edits = file_changes(item.get("changes"), intake);
    let step = Tool {
        id: id.clone(),
        action: TOOLS.spec(&name).action,
        argument: edits.first().map(|edit| edit.path.clone()).or_else(|| argument_of(item, intake)),
        folder: item.get("cwd").nonempty().map(|folder| folder.strip_prefix("file://").unwrap_or(folder).into()),
        name: name.into(),
        edits,
        span: Span::new(started.int().map(Time::from_millis), completed.int().map(Time::from_millis)),
        outcome,
        result: Some(ToolResult {
            event: EventNo::FIRST,
            bytes: item.get("aggregated_output").or(item.get("result")).text_bytes(),
        }),
        ..Tool::default()
    };
    let finished_agents = finished_agents(item.get("agents_states"));
    Some(Piece::ToolEnd {
        id,
        outcome,
        output: whole_output(item, intake),
        step: Some(Box::new(step)),
        finished_agents,
    })
}

fn whole_output(end: Json<'_>, intake: Intake) -> Option<Text> {
    intake.wants_bodies().then(|| end.get("aggregated_output").nonempty()).flatten().map(|output| intake.whole(output))
}

/// The tool whose end an item tells of, by the name that the model calls it.
fn tool_name(item: Json<'_>) -> Option<String> {
    fields!(item; kind = "type", server = "server", tool = "tool", extension = "kind");
    Some(match kind.text() {
        "CommandExecution" => "exec_command".to_owned(),
        "FileChange" => "apply_patch".to_owned(),
        "McpToolCall" => format!("mcp__{}__{}", server.text(), tool.text()),
        "CollabAgentToolCall" if tool.text() == "wait" => "wait_agent".to_owned(),
        "CollabAgentToolCall" => tool.nonempty()?.to_owned(),
        "Extension" => extension.nonempty().unwrap_or("extension").replace('.', "_"),
        _ => return None,
    })
}

/// An update has its diff, and a file that was added or deleted has its content.
fn file_changes(changes: Json<'_>, intake: Intake) -> Vec<Edit> {
    let edit = |(path, change): (&str, Json<'_>)| {
        fields!(change; kind = "type", diff = "unified_diff", content = "content", moved_to = "move_path");
        let content = content.str().and_then(|content| intake.body(content));
        let change = match kind.text() {
            "add" => content.map(|after| Change::Replacement { before: Text::default(), after }),
            "delete" => content.map(|before| Change::Replacement { before, after: Text::default() }),
            _ => diff.str().and_then(|diff| intake.body(diff)).map(Change::Patch),
        };
        let left = moved_to.nonempty().map(|_| Edit::new(intake.whole(path), None));
        left.into_iter().chain([Edit::new(intake.whole(moved_to.nonempty().unwrap_or(path)), change)])
    };
    changes.entries().flat_map(edit).collect()
}
