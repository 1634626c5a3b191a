//! Pi's sessions: a file for each, with a header and then a tree of entries.
//!
//! ```json
//! {"type": "session", "version": 3, "id": "0199aa00", "timestamp": "2026-10-08T09:00:00Z", "cwd": "/home/ann/shop"}
//! {"type": "message", "id": "b1", "parentId": "a1", "timestamp": "2026-10-08T09:00:04Z", "message": {
//!   "role": "assistant", "timestamp": 1791450001000, "model": "claude-sonnet-5", "stopReason": "toolUse",
//!   "content": [{"type": "toolCall", "id": "t1", "name": "bash", "arguments": {"command": "ls"}}],
//!   "usage": {"input": 60, "cacheRead": 40, "cacheWrite": 0, "output": 10, "cost": {"total": 0.0003}}}}
//! ```
//!
//! A fork copies entries with their times. A subagent's messages are inside its tool's result, or in a session file
//! that the result names.

use std::collections::VecDeque;
use std::path::PathBuf;

use foldhash::HashMap;

use super::agents::{ToolSpec, ToolTable, pi};
use super::info::FormatInfo;
use super::reader::Claim;
use super::shared::hash::{hash, hash_with, mix};
use super::shared::paths::{file_stem, folders_in, height_of, in_home, last_folders, path_parts};
use super::simple::{Child, Contents, Ending, Heading, Node, Response, SimpleFormat, Step, text_of};
use crate::input::{Json, fields};
use crate::session::{Action, Name, Outcome, ProblemKind, Purpose, Role, Time, Usage};

const BOOKKEEPING: [&str; 4] = ["thinking_level_change", "label", "custom", "context_edit"];

#[derive(Default)]
pub struct Pi {
    session: Name,
    file_key: u64,
    /// How often each identity has come since the header, for two entries can be alike in all that tells them apart.
    seen: HashMap<u64, u64>,
    /// The model in use at each entry, by its id. A summary does not name the one that wrote it.
    models: HashMap<u64, Name>,
    model: Option<Name>,
    /// The parts of the current entry that are still to be read, each with its subagent.
    nested: VecDeque<(Name, Nested)>,
    /// What follows the header is the output of a run, which starts like a session.
    is_saved_output: bool,
}

#[derive(Clone, Copy)]
enum Nested {
    Message,
    /// A run that has only the sum of its calls, which was written at this time.
    Sum(Option<Time>),
}

impl SimpleFormat for Pi {
    const INFO: &'static FormatInfo = &FormatInfo {
        telltales: &["\"parentId\"", "\"stopReason\"", "\"toolCallId\""],
        signatures: &[r#""session" "cwd" "timestamp""#, r#""parentId" "message" "role""#],
        default_folders,
        telling_folders,
        ..FormatInfo::named(pi::TOOLS.agent)
    };
    const TOOLS: &'static ToolTable = &pi::TOOLS;

    fn claim(record: Json<'_>, _path: &str) -> Claim {
        fields!(record; kind = "type", id = "id", cwd = "cwd", timestamp = "timestamp", message = "message");
        match kind.text() {
            "session" if id.str().is_some() && cwd.str().is_some() && timestamp.is_some() => Claim::Maybe,
            "message" if timestamp.is_some() && message.get("role").is_some() && message.get("timestamp").is_some() => {
                Claim::Yes
            }
            _ => Claim::No,
        }
    }

    fn new(path: &str) -> Pi {
        // The name of a file ends in its session's id, which serves if the header is lost.
        let session = file_stem(path).rsplit('_').next().unwrap_or_default().into();
        Pi { session, file_key: file_key(path), ..Pi::default() }
    }

    fn parts<'a>(record: Json<'a>, each: &mut dyn FnMut(Json<'a>)) {
        each(record);
        for run in subagent_runs(record.get("message")) {
            run.get("messages").items().chain(has_only_sum(run).then_some(run)).for_each(&mut *each);
        }
    }

    fn read(&mut self, part: Json<'_>, contents: &mut Contents<'_>) -> Option<Heading> {
        self.is_saved_output &= part.get("type").text() != "session";
        if part.get("type").text() == "agent_start" && !std::mem::replace(&mut self.is_saved_output, true) {
            let message = "saved `pi --mode json` output is not read; give the agent's own session files";
            contents.remarks.problem(ProblemKind::Unsupported, message);
        }
        match self.nested.pop_front() {
            _ if self.is_saved_output => None,
            Some((agent, Nested::Message)) => Some(self.read_nested(agent, part, contents)),
            Some((agent, Nested::Sum(at))) => Some(self.read_run_sum(agent, at, part, contents)),
            None => Some(self.read_entry(part, contents)),
        }
    }
}

