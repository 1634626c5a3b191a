//! GitHub Copilot CLI's events: a file for each session, with its subagents' events among its own.
//!
//! ```json
//! {"type": "session.start", "id": "e1", "timestamp": "2026-10-08T09:00:00Z", "data": {"sessionId": "7c0a"}}
//! {"type": "session.usage_record", "id": "e3", "timestamp": "2026-10-08T09:00:04Z", "data": {"usage": {
//!   "model": "gpt-5.5", "apiCallId": "r1", "inputTokens": 100, "cacheReadTokens": 40, "outputTokens": 10}}}
//! {"type": "assistant.message", "id": "e4", "timestamp": "2026-10-08T09:00:04Z", "data": {"apiCallId": "r1",
//!   "content": "Done."}}
//! ```
//!
//! Older releases have no usage records. Their input is known only from the totals at the end of each run.

mod runs;

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use runs::{Amount, Runs, Tally};
use yaml_rust2::YamlLoader;

use super::activity::http_status;
use super::agents::{ToolTable, copilot_cli};
use super::info::FormatInfo;
use super::reader::Claim;
use super::shared::hash::{hash, hash_with};
use super::shared::paths::{file_stem, folders_in, in_home, is_named_jsonl, last_folders, path_parts};
use super::simple::{Child, Contents, Ending, Heading, Response, SimpleFormat};
use crate::input::{Json, fields};
use crate::session::{Labels, Money, Name, Outcome, ProblemKind, Purpose, Role, Span, Time, Usage};

/// The prefixes of the types that tell nothing of usage or of the conversation, or only repeat it.
const BOOKKEEPING: &[&str] = &[
    "model.",
    "hook.",
    "permission.",
    "assistant.turn_end",
    "assistant.reasoning",
    "session.info",
    "session.warning",
    "session.usage_checkpoint",
    "session.compaction_start",
    "session.mode_changed",
    "session.permissions_changed",
    "session.auto_mode_resolved",
    "tool.user_requested",
    "session.plan_changed",
    "session.workspace_file_changed",
    "subagent.selected",
    "subagent.deselected",
    "external_tool.",
    "session.task_complete",
    "subagent.configured",
];

/// A credit is one cent, and is counted in billionths.
const NANO_CREDITS_IN_A_DOLLAR: f64 = 1e11;

#[derive(Default)]
pub struct CopilotCli {
    session: Name,
    is_workspace: bool,
    runs: Runs,
    /// The ids of the responses that have been counted.
    counted: HashSet<u64>,
    agents: HashMap<Option<Name>, AgentState>,
    /// The open requests for permission, by id: the tool that each is about, and when it was made.
    questions: HashMap<u64, (Option<Name>, Option<Time>)>,
}

#[derive(Default)]
struct AgentState {
    model: Option<Name>,
    /// When the agent's current request began.
    began: Option<Time>,
}

