//! A trajectory in the Agent Trajectory Interchange Format: a document for the main agent, with its subagents' inside.

use foldhash::HashMap;
use serde_json::{Value, json};

use crate::analysis::summary::Spend;
use crate::analysis::trajectory::Trajectory;
use crate::render::write::json::compact;
use crate::session::{AgentNo, Body, Call, EventNo, Item, ItemKind, MAIN, Money, Role, SessionIndex, SharedSort};

const SCHEMA_VERSION: &str = "ATIF-v1.8";
/// Agents nested deeper are embedded beside their parents, since validators limit a document's depth.
const DEEPEST: usize = 16;

/// A call with what it said and asked for, or any other item alone.
#[derive(Default)]
struct AtifStep<'a> {
    event: EventNo,
    call: Option<&'a Call>,
    items: Vec<&'a Item>,
}

pub fn render(trajectory: &Trajectory<'_>) -> String {
    let index = trajectory.index;
    let mut children = vec![Vec::new(); index.agents.len()];
    for (agent, number) in index.agents.iter().zip(AgentNo::all()) {
        agent.parent.into_iter().for_each(|parent| children[parent].push(number));
    }
    let mut embedded = vec![Vec::new(); index.agents.len()];
    let mut pending = vec![(MAIN, MAIN, 0)];
    while let Some((agent, holder, depth)) = pending.pop() {
        let holder = if depth < DEEPEST { agent } else { holder };
        embedded[holder].extend(&children[agent]);
        pending.extend(children[agent].iter().map(|child| (*child, holder, depth + 1)));
    }
    let mut root = Writer { index, steps: steps(trajectory), embedded }.document(MAIN);
    root["extra"]["title"] = json!(index.title);
    root["final_metrics"]["extra"]["tree"] = totals(&Spend::of(&index.calls));
    compact(&without_nulls(root)) + "\n"
}

/// Each agent's steps. Every call has one, so that the metrics add up to the session's totals.
fn steps<'a>(trajectory: &'a Trajectory<'_>) -> Vec<Vec<AtifStep<'a>>> {
    let mut steps: Vec<Vec<AtifStep<'a>>> = trajectory.index.agents.iter().map(|_| Vec::new()).collect();
    let mut of_call: HashMap<(AgentNo, EventNo), usize> = HashMap::default();
    // What a side request was sent is no part of its agent's conversation.
    for item in trajectory
        .items
        .iter()
        .filter(|item| !item.place.is_side || item.place.call.is_some() || item.kind() == ItemKind::Compaction)
    {
        let steps = &mut steps[item.place.agent];
        let mut add = |event| {
            steps.push(AtifStep { event, ..AtifStep::default() });
            steps.len() - 1
        };
        let at = match item.place.call {
            Some(call) => *of_call.entry((item.place.agent, call)).or_insert_with(|| add(call)),
            None => add(item.place.event),
        };
        steps[at].items.push(item);
    }
    for call in &trajectory.index.calls {
        let steps = &mut steps[call.agent];
        match of_call.remove(&(call.agent, call.event)) {
            Some(at) => steps[at].call = Some(call),
            None if trajectory.is_partial => {}
            None => steps.push(AtifStep { event: call.event, call: Some(call), items: Vec::new() }),
        }
    }
    steps.iter_mut().for_each(|steps| steps.shared_sort_by_key(|step| step.event));
    steps
}

struct Writer<'a> {
    index: &'a SessionIndex,
    /// This list and the next have an element for each agent.
    steps: Vec<Vec<AtifStep<'a>>>,
    embedded: Vec<Vec<AgentNo>>,
}

impl Writer<'_> {
    fn id(&self, agent: AgentNo) -> String {
        format!("{}/{}", self.index.id, self.index.agent_id(agent))
    }

    fn document(&self, number: AgentNo) -> Value {
        let agent = &self.index.agents[number];
        let own = &self.steps[number];
        let embedded = &self.embedded[number];
        let mut spawned: HashMap<&str, Vec<Value>> = HashMap::default();
        for &child in embedded {
            let tool = self.index.agents[child].spawn_tool.as_deref();
            tool.into_iter()
                .for_each(|tool| spawned.entry(tool).or_default().push(json!({"trajectory_id": self.id(child)})));
        }
        let mut steps: Vec<Value> = own.iter().zip(1..).map(|(each, id)| step(id, each, &spawned)).collect();
        if steps.is_empty() {
            steps.push(json!({"step_id": 1, "source": "system", "message": "", "extra": {"placeholder": true}}));
        }
        let calls = own.iter().filter_map(|step| step.call);
        let mut metrics = totals(&Spend::of(calls.clone()));
        metrics["total_steps"] = steps.len().into();
        let model = calls.into_iter().find(|call| call.purpose.is_drawn()).map(|call| &call.labels.model);
        json!({
            "schema_version": SCHEMA_VERSION,
            "session_id": self.index.id,
            "trajectory_id": self.id(number),
            "agent": {"name": self.index.agent, "version": self.index.version().unwrap_or("unknown"), "model_name": model},
            "steps": steps,
            "final_metrics": metrics,
            "subagent_trajectories": some(embedded.iter().map(|child| without_nulls(self.document(*child))).collect()),
            "extra": {"agent_id": agent.id, "label": agent.label, "type": agent.kind},
        })
    }
}