fn default_folders() -> Vec<PathBuf> {
    let homes = || folders_in("PI_CODING_AGENT_DIR").unwrap_or_else(|| in_home(".pi/agent"));
    let in_homes = || homes().into_iter().map(|home| home.join("sessions")).collect();
    folders_in("PI_CODING_AGENT_SESSION_DIR").unwrap_or_else(in_homes)
}

fn telling_folders(path: &str) -> &str {
    let of_run = if file_stem(path) == "session" { 3 } else { 0 };
    last_folders(path, height_of(path, is_session_name).unwrap_or(of_run))
}

impl Pi {
    fn read_entry(&mut self, entry: Json<'_>, contents: &mut Contents<'_>) -> Heading {
        fields!(entry; kind = "type", id = "id", parent = "parentId", timestamp = "timestamp", message = "message");
        let at = contents.remarks.time(timestamp);
        let mut node = id.nonempty().map(|id| Node { id: hash(id), parent: parent.nonempty().map(hash) });
        if let Some(model) = node.and_then(|node| self.models.get(&node.parent?)) {
            self.model = Some(model.clone());
        }
        contents.kind(&[kind.text(), message.get("role").text()]);
        match kind.text() {
            "session" => {
                self.read_header(entry, contents);
                node = None;
            }
            "message" => self.read_message(message, at, contents),
            "compaction" => {
                let tokens_before = entry.get("tokensBefore").int().and_then(|tokens| tokens.try_into().ok());
                contents.compaction(entry.get("summary"), tokens_before);
                self.read_extra_call(entry, Purpose::Compaction, at, contents);
            }
            "branch_summary" => {
                contents.injected(Role::User, entry.get("summary"));
                self.read_extra_call(entry, Purpose::Side, at, contents);
            }
            "usage" if entry.get("kind").text() == "cache_warm" => {
                self.read_extra_call(entry, Purpose::Warmup, at, contents);
            }
            "usage" => self.read_extra_call(entry, Purpose::Side, at, contents),
            "model_change" => self.model = contents.name(entry.get("modelId")),
            "session_info" => contents.title(entry.get("name").text()),
            "custom_message" => contents.injected(Role::User, entry.get("content")),
            kind if BOOKKEEPING.contains(&kind) => {}
            kind => contents.remarks.unknown(kind),
        }
        if let (Some(node), Some(model)) = (node, &self.model) {
            self.models.insert(node.id, model.clone());
        }
        // Opening an old file gives its entries ids, or new ones. So they are known by their times.
        let id = self.identity(hash_with(micros(at), kind.text()), message);
        Heading {
            session: self.session.clone(),
            agent: None,
            id,
            rank: (node.is_some().into(), 0),
            at,
            node,
            ..Heading::default()
        }
    }

    fn read_header(&mut self, header: Json<'_>, contents: &mut Contents<'_>) {
        self.session = header.get("id").text().into();
        self.seen.clear();
        self.models.clear();
        self.model = contents.name(header.get("modelId"));
        contents.opening();
        contents.stored_as(self.file_key);
        contents.project(header.get("cwd").nonempty());
    }

    /// A nested message has no entry, so it ends as long after its start as it says that it took.
    fn read_nested(&mut self, agent: Name, message: Json<'_>, contents: &mut Contents<'_>) -> Heading {
        let mut at = contents.remarks.time_in_millis(message.get("timestamp"));
        if message.get("role").text() == "assistant" {
            at = at.map(|start| start.plus_ms(message.get("durationMs").int().unwrap_or(0)));
        }
        contents.kind(&["message", message.get("role").text()]);
        match message.get("role").text() {
            "assistant" => read_response(message, contents),
            "toolResult" => read_result(message, contents),
            _ => read_prompt(message.get("content"), contents),
        }
        let id = self.identity(hash(&agent), message);
        Heading { session: self.session.clone(), agent: Some(agent), id, at, ..Heading::default() }
    }

    fn read_run_sum(&self, agent: Name, at: Option<Time>, run: Json<'_>, contents: &mut Contents<'_>) -> Heading {
        let id = hash_with(micros(at), &agent);
        contents.kind(&["usage"]);
        read_sum(run, id, contents);
        Heading { session: self.session.clone(), agent: Some(agent), id, at, ..Heading::default() }
    }

