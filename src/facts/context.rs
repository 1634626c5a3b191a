//! What came into each agent's context, in order and with its length.

use crate::session::{
    Activity, Addition, AdditionKind, AgentNo, Body, Cause, ContextEntry, Item, Label, Nature, Role, SessionIndex, Tool,
};

/// A screenshot takes about 1,500 tokens, and its characters are not kept.
const CHARS_PER_ATTACHMENT: u64 = 4500;

/// What entered each agent's context, as one list for each agent.
pub fn entries(index: &SessionIndex, activity: &Activity) -> Vec<Vec<ContextEntry>> {
    let Activity { items, additions, .. } = activity;
    let mut by_agent: Vec<Vec<ContextEntry>> = index.agents.iter().map(|_| Vec::new()).collect();
    let mut add = |agent: AgentNo, entry| by_agent[agent].push(entry);
    let operations = activity.operations_by_call();
    for item in items.iter().filter(|item| !item.place.is_side) {
        let steps = item.tool_id().and_then(|id| operations.get(id)).map_or(&[][..], Vec::as_slice);
        for entry in [gap(item), said(item)].into_iter().flatten().chain(answers(item, steps)) {
            add(item.place.agent, entry);
        }
    }
    for addition in additions {
        add(addition.agent, added(addition));
    }
    for list in &mut by_agent {
        list.sort_by_key(|entry| (entry.event, matches!(entry.nature, Nature::ResponseOf(_))));
    }
    by_agent
}

fn chars(text: Option<&str>) -> u64 {
    text.map_or(0, |text| text.chars().count() as u64)
}

fn gap(item: &Item) -> Option<ContextEntry> {
    item.place.is_inherited.then(|| ContextEntry {
        event: item.place.event,
        label: Label::of(Cause::History),
        chars: 0,
        nature: Nature::Gap,
    })
}

/// The item's own words. The text of prompts and instructions comes as additions.
fn said(item: &Item) -> Option<ContextEntry> {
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
    Some(ContextEntry { event: item.place.event, label: Label::of(cause), chars, nature })
}

/// The output of a command that was polled entered the context in several parts.
fn answers(item: &Item, steps: &[&Tool]) -> Vec<ContextEntry> {
    let Some(whole) = answer(item, steps) else { return Vec::new() };
    match item.output().map_or(&[][..], |output| &output.parts) {
        [] | [_] => vec![whole],
        parts => parts.iter().map(|&(event, chars)| ContextEntry { event, chars, ..whole.clone() }).collect(),
    }
}

/// The entry for a tool's result or a summary. A script's result is labelled by the step that returned most.
fn answer(item: &Item, steps: &[&Tool]) -> Option<ContextEntry> {
    let output = item.output()?;
    let step = steps.iter().rev().max_by_key(|step| step.result.map(|result| result.bytes));
    let label = match item.body {
        Body::Compaction { .. } => Label::of(Cause::Summary),
        _ => Label {
            cause: Cause::ToolResult,
            tool: step.map(|step| step.name.clone()).or_else(|| item.tool_name().map(Into::into)),
            target: step.and_then(|step| step.target.clone()),
        },
    };
    // Of output that was saved to a file, the model saw only the start.
    let seen = step.and_then(|step| step.result).filter(|_| output.saved_as.is_some());
    let text_chars = seen.map_or_else(|| chars(Some(&output.text)), |result| result.bytes);
    let chars = text_chars.max(1) + u64::from(item.attachments) * CHARS_PER_ATTACHMENT;
    Some(ContextEntry { event: output.event, label, chars, nature: Nature::Message })
}

fn added(addition: &Addition) -> ContextEntry {
    let (cause, nature) = match addition.kind {
        AdditionKind::Prompt => (Cause::Prompt, Nature::Message),
        AdditionKind::Reminder => (Cause::Injected, Nature::Message),
        AdditionKind::Guidance => (Cause::Injected, Nature::Guidance),
        AdditionKind::Definition => (Cause::Instructions, Nature::Definition),
        AdditionKind::Gap => (Cause::History, Nature::Gap),
    };
    let label = Label { cause, tool: None, target: addition.target.clone() };
    ContextEntry { event: addition.event, label, chars: addition.chars, nature }
}
