//! Reads the part of an event that is about a model: what a request sent, or what its response answered.

use std::cell::Cell;
use std::sync::Arc;

use foldhash::HashMap;

use super::event::Reply;
use super::segment::{Stored, Strings, has_stray_references, with_keys};
use super::usage;
use crate::formats::activity::additions;
use crate::formats::agents::captured_prompt;
use crate::formats::agents::claude_code::prompts;
use crate::formats::capture::message::{Message, MessageMaker, is_instruction};
use crate::formats::capture::sent::{Asked, Sent, SentResult};
use crate::formats::capture::sequence::{Pool, Sequence};
use crate::formats::remarks::Remarks;
use crate::formats::shared::hash::{hash, hash_with};
use crate::input::{Json, fields};
use crate::session::{Addition, AdditionKind, Intake, ProblemKind};

/// The `inference` of one event, with what is needed to look up its strings.
pub struct Source<'a> {
    inference: Json<'a>,
    references: Json<'a>,
    strings: &'a Strings,
    lacks_string: Cell<bool>,
}

impl<'a> Source<'a> {
    pub fn new(inference: Json<'a>, references: Json<'a>, strings: &'a Strings) -> Source<'a> {
        Source { inference, references, strings, lacks_string: Cell::new(has_stray_references(inference, references)) }
    }

    fn text(&self, stored: Stored<'a>) -> &'a str {
        let text = self.strings.text(stored);
        if text.is_none() {
            self.lacks_string.set(true);
        }
        text.unwrap_or_default()
    }

    pub fn report_missing_strings(&self, remarks: &mut Remarks) {
        if self.lacks_string.get() {
            remarks.problem(ProblemKind::Corrupt, "a string reference leads nowhere; kept the event without that text");
        }
    }
}

/// Reads the conversations of one file, and makes each distinct message only once.
pub struct Conversations {
    intake: Intake,
    maker: MessageMaker,
    messages: Pool<Message>,
    results: Pool<SentResult>,
    definitions: HashMap<u64, Arc<[Addition]>>,
}

impl Conversations {
    pub fn new(intake: Intake) -> Conversations {
        Conversations {
            intake,
            maker: MessageMaker::new(intake),
            messages: Pool::default(),
            results: Pool::default(),
            definitions: HashMap::default(),
        }
    }

    pub fn sent(&mut self, source: &Source<'_>) -> Sent {
        let messages = with_keys(source.inference.get("messages"), source.references.get("m")).map(|(message, key)| {
            fields!(message; role = "role", inline = "content", answers = "toolUseIds");
            let content = Stored { inline, key };
            let has_results = answers.is_some();
            (content.spelling(hash_with(has_results.into(), role.text())), (role.text(), content, has_results))
        });
        let mut messages = messages.peekable();
        let mut make = |(role, content, has_results)| {
            let text = source.text(content);
            let mut message = message(&mut self.maker, role, text, self.intake);
            // Text beside a tool's result is the program's, such as a skill's body.
            if has_results && !prompts::has_interruption(text) {
                message.title = None;
            }
            message
        };
        let opening = std::iter::from_fn(|| messages.next_if(|(_, (role, ..))| is_instruction(role)));
        let instructions = self.messages.sequence(opening, &mut make);
        let body = self.messages.sequence(messages, make);
        Sent { instructions, body, results: self.results(source) }
    }

    /// `toolset` tells one list of tools from another.
    pub fn definitions(&mut self, source: &Source<'_>, toolset: u64) -> Option<Arc<[Addition]>> {
        let measure = || {
            let tools = with_keys(source.inference.get("tools"), source.references.get("td"));
            let parameters = with_keys(source.inference.get("tools"), source.references.get("tp"));
            let stored =
                |key: Json<'_>| source.strings.text(Stored { inline: Json::default(), key }).map_or(0, str::len);
            let sized = tools.zip(parameters).map(|((tool, description), (_, parameters))| {
                (tool.get("name").text(), tool.to_text().len() + stored(description) + stored(parameters))
            });
            additions::of_tools(AdditionKind::Definition, sized, self.intake).into()
        };
        self.intake.wants_bodies().then(|| self.definitions.entry(toolset).or_insert_with(measure).clone())
    }

    fn results(&mut self, source: &Source<'_>) -> Sequence<SentResult> {
        let results =
            with_keys(source.inference.get("toolResults"), source.references.get("tr")).map(|(result, key)| {
                fields!(result; id = "toolUseId", inline = "content", is_error = "isError");
                let content = Stored { inline, key };
                let has_failed = is_error.is_true();
                (content.spelling(hash_with(has_failed.into(), id.text())), (id.nonempty(), content, has_failed))
            });
        let make = |(id, content, has_failed)| SentResult::new(id, source.text(content), Some(has_failed), self.intake);
        self.results.sequence(results, make)
    }

    /// `client` is the program that asked, and `plugins` holds the proxy's cost record.
    pub fn reply(
        &mut self,
        source: &Source<'_>,
        client: Option<&str>,
        plugins: Json<'_>,
        remarks: &mut Remarks,
    ) -> Reply {
        fields!(source.inference; inline = "completion", calls = "toolCalls", finish = "finishReason", stream = "stream",
            streamed = "streamedResponse");
        let mut asked = Asked::default();
        for call in calls.items() {
            fields!(call; id = "id", name = "name", arguments = "arguments");
            asked.add(client, id.text(), name.text(), arguments, self.intake);
        }
        let stored = Stored { inline, key: source.references.get("c") };
        let text = source.text(stored);
        let completion = self.intake.wants_bodies().then(|| (stored.spelling(hash("assistant")), text));
        let make = |text| message(&mut self.maker, "assistant", text, self.intake);
        let cost = usage::cost_record(plugins);
        Reply {
            completion: self.messages.sequence(completion.into_iter(), make),
            asked,
            is_unfinished: match finish.text() {
                "" => stream.is_true() || streamed.is_true(),
                finish => matches!(finish, "refusal" | "content_filter" | "failed" | "cancelled"),
            },
            usage: usage::usage(source.inference, cost, remarks),
            charge: usage::charge(cost, remarks),
        }
    }
}

fn message(maker: &mut MessageMaker, role: &str, text: &str, intake: Intake) -> Message {
    let mut message = maker.message(role, text);
    match role {
        // A reply's blocks are joined one way as a completion, and another when they are sent back.
        "assistant" => message.hash = hash(&text.split_whitespace().collect::<String>()),
        // This message repeats one of the request's tool results.
        "tool" => {
            message.is_empty = true;
            message.notices.clear();
        }
        "user" => message.title = intake.title(&captured_prompt(text)),
        _ => {}
    }
    message.cue = prompts::cue(text);
    message
}
