//! What a format can say that a record holds.
//!
//! Text is handed over as JSON and looked at only if it is wanted, so that a plain scan need not parse long strings.

use std::borrow::Cow;

use super::entry::{Child, Ending, Entry, Fact, Heading, Piece, Response, Speaker, Total};
use crate::formats::activity::{Answer, Said, ToolCall, additions, host_of_url};
use crate::formats::agents::{ToolSpec, ToolTable, skill_named};
use crate::formats::index::Spawn;
use crate::formats::remarks::Remarks;
use crate::formats::shared::intern::Names;
use crate::formats::shared::strings::join_texts;
use crate::input::Json;
use crate::session::{Action, Addition, AdditionKind, Intake, Labels, Name, Outcome, Role, Span, Text, Time};

pub struct Contents<'a> {
    /// Reads counters, amounts and times, and reports the impossible ones.
    pub remarks: &'a mut Remarks,
    pub(super) tools: &'static ToolTable,
    pub(super) intake: Intake,
    names: &'a mut Names,
    until: Option<Time>,
    fullness: u16,
    pub(super) facts: Vec<Fact>,
    pub(super) pieces: Vec<Piece>,
}

/// The text of a string, of a block with `text`, or of a list of such blocks.
pub fn text_of(content: Json<'_>) -> Cow<'_, str> {
    if content.is_array() {
        return join_texts(content.items().map(text_of)).into();
    }
    content.get("text").or(content).text().into()
}

/// The blocks of a list that are not text.
fn attachments_in(content: Json<'_>) -> u32 {
    content.items().filter(|block| block.is_object() && !block.get("text").exists()).count() as u32
}

impl<'a> Contents<'a> {
    pub(super) fn new(
        tools: &'static ToolTable,
        intake: Intake,
        names: &'a mut Names,
        remarks: &'a mut Remarks,
    ) -> Self {
        Contents { remarks, tools, intake, names, until: None, fullness: 0, facts: Vec::new(), pieces: Vec::new() }
    }

    pub(super) fn into_entry(self, heading: Heading) -> Entry {
        let until = self.until.max(heading.at);
        Entry { heading, until, fullness: self.fullness, facts: self.facts.into(), pieces: self.pieces.into() }
    }

    /// Whether tools are wanted. If not, a format need not read a tool's output to find how it ended.
    pub fn wants_tools(&self) -> bool {
        self.intake.wants_spans()
    }

    /// Whether the conversation is wanted. If not, a format need read no text but that of a prompt.
    pub fn wants_text(&self) -> bool {
        self.intake.wants_bodies()
    }

    /// A name that many records repeat, such as a model's.
    pub fn name(&mut self, value: Json<'_>) -> Option<Name> {
        self.names.maybe(value.nonempty())
    }

    pub fn label(&self, value: Json<'_>) -> Option<Text> {
        self.intake.title(value.text())
    }

    /// The record's type and subtypes, the most general first.
    pub fn kind(&mut self, kinds: &[&str]) {
        if self.intake.wants_bodies() {
            let named: Vec<&str> = kinds.iter().copied().filter(|kind| !kind.is_empty()).collect();
            self.pieces.push(Piece::Kind(named.join("/")));
        }
    }

    /// Says that the session began at this record's time.
    pub fn opening(&mut self) {
        self.facts.push(Fact::Opening);
    }

    /// For printed output: a run of the program begins with this record, as one must with a file's first. See `runs`.
    pub fn run(&mut self, carries_on: bool) {
        self.facts.push(Fact::Run { carries_on });
    }

    /// Gives the session a title. The last one counts.
    pub fn title(&mut self, title: &str) {
        self.facts.extend(self.intake.title(title).map(Fact::Title));
    }

    /// Gives the session its project. The first one counts.
    pub fn project(&mut self, path: Option<&str>) {
        self.facts.extend(self.names.maybe(path).map(Fact::Project));
    }

    /// The address of the project's repository, or its owner and name.
    pub fn remote(&mut self, remote: Option<&str>) {
        self.facts.extend(self.names.maybe(remote).map(Fact::Remote));
    }

    /// For a session that names its project only by a key. `name` serves if no record defines that.
    pub fn project_by_key(&mut self, key: u64, name: Option<&str>) {
        self.facts.push(Fact::ProjectKey(key, self.names.maybe(name)));
    }

    pub fn define_project(&mut self, key: u64, path: &str) {
        self.facts.push(Fact::ProjectOfKey(key, self.intake.whole(path)));
    }

    /// Sets the branch of the calls that follow.
    pub fn branch(&mut self, branch: Option<&str>) {
        self.facts.extend(self.names.maybe(branch).map(Fact::Branch));
    }

    /// Sets the program's version for the calls that follow.
    pub fn version(&mut self, version: Option<&str>) {
        self.facts.extend(self.names.maybe(version).map(Fact::Version));
    }

    /// What a person typed, which starts a turn, or a subagent's task, which does not.
    pub fn prompt(&mut self, content: Json<'_>) {
        self.facts.push(Fact::Prompt(self.intake.title(&text_of(content))));
        self.message(Role::User, content);
    }

    /// A turn starts, with a prompt that the source does not hold.
    pub fn unrecorded_prompt(&mut self) {
        self.facts.push(Fact::Prompt(None));
    }

    /// Like [`Self::prompt`], for a text that had to be taken out of a wrapper.
    pub fn typed(&mut self, text: &str, attachments: u32) {
        self.count_one();
        self.facts.push(Fact::Prompt(self.intake.title(text)));
        self.add_text(Role::User, text, false, attachments);
    }

    /// A skill or slash command was invoked, by this record's prompt or after it.
    pub fn skill(&mut self, name: &str) {
        self.facts.extend(skill_named(name).map(Fact::Skill));
    }

    /// The person stopped the agent. Several records may tell of one such stop.
    pub fn interrupt(&mut self) {
        self.count_one();
        self.facts.push(Fact::Interrupt);
    }

    pub fn message(&mut self, role: Role, content: Json<'_>) {
        self.add_message(role, content, false);
    }

    /// Text that the program gave the model.
    pub fn injected(&mut self, role: Role, content: Json<'_>) {
        self.add_message(role, content, true);
    }

    /// The system prompt, as any value that holds its text, and the list of tools that the model is offered.
    pub fn instructions(&mut self, system: Json<'_>, tools: Json<'_>) {
        if self.intake.wants_bodies() {
            let mut all = additions::of_definitions(tools, self.intake);
            let target = Some(self.intake.whole(Addition::SYSTEM));
            all.push(Addition::new(AdditionKind::Definition, target, system.text_bytes() as usize));
            self.pieces.push(Piece::Additions(all));
        }
    }

    fn add_message(&mut self, role: Role, content: Json<'_>, is_injected: bool) {
        self.count_one();
        if self.intake.wants_bodies() {
            self.add_text(role, &text_of(content), is_injected, attachments_in(content));
        }
    }

    /// A message that is put together from several values. `text` is called only if it is wanted.
    pub fn composed(&mut self, role: Role, is_injected: bool, text: impl FnOnce() -> String) {
        self.count_one();
        if self.intake.wants_bodies() {
            self.add_text(role, &text(), is_injected, 0);
        }
    }

    fn add_text(&mut self, role: Role, text: &str, is_injected: bool, attachments: u32) {
        let said = Said::new(role, text, attachments, self.intake);
        self.pieces.extend(said.map(|said| Piece::Message(said.injected(is_injected))));
    }

    /// Says that the record is a message whose content is in parts, which are records of their own.
    pub fn speaker(&mut self, speaker: Speaker) {
        self.facts.push(Fact::Speaker(speaker));
    }

    /// The text of a part. Its speaker is given by the message that the part belongs to.
    pub fn words(&mut self, text: &str, attachments: u32, is_injected: bool) {
        self.count_one();
        if !is_injected {
            self.facts.push(Fact::Words(self.intake.title(text)));
        }
        let said = Said::new(Role::Assistant, text, attachments, self.intake);
        self.pieces.extend(said.map(|said| Piece::Words(said.injected(is_injected))));
    }

    /// A part shows that the model was still answering at this time.
    pub fn answering(&mut self, at: Option<Time>) {
        self.facts.extend(at.map(Fact::Answering));
    }

    /// A part has the usage of one request. It counts only if its message has several.
    pub fn step(&mut self, call: Response) {
        self.facts.push(Fact::Step(Box::new(call)));
    }

    /// The record is part of a response whose call another record tells.
    pub fn responding(&mut self, model: Option<Name>) {
        if self.intake.wants_spans() {
            self.pieces.push(Piece::Responding(model.unwrap_or_else(|| Labels::UNKNOWN_MODEL.into())));
        }
    }

    /// The program's own total. What it holds beyond the session's calls is counted as not itemised.
    pub fn total(&mut self, total: Total) {
        self.facts.push(Fact::Total(Box::new(total)));
    }

    pub fn call(&mut self, call: Response) {
        self.count_one();
        self.until = self.until.max(call.end);
        self.facts.push(Fact::Call(Box::new(call)));
    }

    /// A request has failed. Without a start it followed the record before, and without an end it ends at this one.
    pub fn failure(&mut self, start: Option<Time>, end: Option<Time>, status: Option<u16>, message: &str) {
        self.count_one();
        self.facts.push(Fact::Input);
        if self.intake.wants_spans() {
            self.pieces.push(Piece::Failure { start, end, status, message: self.intake.whole(message) });
        }
    }

    /// Without a `start` the tool starts at its record's time.
    pub fn tool_call(&mut self, id: &str, name: &str, arguments: Json<'_>, start: Option<Time>) {
        self.add_tool_call(id, name, self.tools.spec(name), arguments, start);
    }

    /// For a tool that starts a subagent, though its name does not say so. `task` is the argument with its task.
    pub fn spawning_call(&mut self, id: &str, name: &str, arguments: Json<'_>, task: &'static str) {
        self.add_tool_call(id, name, ToolSpec::new(Action::Spawn, task), arguments, None);
    }

    /// For a tool whose arguments, not its name, tell what it does.
    pub fn add_tool_call(&mut self, id: &str, name: &str, spec: ToolSpec, arguments: Json<'_>, start: Option<Time>) {
        self.count_one();
        if spec.action == Action::Spawn {
            let description = spec.main_argument(arguments).and_then(|task| self.intake.title(&task));
            let spawn = Spawn { tool: id.into(), expects_child: true, description, ..Spawn::default() };
            self.facts.push(Fact::Spawn(Box::new(spawn)));
        }
        if self.intake.wants_spans() {
            let mut call = ToolCall::new(id, name, spec, arguments, self.intake);
            if spec.action == Action::Fetch {
                call.host = call.argument.as_deref().filter(|url| url.contains("://")).and_then(host_of_url);
            }
            self.pieces.push(Piece::ToolCall { call: Box::new(call), start });
        }
    }

    pub fn tool_result(&mut self, id: &str, output: Json<'_>, outcome: Outcome, ending: Ending) {
        self.count_one();
        self.facts.push(Fact::Input);
        if outcome.is_error() {
            self.facts.push(Fact::FailedTool(id.into()));
        }
        if let Ending::At(end) = ending {
            self.until = self.until.max(Some(end));
        }
        if self.intake.wants_spans() {
            let mut answer = Answer::new(Some(id), &text_of(output), outcome, self.intake);
            answer.attachments = attachments_in(output);
            self.pieces.push(Piece::ToolResult { answer: Box::new(answer), ending });
        }
    }

    /// Follows a tool's result, with the unified diff of the file that it edited. Unlike the call, a diff has whole
    /// lines, and tells what a written file held.
    pub fn recorded_diff(&mut self, diff: Json<'_>) {
        if self.intake.wants_bodies()
            && let Some(Piece::ToolResult { answer, .. }) = self.pieces.last_mut()
        {
            let diff = diff.text();
            answer.hunks = diff.find("\n@@ -").map(|end| self.intake.whole(&diff[end + 1..]));
        }
    }

    pub fn compaction(&mut self, summary: Json<'_>, tokens_before: Option<u64>) {
        self.count_one();
        self.facts.push(Fact::Compaction { tokens_before });
        if self.intake.wants_bodies() {
            let summary = summary.is_some().then(|| self.intake.whole(&text_of(summary)));
            self.pieces.push(Piece::Compaction { summary });
        }
    }

    /// A person was asked to allow the tool with this id, and has answered.
    pub fn permission(&mut self, tool: Name, question: Span) {
        if self.intake.wants_spans() {
            self.pieces.push(Piece::Permission { tool, question });
        }
    }

    pub fn child(&mut self, child: Child) {
        self.facts.push(Fact::Child(Box::new(child)));
    }

    /// This record's subagent has ended. Without this, a subagent returns with the result of the tool that started it.
    pub fn returned(&mut self) {
        if self.intake.wants_spans() {
            self.pieces.push(Piece::Return);
        }
    }

    /// This record's session is a subagent of the session `parent`.
    pub fn parent(&mut self, parent: &str) {
        self.facts.push(Fact::Parent(parent.into()));
    }

    fn count_one(&mut self) {
        self.fullness = self.fullness.saturating_add(1);
    }
}