impl SimpleFormat for CopilotCli {
    const INFO: &'static FormatInfo = &FormatInfo {
        telltales: &["\"copilotVersion\"", "\"assistant.message\"", "\"user.message\""],
        signatures: &[
            r#""session.start""#,
            r#""assistant.message""#,
            r#""user.message""#,
            r#""tool.execution_complete""#,
        ],
        default_folders,
        companions,
        expects_transcript,
        telling_folders,
        is_plain_text,
        ..FormatInfo::named(copilot_cli::TOOLS.agent)
    };
    const TOOLS: &'static ToolTable = &copilot_cli::TOOLS;

    fn claim(record: Json<'_>, path: &str) -> Claim {
        fields!(record; kind = "type", data = "data", timestamp = "timestamp", id = "id", text = "text");
        let is_event = data.is_object() && timestamp.is_some() && id.is_some();
        match kind.text() {
            "session.start" if data.get("sessionId").is_some() => Claim::Yes,
            "user.message" | "assistant.message" | "session.usage_record" | "session.shutdown" if is_event => {
                Claim::Yes
            }
            "assistant.turn_start" | "assistant.turn_end" | "tool.execution_start" | "tool.execution_complete"
                if is_event =>
            {
                Claim::Yes
            }
            "" if text.text().contains("cwd:") && is_plain_text(path) => Claim::Maybe,
            _ => Claim::No,
        }
    }

    fn new(path: &str) -> CopilotCli {
        // The name of the file or of its folder serves if the first line is lost.
        let stem = file_stem(path);
        let session = if stem == "events" { path_parts(path).nth(1).unwrap_or(stem) } else { stem };
        CopilotCli { session: session.into(), is_workspace: is_plain_text(path), ..CopilotCli::default() }
    }

    fn read(&mut self, event: Json<'_>, contents: &mut Contents<'_>) -> Option<Heading> {
        if self.is_workspace {
            return read_workspace(event.get("text").text(), contents);
        }
        fields!(event; kind = "type", data = "data", id = "id", timestamp = "timestamp", agent = "agentId");
        let mut agent = contents.name(agent.or(data.get("parentToolCallId")));
        if kind.text().starts_with("subagent.") && agent.is_none() {
            agent = contents.name(data.get("toolCallId"));
        }
        let mut at = contents.remarks.time(timestamp);
        if kind.text() == "session.start" {
            let session = contents.name(data.get("sessionId")).unwrap_or_else(|| self.session.clone());
            *self = CopilotCli { session, ..CopilotCli::default() };
            at = contents.remarks.time(data.get("startTime")).or(at);
        }
        let id = id.or(event).fingerprint(hash(Self::TOOLS.agent));
        let heading = Heading { session: self.session.clone(), agent, id, at, ..Heading::default() };
        contents.kind(&[kind.text()]);
        self.read_event(kind.text(), data, &heading, contents);
        Some(heading)
    }
}

fn default_folders() -> Vec<PathBuf> {
    let homes = folders_in("COPILOT_HOME").unwrap_or_else(|| in_home(".copilot"));
    homes.into_iter().map(|home| home.join("session-state")).collect()
}

fn companions(path: &Path) -> Vec<PathBuf> {
    if file_stem(&path.to_string_lossy()) != "events" {
        return Vec::new();
    }
    ["workspace.yaml", "workspace.yaml.gz"].map(|name| path.with_file_name(name)).into()
}

fn expects_transcript(path: &str) -> bool {
    file_stem(path) == "events" && is_named_jsonl(path) && path_parts(path).nth(2) == Some("session-state")
}

fn telling_folders(path: &str) -> &str {
    last_folders(path, matches!(file_stem(path), "events" | "workspace").into())
}

fn is_plain_text(path: &str) -> bool {
    file_stem(path) == "workspace" && path.contains(".yaml")
}

impl CopilotCli {
    fn read_event(&mut self, kind: &str, data: Json<'_>, heading: &Heading, contents: &mut Contents<'_>) {
        let state = self.agents.entry(heading.agent.clone()).or_default();
        match kind {
            "session.start" | "session.resume" => {
                if kind == "session.start" {
                    contents.opening();
                }
                state.model = chosen_model(data.get("selectedModel"), contents);
                self.runs.begin();
                contents.version(data.get("copilotVersion").nonempty());
                read_context(data.get("context"), contents);
            }
            "session.context_changed" => read_context(data, contents),
            "session.model_change" => state.model = chosen_model(data.get("newModel"), contents),
            "user.message" if data.get("isAutopilotContinuation").is_true() => {
                contents.injected(Role::User, data.get("content"));
            }
            "user.message" if !matches!(data.get("source").text(), "" | "user") && heading.agent.is_none() => {
                contents.injected(Role::User, data.get("content"));
            }
            "user.message" => contents.typed(data.get("content").text(), data.get("attachments").len() as u32),
            "system.message" => contents.injected(Role::System, data.get("content")),
            "system.notification" => contents.injected(Role::User, data.get("content")),
            "skill.invoked" => {
                contents.skill(data.get("name").text());
                contents.injected(Role::User, data.get("content"));
            }
            "abort" => contents.interrupt(),
            "assistant.turn_start" => state.began = heading.at,
            "session.usage_record" => self.read_usage_record(data.get("usage"), heading, contents),
            "assistant.message" => self.read_message(data, heading, contents),
            "tool.execution_start" => {
                contents.responding(state.model.clone());
                contents.tool_call(
                    data.get("toolCallId").text(),
                    data.get("toolName").text(),
                    data.get("arguments"),
                    None,
                );
            }
            "tool.execution_complete" => read_result(data, contents),
            "permission.requested" => {
                let tool = contents.name(data.get("permissionRequest").get("toolCallId").or(data.get("toolCallId")));
                self.questions.insert(hash(data.get("requestId").text()), (tool, heading.at));
            }
            "permission.completed" => {
                if let Some((tool, asked)) = self.questions.remove(&hash(data.get("requestId").text()))
                    && let Some(tool) = tool.or_else(|| contents.name(data.get("toolCallId")))
                {
                    contents.permission(tool, Span::new(asked, heading.at));
                }
            }
            "subagent.started" => {
                let id = heading.agent.clone().unwrap_or_default();
                let spawn_tool = contents.name(data.get("toolCallId"));
                let kind = contents.name(data.get("agentName"));
                contents.child(Child { id, spawn_tool, kind, label: None });
            }
            "subagent.completed" | "subagent.failed" => contents.returned(),
            "session.compaction_complete" => read_compaction(data, state.model.clone(), heading, contents),
            "session.shutdown" => self.read_shutdown(data.get("modelMetrics"), heading, contents),
            "session.error" => {
                contents.failure(
                    state.began.take(),
                    None,
                    http_status(data.get("statusCode")),
                    data.get("message").text(),
                );
            }
            kind if BOOKKEEPING.iter().any(|start| kind.starts_with(start)) => {}
            kind => contents.remarks.unknown(kind),
        }
    }

