//! The wording by which Claude Code announces subagents and background jobs, in transcripts and captures alike.

use crate::formats::shared::hash::hash;
use crate::formats::shared::paths::path_parts;
use crate::formats::shared::strings::finder;
use crate::session::{Name, Outcome};

/// How a result begins if the person said no.
pub const REFUSED_BY_PERSON: &str = "The user doesn't want to";

/// How a tool ended, given whether its result is flagged as an error. Most versions do not flag a refusal as such.
pub fn outcome(result: &str, has_failed: Option<bool>) -> Outcome {
    const REFUSALS: [&str; 2] = [REFUSED_BY_PERSON, "Claude requested permissions to"];
    if has_failed == Some(true) && REFUSALS.iter().any(|refusal| result.starts_with(refusal)) {
        return Outcome::Denied;
    }
    Outcome::of_failure(has_failed)
}

/// The message in the result of a tool that Claude Code itself found fault with.
pub fn tool_error(result: &str) -> Option<&str> {
    result.strip_prefix("<tool_use_error>")?.strip_suffix("</tool_use_error>")
}

fn leading_id(text: &str) -> Option<&str> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-').unwrap_or(text.len());
    (end > 0).then(|| &text[..end])
}

/// What the text of a tool's result announces.
#[derive(Clone, Debug, Default)]
pub struct ResultMarks {
    /// The result only confirms that a subagent was started; its answer comes later.
    pub is_launch: bool,
    pub started_job: Option<Name>,
    pub stopped_job: Option<Name>,
}

impl ResultMarks {
    pub fn of(result: &str) -> ResultMarks {
        let id_after = |start: &str| result.strip_prefix(start).and_then(leading_id).map(Name::from);
        ResultMarks {
            is_launch: result.starts_with("Async agent launched") || result.starts_with("Fork started"),
            started_job: id_after("Command running in background with ID: "),
            stopped_job: id_after(r#"{"message":"Successfully stopped task: "#)
                .or_else(|| id_after(r#"{"message":"Successfully stopped background command "#)),
        }
    }
}

/// The agents that a spawn's result names. The real one comes last; earlier ones are part of the subagent's answer.
pub fn named_agents(result: &str) -> impl Iterator<Item = &str> {
    const LABEL: &str = "agentId: ";
    finder!(LABEL).find_iter(result.as_bytes()).filter_map(|at| leading_id(&result[at + LABEL.len()..]))
}

/// A message or notification from a subagent or a background job, inside a message.
#[derive(Clone, Debug)]
pub struct Notice {
    pub from: Name,
    pub tool_id: Option<Name>,
    /// The subagent's own message, as opposed to the program's notification about it.
    pub is_message: bool,
    /// Tells this notice from another by the same sender.
    pub fingerprint: u64,
}

/// The notices in a text: agents' messages first, then notifications.
pub fn notices(text: &str) -> Vec<Notice> {
    const MESSAGE: &str = "<agent-message from=\"";
    const TEAMMATE: &str = "<teammate-message teammate_id=\"";
    const NOTIFICATION: &str = "<task-notification>";
    const FINGERPRINT_BYTES: usize = 200;
    let notice = |start: usize, after_id: &str, from: &str, tool_id, is_message| {
        let end = (text.len() - after_id.len() + FINGERPRINT_BYTES..text.len()).find(|at| text.is_char_boundary(*at));
        Notice { from: from.into(), tool_id, is_message, fingerprint: hash(&text[start..end.unwrap_or(text.len())]) }
    };
    let messages = finder!(MESSAGE).find_iter(text.as_bytes()).filter_map(|start| {
        let rest = &text[start + MESSAGE.len()..];
        let from = leading_id(rest)?;
        Some(notice(start, rest[from.len()..].strip_prefix('"')?, from, None, true))
    });
    let notifications = finder!(NOTIFICATION).find_iter(text.as_bytes()).filter_map(|start| {
        let rest = text[start + NOTIFICATION.len()..].trim_start().strip_prefix("<task-id>")?;
        let from = leading_id(rest)?;
        let rest = rest[from.len()..].strip_prefix("</task-id>")?;
        let tool_id = rest.trim_start().strip_prefix("<tool-use-id>").and_then(leading_id).map(Name::from);
        Some(notice(start, rest, from, tool_id, false))
    });
    let from_teammates = finder!(TEAMMATE).find_iter(text.as_bytes()).filter_map(|start| {
        let rest = &text[start + TEAMMATE.len()..];
        let (from, rest) = rest.split_once('"')?;
        // The program speaks for a teammate in JSON, as when it falls idle.
        let is_protocol = rest.split_once('>')?.1.trim_start().starts_with("{\"type\"");
        (!is_protocol).then(|| notice(start, rest, from, None, true))
    });
    messages.chain(from_teammates).chain(notifications).collect()
}

/// The name of the file in which an output that was too large for the model was saved.
pub fn saved_output(result: &str) -> Option<&str> {
    let notice = result.trim_start().strip_prefix("<persisted-output>")?;
    let (_, path) = notice.split_once("saved to: ")?;
    path_parts(path.lines().next()?.trim_end()).next()
}
