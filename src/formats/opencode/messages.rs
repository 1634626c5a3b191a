//! What OpenCode's messages hold. Version 1 keeps a message's parts as records of their own, and version 2 inside it.

use super::usage::{Reasoning, response};
use crate::formats::activity::http_status;
use crate::formats::simple::{Child, Contents, Ending, Response, Speaker};
use crate::input::{Json, fields};
use crate::session::{Outcome, Purpose, Role, Time};

const BOOKKEEPING_PARTS: [&str; 7] = ["step-start", "patch", "snapshot", "compaction", "agent", "retry", "subtask"];
const BOOKKEEPING_MESSAGES: [&str; 4] = ["idle", "model-switched", "agent-switched", "location-switched"];

/// Reads a message of version 1, and returns whether it has usage.
pub fn read_version_1(message: Json<'_>, created: Option<Time>, contents: &mut Contents<'_>) -> bool {
    fields!(message; role = "role", summary = "summary", provider = "providerID", error = "error", time = "time");
    contents.kind(&["message", role.text()]);
    if role.text() != "assistant" {
        contents.speaker(Speaker::User);
        return false;
    }
    let usually = if provider.text().starts_with("google") { Reasoning::BesideOutput } else { Reasoning::InsideOutput };
    let mut call = timed_call(message, created, time.get("completed"), usually, contents);
    if summary.is_true() {
        call.purpose = Purpose::Compaction;
        if !error.is_some() {
            contents.compaction(Json::default(), None);
        }
    }
    contents.speaker(if summary.is_true() { Speaker::Summariser } else { Speaker::Assistant });
    add_call(call, error, contents)
}

pub fn read_part(part: Json<'_>, id: u64, may_be_prompt: bool, contents: &mut Contents<'_>) {
    fields!(part; kind = "type", text = "text", time = "time", synthetic = "synthetic", ignored = "ignored");
    contents.kind(&["part", kind.text()]);
    // The parts of a prompt can have a time of zero.
    let answered =
        time.get("end").int().filter(|ms| *ms > 0).and_then(|_| contents.remarks.time_in_millis(time.get("end")));
    contents.answering(answered);
    match kind.text() {
        "text" if !may_be_prompt && !contents.wants_text() => contents.message(Role::Assistant, text),
        "text" => contents.words(unquoted(text.text()), 0, synthetic.is_true() || ignored.is_true()),
        "file" => contents.words("", 1, false),
        "reasoning" => contents.message(Role::Reasoning, text),
        "tool" => {
            let time = part.get("state").get("time");
            let start = contents.remarks.time_in_millis(time.get("start"));
            contents.answering(start);
            read_tool(part, start, time.get("end"), contents);
        }
        "step-finish" => {
            let call = response(part, id, Reasoning::InsideOutput, contents);
            contents.step(call);
        }
        kind if BOOKKEEPING_PARTS.contains(&kind) => {}
        kind => contents.remarks.unknown(&format!("part/{kind}")),
    }
}

/// Reads a message of version 2, and returns whether it has usage.
pub fn read_version_2(kind: &str, message: Json<'_>, created: Option<Time>, contents: &mut Contents<'_>) -> bool {
    fields!(message; text = "text", time = "time", error = "error", content = "content", status = "status");
    contents.kind(&["message", kind]);
    // A message is completed only when its tools are.
    let end = time.get("streamed").or(time.get("completed"));
    match kind {
        "user" => contents.typed(unquoted(text.text()), message.get("files").len() as u32),
        "assistant" => {
            content.items().for_each(|item| read_content(item, contents));
            let call = timed_call(message, created, end, Reasoning::BesideOutput, contents);
            return add_call(call, error, contents);
        }
        "compaction" => {
            if status.text() == "completed" {
                contents.compaction(message.get("summary"), None);
            }
            let call = timed_call(message, created, end, Reasoning::BesideOutput, contents);
            return add_call(Response { purpose: Purpose::Compaction, ..call }, error, contents);
        }
        "system" => contents.injected(Role::System, text),
        "synthetic" => contents.injected(Role::User, text),
        "skill" => {
            contents.skill(message.get("name").or(message.get("skill")).text());
            contents.injected(Role::User, text);
        }
        "idle" if message.get("outcome").text() == "interrupted" => contents.interrupt(),
        "shell" => contents.composed(Role::User, true, || {
            format!("!{}\n{}", message.get("command").text(), message.get("output").text())
        }),
        kind if BOOKKEEPING_MESSAGES.contains(&kind) => {}
        kind => contents.remarks.unknown(&format!("message/{kind}")),
    }
    false
}