    fn identity(&mut self, seed: u64, message: Json<'_>) -> u64 {
        let identity = hash_with(message.get("timestamp").fingerprint(seed), message.get("toolCallId").text());
        let times_seen = self.seen.entry(identity).or_default();
        *times_seen += 1;
        mix(identity, *times_seen)
    }

    fn read_message(&mut self, message: Json<'_>, at: Option<Time>, contents: &mut Contents<'_>) {
        match message.get("role").text() {
            "user" => read_prompt(message.get("content"), contents),
            "assistant" => {
                self.model = contents.name(message.get("model"));
                read_response(message, contents);
            }
            "toolResult" => {
                read_result(message, contents);
                self.read_work_in_tool(message, at, contents);
            }
            "bashExecution" => contents.composed(Role::User, true, || {
                format!("!{}\n{}", message.get("command").text(), message.get("output").text())
            }),
            "system" => {
                let sections = message.get("sections");
                contents.instructions(sections, message.get("toolsAdded"));
                contents.composed(Role::System, true, || {
                    sections.entries().map(|(_, section)| section.text()).collect::<Vec<_>>().join("\n\n")
                });
            }
            "custom" | "hookMessage" => contents.injected(Role::User, message.get("content")),
            role => contents.remarks.unknown(&format!("message/{role}")),
        }
    }

    /// A tool can call models itself. Its sums count only where its calls are not listed one by one.
    fn read_work_in_tool(&mut self, result: Json<'_>, at: Option<Time>, contents: &mut Contents<'_>) {
        let tool = result.get("toolCallId").text();
        let mut has_runs = false;
        for (position, run) in subagent_runs(result).enumerate() {
            has_runs = true;
            let id = Name::from(format!("{tool}:{position}"));
            self.nested.extend(run.get("messages").items().map(|_| (id.clone(), Nested::Message)));
            self.nested.extend(has_only_sum(run).then(|| (id.clone(), Nested::Sum(at))));
            if let Some(path) = run.get("sessionFile").nonempty() {
                contents.child_stored_as(id.clone(), file_key(path));
            }
            let label = contents.label(run.get("task")).filter(|_| run.get("task").text() != "[prompt redacted]");
            let kind = contents.name(run.get("agent"));
            contents.child(Child { id, spawn_tool: Some(tool.into()), label, kind });
        }
        if !has_runs {
            read_sum(result, hash_with(micros(at), tool), contents);
        }
    }

    /// A call that no message stands for. Older releases did not record the usage of summaries.
    fn read_extra_call(&self, entry: Json<'_>, purpose: Purpose, at: Option<Time>, contents: &mut Contents<'_>) {
        if entry.get("usage").is_some() || !entry.get("fromHook").is_true() {
            let mut call = response(entry, micros(at), contents);
            call.model = call.model.or_else(|| self.model.clone());
            contents.call(Response { purpose, ..call });
        }
    }
}

fn micros(at: Option<Time>) -> u64 {
    at.map_or(0, |at| at.micros().unsigned_abs())
}

/// Archives move, and every run's file is `session.jsonl`. So a file is known by the end of its path: from the nearest
/// name of the form `<time>_<session id>`, or else from where its parent's name would be.
fn file_key(path: &str) -> u64 {
    let length = path_parts(path).position(is_session_name).map_or(4, |position| position + 1);
    path_parts(path).take(length).skip(1).fold(hash(file_stem(path)), hash_with)
}

fn is_session_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_digit()) && name.contains("Z_")
}

fn has_only_sum(run: Json<'_>) -> bool {
    let counters = ["input", "output", "cacheRead", "cacheWrite"].map(|name| run.get("usage").get(name));
    run.get("messages").len() == 0 && counters.iter().any(|counter| counter.is_some() && counter.int() != Some(0))
}

/// The subagents that an extension lists in its tool's result.
fn subagent_runs(message: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    message.get("details").get("results").items().filter(|run| run.get("agent").str().is_some())
}

/// Pi replaces `/skill:NAME` by the skill's text, and puts what else was typed after that.
fn read_prompt(content: Json<'_>, contents: &mut Contents<'_>) {
    let text = text_of(content);
    let name = text.strip_prefix("<skill name=\"").and_then(|rest| rest.split('"').next());
    let Some((name, (skill, typed))) = name.zip(text.split_once("\n</skill>")) else { return contents.prompt(content) };
    let images = content.items().filter(|block| block.get("type").text() == "image").count();
    contents.typed(format!("/skill:{name} {}", typed.trim()).trim_end(), images as u32);
    contents.skill(name);
    contents.composed(Role::User, true, || format!("{skill}\n</skill>"));
}

