//! Reads an event's messages, its tool calls and its tool results.

use super::shape::Fields;
use crate::formats::agents::captured_prompt;
use crate::formats::capture::message::{Message, MessageMaker, is_instruction};
use crate::formats::capture::sent::{Asked, Sent, SentResult};
use crate::formats::capture::sequence::{Pool, Sequence};
use crate::formats::shared::hash::{hash, hash_with};
use crate::input::{Json, fields};
use crate::session::Intake;

/// An element of a conversation.
#[derive(Clone, Copy)]
struct Entry<'a> {
    role: &'a str,
    text: &'a str,
    id: Option<u64>,
}

impl<'a> Entry<'a> {
    fn read(entry: Json<'a>) -> Entry<'a> {
        fields!(entry; role = "role", text = "text", id = "id", item = "item_id");
        Entry { role: role.text(), text: text.text(), id: id.or(item).str().map(hash) }
    }

    fn with_hash(self) -> (u64, Entry<'a>) {
        (hash_with(hash_with(self.id.unwrap_or(0), self.role), self.text), self)
    }
}

/// Reads the conversations of one file, and makes each distinct message only once.
pub struct Conversations {
    intake: Intake,
    maker: MessageMaker,
    messages: Pool<Message>,
    results: Pool<SentResult>,
}

impl Conversations {
    pub fn new(intake: Intake) -> Conversations {
        Conversations { intake, maker: MessageMaker::new(intake), messages: Pool::default(), results: Pool::default() }
    }

    /// The event's messages, if it has them whole, or has no other text.
    pub fn messages(&mut self, fields: &Fields<'_>) -> Option<Sent> {
        fields!(fields.conversation; messages = "messages", entries = "entries", completeness = "completeness");
        let list = entries.or(messages);
        let is_message = |entry: Json<'_>| entry.get("role").str().is_some() && entry.get("text").str().is_some();
        let is_all_there_is =
            completeness.text() == "partial" && list.len() > 0 && fields.event.get("text").nonempty().is_none();
        let is_usable = completeness.text() == "complete" || is_all_there_is;
        if !is_usable || !list.is_array() || !list.items().all(is_message) {
            return None;
        }
        let is_tool = |entry: &Entry<'_>| entries.is_array() && matches!(entry.role, "tool_call" | "tool_result");
        let said = list.items().map(Entry::read).filter(|entry| !is_tool(entry));
        let opening = if fields.is_response() {
            0
        } else if entries.is_array() {
            said.clone().take_while(|entry| is_instruction(entry.role)).count()
        } else {
            usize::from(fields.conversation.get("instructions_present").is_true())
        };
        let mut said = said.map(Entry::with_hash);
        let mut make = |entry: Entry<'_>| {
            let mut message = self.maker.message(entry.role, entry.text);
            message.id = entry.id;
            if entry.role == "user" {
                message.title = self.intake.title(&captured_prompt(entry.text));
            }
            message
        };
        let instructions = self.messages.sequence(said.by_ref().take(opening), &mut make);
        Some(Sent { instructions, body: self.messages.sequence(said, make), results: Sequence::default() })
    }

    pub fn results(&mut self, fields: &Fields<'_>) -> Sequence<SentResult> {
        let results = tools(fields, "tool_result", "tool_results").map(|result| {
            fields!(result; id = "call_id", output = "output", text = "text");
            let output = output.or(text).text();
            (hash_with(hash(id.text()), output), (id.nonempty(), output))
        });
        self.results.sequence(results, |(id, output)| SentResult::new(id, output, None, self.intake))
    }

    pub fn asked(&self, fields: &Fields<'_>) -> Asked {
        let mut asked = Asked::default();
        for call in tools(fields, "tool_call", "tool_calls") {
            fields!(call; id = "call_id", name = "name", input = "input", text = "text");
            asked.add(fields.agent.str(), id.text(), name.text(), input.or(text), self.intake);
        }
        asked
    }
}

/// How many entries follow the model's last, or 0 if a tool's result is among them.
pub fn new_messages(fields: &Fields<'_>) -> usize {
    let mut count = 0;
    let mut has_result = false;
    for entry in fields.conversation.get("entries").items() {
        match entry.get("role").text() {
            "assistant" | "reasoning" | "tool_call" => {
                count = 0;
                has_result = false;
            }
            "tool_result" => has_result = true,
            _ => count += 1,
        }
    }
    if has_result { 0 } else { count }
}

/// An event's tool calls or results, as `kind` says. `list` is the broker's key for them.
fn tools<'a>(fields: &Fields<'a>, kind: &'a str, list: &str) -> impl Iterator<Item = Json<'a>> + use<'a> {
    let segments = fields.segments.items().filter(move |segment| segment.get("type").text() == kind);
    let mut listed = segments.chain(fields.event.get(list).items()).peekable();
    // For a while the collector sent them both as entries and as lists.
    let entries = if listed.peek().is_some() { Json::default() } else { fields.conversation.get("entries") };
    listed.chain(entries.items().filter(move |entry| entry.get("role").text() == kind))
}