    fn read_usage_record(&mut self, record: Json<'_>, heading: &Heading, contents: &mut Contents<'_>) {
        self.counted.insert(response_id(record, heading));
        self.add_call(call(record, heading, contents), heading, contents);
    }

    fn read_message(&mut self, message: Json<'_>, heading: &Heading, contents: &mut Contents<'_>) {
        let response = response_id(message, heading);
        let is_counted = if message.get("apiCallId").is_some() {
            !self.counted.insert(response)
        } else {
            self.counted.remove(&response)
        };
        let state = self.agents.entry(heading.agent.clone()).or_default();
        if is_counted {
            contents.responding(state.model.clone());
        } else {
            let call = Response { start: state.began, is_incomplete: true, ..call(message, heading, contents) };
            self.add_call(call, heading, contents);
        }
        contents.message(Role::Reasoning, message.get("reasoningText"));
        contents.message(Role::Assistant, message.get("content"));
        for tool in message.get("toolRequests").items() {
            contents.tool_call(tool.get("toolCallId").text(), tool.get("name").text(), tool.get("arguments"), None);
        }
    }

    fn add_call(&mut self, mut call: Response, heading: &Heading, contents: &mut Contents<'_>) {
        let state = self.agents.entry(heading.agent.clone()).or_default();
        state.began = None;
        state.model = call.model.take().or(state.model.take());
        call.model.clone_from(&state.model);
        let amount = Amount { usage: call.usage.unwrap_or_default(), cost: call.cost.unwrap_or_default() };
        self.runs.count(&call.model.clone().unwrap_or_else(|| Labels::UNKNOWN_MODEL.into()), amount);
        contents.call(call);
    }

    fn read_shutdown(&mut self, metrics: Json<'_>, heading: &Heading, contents: &mut Contents<'_>) {
        let mut total = Tally::default();
        for (model, metrics) in metrics.entries() {
            let requests = contents.remarks.counter("count", metrics.get("requests").get("count"));
            let amount =
                Amount { usage: read_usage(metrics.get("usage"), contents), cost: cost(metrics).unwrap_or_default() };
            total.add(model.into(), requests, amount);
        }
        for (model, rest) in self.runs.shut_down(total) {
            let remainder = Response::remainder(hash_with(heading.id, &model), rest.usage, rest.cost);
            contents.call(Response { model: Some(model), ..remainder });
        }
    }
}

/// The id that joins a usage record to its message. A record without an id belongs to the agent's next message.
fn response_id(holder: Json<'_>, heading: &Heading) -> u64 {
    hash(holder.get("apiCallId").nonempty().or(heading.agent.as_deref()).unwrap_or_default())
}

fn chosen_model(name: Json<'_>, contents: &mut Contents<'_>) -> Option<Name> {
    contents.name(name).filter(|name| &**name != "auto")
}