fn read_content(item: Json<'_>, contents: &mut Contents<'_>) {
    match item.get("type").text() {
        "text" => contents.message(Role::Assistant, item),
        "reasoning" => contents.message(Role::Reasoning, item),
        "tool" => {
            let time = item.get("time");
            let start = contents.remarks.time_in_millis(time.get("ran").or(time.get("created")));
            read_tool(item, start, time.get("completed"), contents);
        }
        _ => {}
    }
}

fn timed_call(
    message: Json<'_>,
    start: Option<Time>,
    end: Json<'_>,
    usually: Reasoning,
    contents: &mut Contents<'_>,
) -> Response {
    let seed = start.map_or_else(|| message.fingerprint(0), |start| start.millis().unsigned_abs());
    Response { start, end: contents.remarks.time_in_millis(end), ..response(message, seed, usually, contents) }
}

/// Adds a call, and returns whether it has usage. A response that the user broke off has an error too, but did not
/// fail.
fn add_call(mut call: Response, error: Json<'_>, contents: &mut Contents<'_>) -> bool {
    let name = error.get("name").or(error.get("type")).text();
    call.has_failed = error.is_some() && !name.to_ascii_lowercase().contains("abort");
    if call.has_failed {
        let details = error.get("data").or(error);
        let status = http_status(details.get("statusCode").or(details.get("status")));
        contents.failure(call.start, call.end, status, details.get("message").nonempty().unwrap_or(name));
    } else if error.is_some() {
        contents.interrupt();
    }
    let has_usage = call.usage.is_some();
    contents.call(call);
    has_usage
}

/// `opencode run` stores its prompt inside quotes.
fn unquoted(text: &str) -> &str {
    let inner = text.trim_end().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|inner| !inner.replace("\\\"", "").contains('"')).unwrap_or(text)
}

fn read_tool(tool: Json<'_>, start: Option<Time>, end: Json<'_>, contents: &mut Contents<'_>) {
    fields!(tool.get("state"); status = "status", input = "input", output = "output", content = "content",
        error = "error", metadata = "metadata");
    let id = tool.get("callID").or(tool.get("id")).text();
    let name = tool.get("tool").or(tool.get("name")).text();
    contents.tool_call(id, name, input, start);
    if let Some(child) = metadata.get("sessionId").or(metadata.get("sessionID")).nonempty()
        && matches!(name, "task" | "subagent")
    {
        let label = contents.label(input.get("description"));
        contents.child(Child { id: child.into(), spawn_tool: Some(id.into()), label, kind: None });
    }
    let outcome = match status.text() {
        "completed" => Outcome::of_failure(Some(completed_in_failure(name, metadata))),
        "error" if is_denial(error) => Outcome::Denied,
        "error" => Outcome::Failed,
        _ => return,
    };
    let ending = contents.remarks.time_in_millis(end).map_or(Ending::WithRecord, Ending::At);
    contents.tool_result(id, error.get("message").or(error).or(output).or(content), outcome, ending);
    let first_file = metadata.get("files").items().next().unwrap_or_default();
    contents.recorded_diff(metadata.get("diff").or(first_file.get("patch")));
}

/// A command that fails or is killed is still completed. So is a call that named no tool or had unreadable arguments.
fn completed_in_failure(name: &str, metadata: Json<'_>) -> bool {
    fields!(metadata; exit = "exit", timeout = "timeout", signal = "signal", killed = "killed", status = "status");
    let has_null_exit = exit.exists() && !exit.is_some() && status.text() != "running";
    let has_signal = signal.nonempty().is_some() || signal.int().is_some_and(|number| number != 0);
    let was_killed = has_null_exit || has_signal || timeout.is_true() || killed.is_true();
    name == "invalid" || exit.int().is_some_and(|code| code != 0) || (matches!(name, "bash" | "shell") && was_killed)
}

/// Whether a person, or one of their rules, refused the tool. Version 1 has only the message.
fn is_denial(error: Json<'_>) -> bool {
    const REFUSALS: [&str; 4] = [
        "rejected permission",
        "The user dismissed this question",
        "The user declined this tool call",
        "The user has specified a rule which prevents",
    ];
    let message = error.get("message").or(error).text();
    error.get("type").text() == "permission.rejected" || REFUSALS.iter().any(|refusal| message.contains(refusal))
}
