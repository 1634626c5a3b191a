//! Gemini CLI's chats: a header, and messages that are written again whenever they change.
//!
//! ```json
//! {"sessionId": "5e1f", "projectHash": "19ab", "startTime": "2026-10-08T09:00:00Z", "kind": "main"}
//! {"id": "m2", "timestamp": "2026-10-08T09:00:04Z", "type": "gemini", "content": "Done.", "model": "gemini-2.5-pro",
//!  "tokens": {"input": 100, "cached": 40, "output": 10, "thoughts": 5, "tool": 0, "total": 115}}
//! {"$rewindTo": "m1"}
//! ```
//!
//! Old releases keep all messages inside the header. Newer ones edit the history with `$set` and `$patch`, which say
//! what the model sees next, and never undo what was paid for.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use sha2::{Digest, Sha256};

use super::agents::{ToolTable, gemini_cli};
use super::info::FormatInfo;
use super::reader::Claim;
use super::shared::hash::{hash, hash_with};
use super::shared::paths::{file_stem, folders_in, height_of, in_home, last_folders, path_parts};
use super::simple::{Child, Contents, Ending, Heading, Node, Response, SimpleFormat, text_of};
use crate::input::{Json, fields};
use crate::session::{Name, Outcome, Purpose, Role, Time, Usage};

pub struct GeminiCli {
    path: Name,
    session: Name,
    /// Set for a subagent of an old release, whose file has its parent's session id.
    agent: Option<Name>,
    /// The number of messages still to be read of a history that was written out anew.
    left_in_snapshot: usize,
    /// The parent of each message, and in `head` the latest message of the history.
    parents: HashMap<u64, Option<u64>>,
    head: Option<u64>,
}

impl SimpleFormat for GeminiCli {
    const INFO: &'static FormatInfo = &FormatInfo {
        telltales: &["\"projectHash\"", "\"$set\""],
        signatures: &[r#""projectHash""#, r#""gemini" "timestamp" "content""#],
        default_folders,
        companions,
        telling_folders,
        is_plain_text,
        ..FormatInfo::named(gemini_cli::TOOLS.agent)
    };
    const TOOLS: &'static ToolTable = &gemini_cli::TOOLS;

    const NOTE: Option<&'static str> =
        Some("Gemini CLI records no usage for compressions, retries and side calls, so its totals are too low");

    fn claim(record: Json<'_>, path: &str) -> Claim {
        fields!(record; kind = "type", id = "id", timestamp = "timestamp", session = "sessionId", project = "projectHash");
        let is_header = session.str().is_some() && project.str().is_some();
        let is_response = kind.text() == "gemini" && id.is_some() && timestamp.is_some();
        if is_header || is_response {
            Claim::Yes
        } else if record.get("text").is_some() && is_plain_text(path) {
            Claim::Maybe
        } else if record.get("session_id").is_some() && (kind.text() == "init" || record.get("stats").is_object()) {
            Claim::Unsupported("saved `gemini --output-format` output")
        } else {
            Claim::No
        }
    }

    fn new(path: &str) -> GeminiCli {
        let session = file_stem(path).into();
        GeminiCli {
            path: path.into(),
            session,
            agent: None,
            left_in_snapshot: 0,
            parents: HashMap::default(),
            head: None,
        }
    }

    fn parts<'a>(record: Json<'a>, each: &mut dyn FnMut(Json<'a>)) {
        each(record);
        record.get("$set").or(record).get("messages").items().for_each(each);
    }

    fn read(&mut self, part: Json<'_>, contents: &mut Contents<'_>) -> Option<Heading> {
        fields!(part; set = "$set", patch = "$patch", rewind = "$rewindTo", project = "projectHash");
        if self.left_in_snapshot > 0 {
            self.left_in_snapshot -= 1;
            self.read_from_snapshot(part, contents)
        } else if is_plain_text(&self.path) {
            let path = part.get("text").text().trim();
            let digest: String = Sha256::digest(path).iter().map(|byte| format!("{byte:02x}")).collect();
            contents.define_project(hash(&digest), path);
            Some(self.heading(hash(path), None))
        } else if project.is_some() {
            Some(self.read_header(part, contents))
        } else if set.is_some() {
            self.left_in_snapshot = set.get("messages").len();
            let summary = set.get("summary").nonempty()?;
            contents.kind(&["$set", "summary"]);
            contents.title(summary);
            Some(self.heading(hash(summary), None))
        } else if let Some(message) = rewind.str() {
            contents.kind(&["$rewindTo"]);
            self.head = self.parents.get(&hash(message)).copied().flatten();
            let id = hash_with(hash("$rewindTo"), message);
            Some(Heading { node: Some(self.node(id)), ..self.heading(id, None) })
        } else if patch.is_some() {
            None
        } else {
            Some(self.read_message(part, contents))
        }
    }
}

