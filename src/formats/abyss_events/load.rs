//! Builds a session's tools and items from its events.

use foldhash::HashMap;

use super::event::{Content, Event, Record};
use super::threads::{Threads, pairs};
use crate::session::{Intake};
use crate::formats::capture::follower::Follower;
use crate::formats::capture::history::{History, inherited_count};
use crate::formats::capture::message::Message;
use crate::formats::activity::Assembler;
use crate::session::{Activity, EventNo, Item, ItemKind, Purpose, SessionIndex};

pub fn load(index: &SessionIndex, records: &[(EventNo, Record)], intake: Intake) -> Activity {
    let (numbers, events): (Vec<EventNo>, Vec<&Event>) =
        records.iter().filter_map(|(number, record)| Some((*number, record.event()?))).unzip();
    let threads = Threads::new(&events);
    let mut loader = Loader {
        follower: Follower::new(Assembler::new(index, intake)),
        histories: vec![History::default(); threads.streams.len()],
        compactions: HashMap::default(),
    };
    let calls: HashMap<_, _> = pairs(&events).into_iter().map(|pair| (pair.last, numbers[pair.first])).collect();
    for (at, event) in events.into_iter().enumerate() {
        let (out, call) = (&mut loader.follower.out, calls.get(&at).copied().filter(|_| event.is_response));
        out.begin(numbers[at], event.at, Some(event.context.model.clone()));
        out.place(threads.stream_of[at] as u32, threads.stream(at).is_side, call);
        if event.is_response { loader.response(event) } else { loader.request(event) }
    }
    loader.follower.add_foreground_returns();
    loader.follower.out.activity
}

struct Loader<'a> {
    follower: Follower<'a>,
    /// By stream.
    histories: Vec<History<'a>>,
    /// The items of the compactions that wait for their summary, by the id of its response.
    compactions: HashMap<u64, Option<usize>>,
}

impl<'a> Loader<'a> {
    /// The messages that are new to the event's stream, or `None` if it has only flat text.
    fn new_messages(&mut self, event: &'a Event) -> Option<Vec<&'a Message>> {
        let (history, sent) = (&mut self.histories[self.follower.out.here.stream as usize], &event.sent);
        let has_messages = !sent.instructions.is_empty() || sent.body.iter().any(|message| !message.is_empty);
        let only_adds = event.is_response || event.previous.is_some();
        (event.content == Content::Conversation && has_messages)
            .then(|| if only_adds { history.append(sent.body.iter()) } else { history.replace(sent) })
    }

    fn request(&mut self, event: &'a Event) {
        let (new, is_side) = (self.new_messages(event), self.follower.out.here.is_side);
        let (follower, is_compaction) = (&mut self.follower, event.purpose == Some(Purpose::Compaction));
        let opens_inherited = std::mem::take(&mut follower.out.here.is_inherited);
        if new.is_none() {
            flat_text(&mut follower.out, event, |text| !text.is_empty());
        }
        if !is_side {
            follower.call_starts();
        }
        let (new, mut compaction) = (new.unwrap_or_default(), None);
        let inherited = if opens_inherited { inherited_count(&new) } else { 0 };
        for (at, message) in new.iter().enumerate() {
            follower.out.here.is_inherited = at < inherited;
            if !(is_compaction && message.is_from("user")) {
                follower.out.message(message.role.clone(), message.text().unwrap_or_default(), false);
            } else if compaction.is_none() {
                let texts: Vec<_> = new.iter().filter(|new| new.is_from("user")).filter_map(|new| new.text()).collect();
                compaction = Some(follower.out.compaction(Some(texts.join("\n\n").into())));
            }
            if !is_side {
                follower.read_notices(0, message);
            }
        }
        if is_compaction {
            let item = compaction.unwrap_or_else(|| follower.out.compaction(None));
            self.compactions.extend(event.response.map(|response| (response, item)));
        }
        follower.out.here.is_inherited = opens_inherited;
        event.sent.results.iter().for_each(|outcome| follower.tool_result(outcome));
    }

    fn response(&mut self, event: &'a Event) {
        let (new, out) = (self.new_messages(event), &mut self.follower.out);
        match (event.response.and_then(|response| self.compactions.remove(&response)), new) {
            (Some(compaction), new) => {
                // The newest generation has no flat text.
                let said = new.iter().flatten().filter(|message| message.is_from("assistant"));
                let said = || said.filter_map(|message| message.text()).collect::<Vec<_>>().join("\n");
                let summary = event.text.as_deref().map_or_else(said, str::to_owned);
                out.fill_output(compaction, Some(summary.trim()).filter(|text| !text.is_empty()).map(Into::into));
            }
            (None, Some(new)) => {
                new.iter().for_each(|message| {
                    _ = out.message(message.role.clone(), message.text().unwrap_or_default(), false)
                });
            }
            (None, None) => flat_text(out, event, |text| !text.trim().is_empty()),
        }
        event.asked.calls.iter().for_each(|call| self.follower.tool_call(call));
    }
}

fn flat_text(out: &mut Assembler<'_>, event: &Event, is_shown: fn(&str) -> bool) {
    if let Some(text) = event.text.clone().filter(|text| is_shown(text)) {
        out.item(Item { kind: ItemKind::Text, text: Some(text), ..Item::default() });
    }
}
