//! What came into each agent's context, in order and with its length.

use serde::{Deserialize, Serialize};

use super::label::{Cause, Label};
use crate::session::{
    Action, Activity, Addition, AdditionKind, AgentNo, Body, EventNo, Item, Role, Session, Text, Tool,
};

/// A screenshot takes about 1,500 tokens, and its characters are not kept.
const CHARS_PER_ATTACHMENT: u64 = 4500;

/// Commands that only prepare for the one that follows them.
const PREPARING: [&str; 6] = ["cd", "export", "set", "source", ".", "sleep"];

/// Commands that run the one that they are given.
const WRAPPING: [&str; 10] = ["sudo", "env", "time", "timeout", "nohup", "exec", "rtk", "bash", "sh", "zsh"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Arrival {
    pub event: EventNo,
    pub label: Label,
    pub chars: u64,
    pub nature: Nature,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Nature {
    Message,
    /// A part of the response of the call that begins at this event.
    ResponseOf(EventNo),
    /// As in [`AdditionKind`].
    Guidance,
    Definition,
    Gap,
}

impl Arrival {
    /// A capture's request is one event, which holds what is new in it. A transcript's call begins with its response.
    pub fn is_sent_with(&self, call: EventNo) -> bool {
        self.event < call || (self.event == call && !matches!(self.nature, Nature::ResponseOf(_)))
    }
}

/// A list for each agent.
pub type Arrivals = Vec<Vec<Arrival>>;

/// The session must have been loaded with its text.
pub fn arrivals(session: &Session<'_>) -> Arrivals {
    let Activity { items, additions, .. } = &session.activity;
    let mut by_agent: Vec<Vec<Arrival>> = session.index.agents.iter().map(|_| Vec::new()).collect();
    let mut add = |agent: AgentNo, arrival| by_agent[agent].push(arrival);
    let operations = session.activity.operations_by_call();
    for item in items.iter().filter(|item| !item.place.is_side) {
        let steps = item.tool_id().and_then(|id| operations.get(id)).map_or(&[][..], Vec::as_slice);
        for arrival in [gap(item), said(item), answer(item, steps)].into_iter().flatten() {
            add(item.place.agent, arrival);
        }
    }
    for addition in additions {
        add(addition.agent, added(addition));
    }
    for list in &mut by_agent {
        list.sort_by_key(|arrival| (arrival.event, matches!(arrival.nature, Nature::ResponseOf(_))));
    }
    by_agent
}

fn chars(text: Option<&str>) -> u64 {
    text.map_or(0, |text| text.chars().count() as u64)
}

fn gap(item: &Item) -> Option<Arrival> {
    item.place.is_inherited.then(|| Arrival {
        event: item.place.event,
        label: Label::of(Cause::History),
        chars: 0,
        nature: Nature::Gap,
    })
}

/// The item's own words. The text of prompts and instructions comes as additions.
fn said(item: &Item) -> Option<Arrival> {
    let response = item.place.call.map_or(Nature::Message, Nature::ResponseOf);
    let (cause, chars, nature) = match &item.body {
        Body::Message { role: Role::Assistant | Role::Reasoning, is_injected: false, text } => {
            (Cause::Response, chars(Some(text)), response)
        }
        Body::ToolCall { .. } => (Cause::Response, chars(item.input()), response),
        Body::Text(text) if item.place.call.is_some() => (Cause::Response, chars(Some(text)), response),
        Body::Text(text) => (Cause::Prompt, chars(Some(text)), Nature::Message),
        Body::Message { .. } if item.attachments > 0 => {
            (Cause::Prompt, u64::from(item.attachments) * CHARS_PER_ATTACHMENT, Nature::Message)
        }
        Body::Message { .. } | Body::ToolResult { .. } | Body::Compaction { .. } | Body::Error(_) => return None,
    };
    Some(Arrival { event: item.place.event, label: Label::of(cause), chars, nature })
}

/// A result or a summary. A script's result goes by the step that returned most.
fn answer(item: &Item, steps: &[&Tool]) -> Option<Arrival> {
    let output = item.output()?;
    let step = steps.iter().rev().max_by_key(|step| step.result.map(|result| result.bytes));
    let label = match item.body {
        Body::Compaction { .. } => Label::of(Cause::Summary),
        _ => Label {
            cause: Cause::ToolResult,
            tool: step.map(|step| step.name.clone()).or_else(|| item.tool_name().map(Into::into)),
            target: step.and_then(|step| target_of(step)),
        },
    };
    // Of output that was saved to a file, the model saw only the start.
    let seen = step.and_then(|step| step.result).filter(|_| output.saved_as.is_some());
    let text_chars = seen.map_or_else(|| chars(Some(&output.text)), |result| result.bytes);
    let chars = text_chars.max(1) + u64::from(item.attachments) * CHARS_PER_ATTACHMENT;
    Some(Arrival { event: output.event, label, chars, nature: Nature::Message })
}

fn added(addition: &Addition) -> Arrival {
    let (cause, nature) = match addition.kind {
        AdditionKind::Prompt => (Cause::Prompt, Nature::Message),
        AdditionKind::Reminder => (Cause::Injected, Nature::Message),
        AdditionKind::Guidance => (Cause::Injected, Nature::Guidance),
        AdditionKind::Definition => (Cause::Instructions, Nature::Definition),
        AdditionKind::Gap => (Cause::History, Nature::Gap),
    };
    let label = Label { cause, tool: None, target: addition.target.clone() };
    Arrival { event: addition.event, label, chars: addition.chars, nature }
}

/// The file, the command's program or the host.
fn target_of(tool: &Tool) -> Option<Text> {
    let target = tool.target.as_ref()?;
    match tool.action {
        Action::Read | Action::Edit => Some(target.clone()),
        Action::Run => target.part(program_of),
        Action::Fetch => target.part(host_of),
        Action::Search | Action::Spawn | Action::Wait | Action::Ask | Action::Script | Action::Other => None,
    }
}

fn host_of(address: &str) -> Option<&str> {
    address.split_once("://")?.1.split(['/', '?', '#']).next()?.rsplit('@').next()
}

fn program_of(command: &str) -> Option<&str> {
    let commands =
        command.lines().filter(|line| !line.trim_start().starts_with('#')).flat_map(|line| line.split([';', '&', '|']));
    let mut programs = commands.filter_map(|command| {
        let words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'', '(', ')', '{', '\\']));
        let is_name = |word: &&str| {
            !word.is_empty() && !word.contains('=') && !word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        };
        words.filter(is_name).filter_map(|word| word.rsplit('/').next()).find(|name| !WRAPPING.contains(name))
    });
    let first = programs.next()?;
    Some([first].into_iter().chain(programs).find(|name| !PREPARING.contains(name)).unwrap_or(first))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_known_by_the_program_that_does_its_work() {
        assert_eq!(program_of("cd /app && RUST_LOG=1 timeout 60 /usr/bin/cargo test | tail"), Some("cargo"));
        assert_eq!(program_of("/bin/zsh -lc 'git status'"), Some("git"));
        assert_eq!(program_of("# list them\nls -l"), Some("ls"));
        assert_eq!(program_of("sleep 30"), Some("sleep"));
    }
}