fn default_folders() -> Vec<PathBuf> {
    let mut homes = folders_in("GEMINI_CLI_HOME").unwrap_or_else(|| in_home(""));
    if cfg!(target_os = "macos") {
        homes.extend(in_home(".cache"));
    }
    homes.into_iter().map(|home| home.join(".gemini").join("tmp")).collect()
}

/// A session's subagents are in a folder beside it, whose name starts as the file's name ends.
fn companions(path: &Path) -> Vec<PathBuf> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let Some((_, id_start)) = file_stem(&name).strip_prefix("session-").and_then(|it| it.rsplit_once('-')) else {
        return Vec::new();
    };
    let beside = path.with_file_name(".").read_dir().into_iter().flatten().flatten();
    let named = beside.filter(|entry| entry.file_name().to_string_lossy().starts_with(id_start));
    named.map(|entry| path.with_file_name(entry.file_name())).filter(|folder| folder.is_dir()).collect()
}

fn telling_folders(path: &str) -> &str {
    let outside_chats = usize::from(!file_stem(path).starts_with("session-"));
    last_folders(path, height_of(path, |folder| folder == "chats").map_or(outside_chats, |height| height + 1))
}

fn is_plain_text(path: &str) -> bool {
    path_parts(path).next().is_some_and(|name| name.starts_with(".project_root"))
}

impl GeminiCli {
    fn heading(&self, id: u64, at: Option<Time>) -> Heading {
        Heading { session: self.session.clone(), agent: self.agent.clone(), id, rank: (1, 0), at, ..Heading::default() }
    }

    /// A message that comes again keeps its place in the history.
    fn node(&mut self, id: u64) -> Node {
        if !self.parents.contains_key(&id) {
            self.parents.insert(id, self.head.replace(id));
        }
        Node { id, parent: self.parents[&id] }
    }

    fn read_header(&mut self, header: Json<'_>, contents: &mut Contents<'_>) -> Heading {
        *self = GeminiCli::new(&self.path);
        self.session = header.get("sessionId").text().into();
        let name = file_stem(&self.path);
        if header.get("kind").text() != "subagent" {
            contents.title(header.get("summary").text());
        } else if name.starts_with("session-") {
            self.agent = Some(name.into());
        } else if let Some(folder) = path_parts(&self.path).nth(1).filter(|folder| *folder != "chats") {
            contents.parent(folder);
        }
        let project_folder = path_parts(&self.path).skip_while(|folder| *folder != "chats").nth(1);
        contents.project_by_key(hash(header.get("projectHash").text()), project_folder);
        contents.kind(&["header"]);
        contents.opening();
        let at = contents.remarks.time(header.get("startTime"));
        self.heading(hash_with(hash("header"), header.get("startTime").text()), at)
    }

    /// Compression writes the messages that it keeps again under new ids, so only usage and summaries are taken.
    fn read_from_snapshot(&mut self, message: Json<'_>, contents: &mut Contents<'_>) -> Option<Heading> {
        let id = hash(message.get("id").text());
        let node = self.node(id);
        contents.kind(&["$set", message.get("type").text()]);
        if message.get("tokens").is_object() {
            read_call(message, contents);
        } else if message.get("type").text() == "user" && is_programs(&text_of(message.get("content"))) {
            read_user_message(message, contents);
        }
        let at = contents.remarks.time(message.get("timestamp"));
        Some(Heading { rank: (0, 0), node: Some(node), ..self.heading(id, at) })
    }

    fn read_message(&mut self, message: Json<'_>, contents: &mut Contents<'_>) -> Heading {
        fields!(message; id = "id", kind = "type", timestamp = "timestamp", content = "content");
        contents.kind(&[kind.text()]);
        match kind.text() {
            "user" => read_user_message(message, contents),
            "gemini" => read_response(message, contents),
            "error" if text_of(content).starts_with("[API Error") => {
                contents.failure(None, None, None, &text_of(content))
            }
            "info" if CANCELLATIONS.contains(&text_of(content).trim()) => {
                contents.interrupt();
                contents.injected(Role::System, content);
            }
            "info" | "warning" | "error" => contents.injected(Role::System, content),
            kind => contents.remarks.unknown(kind),
        }
        let id = if id.is_some() { hash(id.text()) } else { message.fingerprint(0) };
        let at = contents.remarks.time(timestamp);
        Heading { node: Some(self.node(id)), ..self.heading(id, at) }
    }
}

/// What the program notes when the person stops it.
const CANCELLATIONS: [&str; 2] = ["Request cancelled.", "User cancelled the request."];

/// The name of the command that was typed, if the program sent other words in its place. A path stays as it was typed.
fn expanded_command<'a>(typed: &'a str, sent: &str) -> Option<&'a str> {
    let name = typed.strip_prefix('/')?.split(char::is_whitespace).next()?;
    (!name.contains('/') && !sent.starts_with(&typed[..1 + name.len()])).then_some(name)
}