fn read_context(context: Json<'_>, contents: &mut Contents<'_>) {
    contents.project(context.get("cwd").nonempty());
    contents.remote(context.get("repository").nonempty());
    contents.branch(context.get("branch").nonempty());
}

/// Reads `workspace.yaml`, the only file that has the name of a session.
fn read_workspace(text: &str, contents: &mut Contents<'_>) -> Option<Heading> {
    let loaded = YamlLoader::load_from_str(text);
    let documents = loaded.inspect_err(|_| contents.remarks.problem(ProblemKind::Malformed, "not valid YAML")).ok()?;
    let workspace = documents.first()?;
    let name = workspace["name"].as_str().or(workspace["summary"].as_str())?;
    contents.kind(&["workspace"]);
    contents.title(name);
    let updated = workspace["updated_at"].as_str().and_then(|time| time.parse::<jiff::Timestamp>().ok());
    let rank = (0, updated.map_or(0, |time| time.as_millisecond().unsigned_abs()));
    Some(Heading { session: workspace["id"].as_str()?.into(), id: hash("workspace"), rank, ..Heading::default() })
}

/// Reads a compaction, whose call is in no usage record and no total.
fn read_compaction(data: Json<'_>, model: Option<Name>, heading: &Heading, contents: &mut Contents<'_>) {
    let call = call(data.get("compactionTokensUsed"), heading, contents);
    let has_failed = data.get("success").bool() == Some(false);
    if !has_failed {
        let tokens_before = data.get("preCompactionTokens").int().and_then(|tokens| tokens.try_into().ok());
        contents.compaction(data.get("summaryContent"), tokens_before);
    }
    contents.call(Response { purpose: Purpose::Compaction, model: call.model.clone().or(model), has_failed, ..call });
}

/// The call that an object with counters describes. The call ended with its event.
fn call(holder: Json<'_>, heading: &Heading, contents: &mut Contents<'_>) -> Response {
    let usage = read_usage(holder, contents);
    let duration_ms = holder.get("duration").float().filter(|ms| *ms >= 0.0);
    Response {
        key: heading.id,
        model: chosen_model(holder.get("model"), contents),
        start: heading.at.zip(duration_ms).map(|(end, ms)| end.plus_ms(-ms as i64)),
        usage: (usage.total() > 0).then_some(usage),
        cost: cost(holder.get("copilotUsage")),
        ..Response::default()
    }
}

fn cost(holder: Json<'_>) -> Option<Money> {
    let credits = holder.get("totalNanoAiu").float().filter(|credits| *credits > 0.0)?;
    Some(Money::from_units(credits / NANO_CREDITS_IN_A_DOLLAR))
}

/// Reads counters whose input includes what was read from the cache and written to it.
fn read_usage(counters: Json<'_>, contents: &mut Contents<'_>) -> Usage {
    let mut counter = |name: &str| contents.remarks.counter(name, counters.get(name));
    let cache_read = counter("cacheReadTokens");
    let cache_write = counter("cacheWriteTokens");
    Usage {
        input: counter("inputTokens").saturating_sub(cache_read + cache_write),
        cache_read,
        cache_write,
        output: counter("outputTokens"),
        reasoning: counter("reasoningTokens"),
        ..Usage::default()
    }
}

fn read_result(data: Json<'_>, contents: &mut Contents<'_>) {
    let output = data.get("result").get("content").or(data.get("error").get("message"));
    let mut outcome = Outcome::of_failure(data.get("success").bool().map(|success| !success));
    if matches!(data.get("error").get("code").text(), "denied" | "rejected") {
        outcome = Outcome::Denied;
    } else if contents.wants_tools() && exit_code(data, output.text()).is_some_and(|code| code != 0) {
        outcome = Outcome::Failed;
    }
    contents.tool_result(data.get("toolCallId").text(), output, outcome, Ending::WithRecord);
    contents.recorded_diff(data.get("result").get("detailedContent"));
}

/// A command that fails still counts as a success. Older releases give its code only in the result's last line.
fn exit_code(data: Json<'_>, output: &str) -> Option<i64> {
    data.get("shellExecution").get("exitCode").int().or_else(|| {
        let notice = output.trim_end().lines().next_back()?.strip_prefix('<')?.strip_suffix('>')?;
        notice.rsplit_once("exit code ")?.1.parse().ok()
    })
}