fn step(id: usize, step: &AtifStep<'_>, spawned: &HashMap<&str, Vec<Value>>) -> Value {
    let AtifStep { event, call, items } = step;
    let first = items.first();
    let mut messages = Vec::new();
    let mut thoughts = Vec::new();
    let mut tool_calls = Vec::new();
    let mut results = Vec::new();
    for (at, item) in items.iter().enumerate() {
        match &item.body {
            Body::Message { role: Role::Reasoning, text, .. } => thoughts.push(&**text),
            Body::Message { text, .. } | Body::Text(text) | Body::Error(text) => messages.push(&**text),
            Body::Compaction { .. } => messages.extend(item.output_text()),
            Body::ToolCall { id: tool_id, .. } => {
                let tool_id = if tool_id.is_empty() { format!("step-{id}-{at}") } else { tool_id.to_string() };
                tool_calls.push(tool_call(item, &tool_id));
                results.extend(result(item, Some(&tool_id), spawned));
            }
            Body::ToolResult { .. } => results.extend(result(item, None, spawned)),
        }
    }
    without_nulls(json!({
        "step_id": id,
        "source": source(step),
        "message": messages.join("\n\n"),
        "timestamp": first.and_then(|item| item.place.at).or(call.and_then(|call| call.at)).map(|at| at.to_string()),
        "model_name": call.map(|call| &call.labels.model),
        "reasoning_content": Some(thoughts.join("\n\n")).filter(|text| !text.is_empty()),
        "tool_calls": some(tool_calls),
        "observation": some(results).map(|results| json!({"results": results})),
        "metrics": call.and_then(metrics),
        "is_copied_context": first.is_some_and(|item| item.place.is_inherited).then_some(true),
        "extra": without_nulls(json!({
            "event": event.get(),
            "turn": first.map_or(call.and_then(|call| call.turn), |item| item.place.turn),
            "purpose": call.map(|call| call.purpose.name()),
            "compaction": first.is_some_and(|item| item.kind() == ItemKind::Compaction).then_some(true),
        })),
    }))
}

/// Who a step is from, in the format's words.
fn source(step: &AtifStep<'_>) -> &'static str {
    let Some(first) = step.items.first() else { return "agent" };
    match &first.body {
        _ if step.call.is_some() || first.place.call.is_some() => "agent",
        Body::ToolCall { .. } | Body::Message { role: Role::Assistant | Role::Reasoning, .. } => "agent",
        Body::Text(_) | Body::Message { role: Role::User, is_injected: false, .. } => "user",
        _ => "system",
    }
}

/// The format wants arguments as an object, so free text is put into one.
fn tool_call(item: &Item, id: &str) -> Value {
    let object = serde_json::from_str(item.input().unwrap_or("{}")).ok().filter(Value::is_object);
    let arguments = object.unwrap_or_else(|| json!({"input": item.input()}));
    json!({"tool_call_id": id, "function_name": item.tool_name(), "arguments": arguments})
}

fn result(item: &Item, call_id: Option<&str>, spawned: &HashMap<&str, Vec<Value>>) -> Option<Value> {
    let children = if item.place.is_inherited { None } else { item.tool_id().and_then(|id| spawned.get(id)) };
    if item.output_text().is_none() && children.is_none() {
        return None;
    }
    Some(without_nulls(json!({
        "source_call_id": call_id,
        "content": item.output_text(),
        "subagent_trajectory_ref": children,
        "extra": item.outcome().is_error().then(|| json!({"is_error": true})),
    })))
}

/// In this format the prompt includes what was read from the cache and written to it.
fn metrics(call: &Call) -> Option<Value> {
    let usage = call.usage.get().or(call.cost.usd().map(|_| Default::default()))?;
    let extra = json!({"cache_creation_input_tokens": usage.cache_write, "reasoning_tokens": usage.reasoning, "total_tokens": usage.total()});
    Some(without_nulls(json!({
        "prompt_tokens": usage.prompt(),
        "cached_tokens": usage.cache_read,
        "completion_tokens": usage.output,
        "cost_usd": call.cost.usd().map(Money::units),
        "extra": extra,
    })))
}

fn totals(spend: &Spend) -> Value {
    let usage = spend.usage.unwrap_or_default();
    without_nulls(json!({
        "total_prompt_tokens": usage.prompt(),
        "total_cached_tokens": usage.cache_read,
        "total_completion_tokens": usage.output,
        "total_cost_usd": spend.cost.map(Money::units),
        "extra": {"unpriced_calls": spend.unpriced_calls},
    }))
}

fn some(list: Vec<Value>) -> Option<Vec<Value>> {
    (!list.is_empty()).then_some(list)
}

/// Removes nulls at the top level only, since a tool's arguments keep their nulls.
fn without_nulls(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, value| !value.is_null());
    }
    object
}
