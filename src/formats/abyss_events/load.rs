//! Builds a session's tools and items from its events.

use foldhash::HashMap;

use super::event::{Content, Event, Record};
use super::pairs::pairs;
use super::streams::Streams;
use crate::formats::activity::Assembler;
use crate::formats::capture::follower::Follower;
use crate::formats::capture::history::{History, inherited_count};
use crate::formats::capture::message::Message;
use crate::formats::capture::sent::Sent;
use crate::session::{Activity, Body, EventNo, Intake, MAIN, Purpose, Role, SessionIndex, Text};

pub fn load(index: &SessionIndex, records: &[(EventNo, Record)], intake: Intake) -> Activity {
    let (numbers, events): (Vec<EventNo>, Vec<&Event>) =
        records.iter().filter_map(|(number, record)| Some((*number, record.event()?))).unzip();
    let streams = Streams::new(&events);
    let mut loader = Loader {
        follower: Follower::new(Assembler::new(index, intake)),
        histories: vec![History::default(); streams.list.len()],
        set_aside: HashMap::default(),
        main_stream: None,
        compactions: HashMap::default(),
    };
    let call_ending_at: HashMap<usize, EventNo> =
        pairs(&events).into_iter().map(|pair| (pair.last, numbers[pair.first])).collect();
    for (position, event) in events.into_iter().enumerate() {
        let out = &mut loader.follower.out;
        let call = if event.is_response { call_ending_at.get(&position).copied() } else { None };
        out.begin(numbers[position], event.at, Some(event.context.model.clone()));
        out.place(streams.numbers[position] as u32, streams.of(position).is_side, call);
        if event.is_response {
            loader.add_response(event);
        } else {
            loader.add_request(event);
        }
    }
    loader.follower.add_foreground_returns();
    loader.follower.out.finish()
}

struct Loader<'a> {
    follower: Follower<'a>,
    /// The history of each stream, by the stream's number.
    histories: Vec<History<'a>>,
    /// The conversations that a stream has turned away from, by the stream and the hash of their first message.
    set_aside: HashMap<(usize, Option<u64>), History<'a>>,
    main_stream: Option<usize>,
    /// The items of the compactions that wait for their summary, by the id of its response.
    compactions: HashMap<u64, Option<usize>>,
}

impl<'a> Loader<'a> {
    /// The messages that are new to the event's stream, or `None` if it has only flat text.
    fn new_messages(&mut self, event: &'a Event) -> Option<Vec<&'a Message>> {
        if event.content != Content::Conversation || !event.sent.has_messages() {
            return None;
        }
        let here = &self.follower.out.here;
        let stream = here.stream as usize;
        if here.agent == MAIN && !here.is_side {
            self.main_stream = Some(stream);
        }
        if event.is_response || event.previous.is_some() {
            return Some(self.histories[stream].append(event.sent.body.iter()));
        }
        // Where streams have no names, several conversations can take turns in one.
        if !event.names_streams && !self.histories[stream].is_continued_by(&event.sent) {
            self.switch_history(stream, &event.sent);
        }
        Some(self.histories[stream].replace(&event.sent))
    }

    /// Goes back to the conversation that a request continues, if that has been shown before.
    fn switch_history(&mut self, stream: usize, sent: &Sent) {
        let current = &self.histories[stream];
        self.set_aside.insert((stream, current.opening()), current.clone());
        let opening = sent.body.iter().find(|message| !message.is_empty).map(|message| message.hash);
        let main = self.main_stream.map(|main| &self.histories[main]).filter(|main| main.is_continued_by(sent));
        if let Some(earlier) = self.set_aside.remove(&(stream, opening)).or(main.cloned()) {
            self.histories[stream] = earlier;
        }
    }

    fn add_request(&mut self, event: &'a Event) {
        let opens_inherited = std::mem::take(&mut self.follower.out.here.is_inherited);
        let is_side = self.follower.out.here.is_side;
        if !is_side {
            self.follower.call_starts();
        }
        let new = self.new_messages(event);
        if new.is_none() {
            self.add_flat_text(event.text.as_ref().filter(|text| !text.is_empty()));
        }
        let new = new.unwrap_or_default();
        let inherited = if opens_inherited { inherited_count(&new) } else { 0 };
        // What a compaction's request says in the user's name is one item, where the first such message stood.
        let mut awaits_compaction = event.purpose == Some(Purpose::Compaction);
        for (position, message) in new.iter().enumerate() {
            self.follower.out.here.is_inherited = position < inherited;
            if event.purpose != Some(Purpose::Compaction) || message.role != Role::User {
                let is_injected = message.role == Role::User && message.title.is_none();
                self.follower.out.message(message.role.clone(), message.text(), is_injected);
            } else if awaits_compaction {
                self.add_compaction(event, Some(joined_text(&new, Role::User, "\n\n")));
                awaits_compaction = false;
            }
            if !is_side {
                self.follower.read_notices(0, message);
            }
        }
        if awaits_compaction {
            self.add_compaction(event, None);
        }
        self.follower.out.here.is_inherited = opens_inherited;
        for result in event.sent.results.iter() {
            self.follower.tool_result(result);
        }
    }

    fn add_compaction(&mut self, request: &Event, asked: Option<Text>) {
        let item = self.follower.out.compaction(asked);
        if let Some(response) = request.response {
            self.compactions.insert(response, item);
        }
    }

    fn add_response(&mut self, event: &'a Event) {
        let new = self.new_messages(event);
        if let Some(compaction) = event.response.and_then(|response| self.compactions.remove(&response)) {
            // The newest generation has no flat text.
            let said =
                event.text.clone().unwrap_or_else(|| joined_text(&new.unwrap_or_default(), Role::Assistant, "\n"));
            self.follower.out.fill_summary(compaction, Some(said.trimmed()).filter(|summary| !summary.is_empty()));
        } else if let Some(new) = new {
            for message in new {
                self.follower.out.message(message.role.clone(), message.text(), false);
            }
        } else {
            self.add_flat_text(event.text.as_ref().filter(|text| !text.trim().is_empty()));
        }
        for call in &event.asked.calls {
            self.follower.tool_call(call);
        }
        for result in event.sent.results.iter() {
            self.follower.tool_result(result);
        }
    }

    fn add_flat_text(&mut self, text: Option<&Text>) {
        if let Some(text) = text {
            self.follower.out.item(Body::Text(text.clone()));
        }
    }
}

fn joined_text(messages: &[&Message], role: Role, separator: &str) -> Text {
    let texts: Vec<Text> =
        messages.iter().filter(|message| message.role == role).map(|message| message.text()).collect();
    Text::join(&texts, separator)
}