fn is_programs(text: &str) -> bool {
    ["<session_context>", "<hook_context>", "<state_snapshot>"].iter().any(|opening| text.starts_with(opening))
}

fn read_user_message(message: Json<'_>, contents: &mut Contents<'_>) {
    let content = message.get("content");
    // Such a message only repeats the results that the response before it has.
    if content.items().any(|part| part.get("functionResponse").is_some()) {
        return;
    }
    let text = text_of(content);
    if text.starts_with("<state_snapshot>") {
        contents.compaction(content, None);
        let key = message.get("id").fingerprint(message.get("timestamp").fingerprint(0));
        contents.call(Response { key, purpose: Purpose::Compaction, ..Response::default() });
    } else if is_programs(&text) {
        contents.project(workspace_in(&text));
        contents.injected(Role::User, content);
    } else {
        contents.prompt(message.get("displayContent").or(content));
        if let Some(name) = expanded_command(&text_of(message.get("displayContent")), &text) {
            contents.skill(name);
        }
    }
}

/// The first directory that the opening context lists.
fn workspace_in(context: &str) -> Option<&str> {
    let (_, list) = context.split_once("**Workspace Directories:**")?;
    list.trim_start().lines().next()?.strip_prefix("- ").map(str::trim)
}

fn read_response(message: Json<'_>, contents: &mut Contents<'_>) {
    if !message.get("tokens").is_some() && !message.get("model").is_some() {
        contents.injected(Role::Assistant, message.get("content"));
        return;
    }
    for thought in message.get("thoughts").items() {
        let text = || format!("{}\n{}", thought.get("subject").text(), thought.get("description").text());
        contents.composed(Role::Reasoning, false, text);
    }
    contents.message(Role::Assistant, message.get("content"));
    read_call(message, contents);
    for tool in message.get("toolCalls").items() {
        read_tool(tool, message, contents);
    }
}

fn read_call(message: Json<'_>, contents: &mut Contents<'_>) {
    let tokens = message.get("tokens");
    let mut counter = |name: &str| contents.remarks.counter(name, tokens.get(name));
    let cached = counter("cached");
    let thoughts = counter("thoughts");
    let usage = Usage {
        input: counter("input").saturating_sub(cached) + counter("tool"),
        cache_read: cached,
        output: counter("output") + thoughts,
        reasoning: thoughts,
        ..Usage::default()
    };
    let usage = contents.remarks.check_total(usage, "total", tokens.get("total"));
    let id = message.get("id");
    let key = if id.is_some() { id } else { message }.fingerprint(hash("gemini-cli"));
    let model = contents.name(message.get("model"));
    contents.call(Response { key, model, usage: tokens.is_object().then_some(usage), ..Response::default() });
}

fn read_tool(tool: Json<'_>, message: Json<'_>, contents: &mut Contents<'_>) {
    fields!(tool; id = "id", name = "name", arguments = "args", status = "status", result = "result");
    let id = id.or(message.get("id")).text();
    // Old releases name the tool after its subagent.
    if name.is_some() && tool.get("resultDisplay").get("agentName").str() == name.str() {
        contents.spawning_call(id, name.text(), arguments, "objective");
    } else {
        contents.tool_call(id, name.text(), arguments, None);
    }
    if let Some(agent) = tool.get("agentId").nonempty() {
        let kind = contents.name(arguments.get("agent_name"));
        contents.child(Child { id: agent.into(), spawn_tool: Some(id.into()), kind, label: None });
    }
    let responses = result.items().map(|part| part.get("functionResponse"));
    let own = responses.clone().find(|response| response.get("id").text() == id).or(responses.clone().next());
    let response = own.unwrap_or_default().get("response");
    let output = response.get("output").or(response.get("error")).or(tool.get("resultDisplay"));
    let outcome = match status.text() {
        "success" if contents.wants_tools() && name.text() == gemini_cli::SHELL && has_failed(output.text()) => {
            Outcome::Failed
        }
        "success" => Outcome::Succeeded,
        "error" => Outcome::Failed,
        "cancelled" => Outcome::Denied,
        _ => return,
    };
    let ending = contents.remarks.time(tool.get("timestamp")).map_or(Ending::WithRecord, Ending::At);
    contents.tool_result(id, output, outcome, ending);
    contents.recorded_diff(tool.get("resultDisplay").get("fileDiff"));
}

/// Whether a command failed. Its status is `success` even then, so only the lines around its output tell.
fn has_failed(output: &str) -> bool {
    let last = |label: &str| output.lines().rev().find_map(|line| line.strip_prefix(label)).map(str::trim);
    let is_nonzero = |value: &str| value.parse::<i64>().is_ok_and(|number| number != 0);
    let opening = output.trim_start().trim_start_matches("<untrusted_context>").trim_start();
    opening.starts_with("Command was automatically cancelled")
        || last("Exit Code: ").is_some_and(is_nonzero)
        || last("Signal: ").is_some_and(|signal| is_nonzero(signal) || signal.starts_with("SIG"))
}