fn read_tool_call(call: Json<'_>, contents: &mut Contents<'_>) {
    fields!(call; id = "id", name = "name", arguments = "arguments");
    let has_task = || ["task", "tasks", "chain"].iter().any(|key| arguments.get(key).is_some());
    // The same tool lists, inspects and polls subagents, which starts none.
    if name.text() == "subagent" && arguments.get("action").nonempty().is_some() && !has_task() {
        contents.add_tool_call(id.text(), name.text(), ToolSpec::new(Action::Other, "action"), arguments, None);
    } else {
        contents.tool_call(id.text(), name.text(), arguments, None);
    }
}

fn read_response(message: Json<'_>, contents: &mut Contents<'_>) {
    for block in message.get("content").items() {
        match block.get("type").text() {
            "text" => contents.message(Role::Assistant, block),
            "thinking" => contents.message(Role::Reasoning, block.get("thinking")),
            "toolCall" => read_tool_call(block, contents),
            _ => {}
        }
    }
    let start = contents.remarks.time_in_millis(message.get("timestamp"));
    let stop_reason = message.get("stopReason").text();
    let has_failed = stop_reason == "error";
    if has_failed {
        let error = message.get("errorMessage").text();
        let status = error.split(' ').next().and_then(|word| word.parse().ok());
        contents.failure(start, None, status, error);
    }
    let call = response(message, hash_with(micros(start), message.get("responseId").text()), contents);
    if stop_reason == "aborted" {
        contents.interrupt();
    }
    let is_incomplete = stop_reason == "aborted" && call.usage.is_some();
    contents.call(Response { start, has_failed, is_incomplete, ..call });
}

/// Parallel results are all written when the slowest ends, so only a duration tells when one really did.
fn read_result(result: Json<'_>, contents: &mut Contents<'_>) {
    let duration = result.get("durationMs").int().and_then(|ms| ms.try_into().ok());
    let ending = duration.map_or(Ending::WithRecord, |ms| Ending::After { ms });
    let outcome = Outcome::of_failure(result.get("isError").bool());
    contents.tool_result(result.get("toolCallId").text(), result.get("content"), outcome, ending);
    contents.recorded_diff(result.get("details").get("patch"));
    contents.steps(result.get("toolCallId").text(), result.get("nestedCalls").get("calls").items().map(step));
}

fn step(call: Json<'_>) -> Step<'_> {
    fields!(call; name = "name", arguments = "arguments", status = "status", duration = "durationMs");
    let outcome = match status.text() {
        "ok" => Outcome::Succeeded,
        "error" => Outcome::Failed,
        _ => Outcome::Unknown,
    };
    let duration_ms = duration.float().filter(|ms| *ms >= 0.0).map(|ms| ms as i64);
    Step { name: name.text(), arguments, outcome, duration_ms }
}

fn read_sum(holder: Json<'_>, seed: u64, contents: &mut Contents<'_>) {
    let call = response(holder, seed, contents);
    if call.usage.is_some() {
        contents.call(Response { purpose: Purpose::Side, ..call });
    }
}

/// The call that an object with a `usage` describes. Entry ids are too short to be keys, so `seed` holds the entry's
/// time.
fn response(holder: Json<'_>, seed: u64, contents: &mut Contents<'_>) -> Response {
    let model = contents.name(holder.get("responseModel").or(holder.get("model")));
    let usage = read_usage(holder.get("usage"), contents);
    let counters = [usage.input, usage.cache_read, usage.cache_write, usage.output];
    let cost = holder.get("usage").get("cost");
    Response {
        key: counters.into_iter().fold(hash_with(seed, model.as_deref().unwrap_or("pi")), mix),
        model,
        provider: contents.name(holder.get("provider")),
        usage: (usage.total() > 0).then_some(usage),
        cost: contents.remarks.dollars("cost", if cost.is_object() { cost.get("total") } else { cost }),
        ..Response::default()
    }
}

fn read_usage(usage: Json<'_>, contents: &mut Contents<'_>) -> Usage {
    let mut counter = |name: &str| contents.remarks.counter(name, usage.get(name));
    let mut usage = Usage {
        input: counter("input"),
        cache_read: counter("cacheRead"),
        cache_write: counter("cacheWrite"),
        cache_write_1h: counter("cacheWrite1h"),
        output: counter("output"),
        reasoning: counter("reasoning"),
        unsplit: 0,
    };
    // Old releases left Google's cache reads inside the input as well, which only their total gives away.
    if usage.input >= usage.cache_read && counter("totalTokens") + usage.cache_read == usage.total() {
        usage.input -= usage.cache_read;
    }
    usage
}
