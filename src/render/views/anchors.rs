//! The places on a session's page that an address can name.
//!
//! Every event has one, so that any result can link to its evidence without knowing how the conversation is laid out.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use crate::analysis::trajectory::Trajectory;
use crate::session::{EventNo, Name, SharedSort, TurnNo};

pub fn name_of(event: EventNo) -> String {
    format!("e{event}")
}

pub struct Anchors {
    /// Tells sessions apart on a page that has several.
    pub prefix: String,
    /// The anchors of each item, by its position.
    pub items: Vec<ItemAnchors>,
    /// The events that no item follows.
    pub last: Vec<EventNo>,
    tools: HashMap<Name, usize>,
    responses: HashMap<EventNo, usize>,
    landings: HashMap<EventNo, usize>,
}

#[derive(Default)]
pub struct ItemAnchors {
    /// `e12`, and `e12-2` for the second item of that event.
    pub name: String,
    /// The event of the item's output, unless that is another item's own.
    pub output: Option<EventNo>,
    /// Events that show nothing, and lead here instead.
    pub others: Vec<EventNo>,
}

impl Anchors {
    pub fn new(trajectory: &Trajectory<'_>, prefix: String) -> Anchors {
        let mut anchors = Anchors {
            prefix,
            items: Vec::new(),
            last: Vec::new(),
            tools: HashMap::default(),
            responses: HashMap::default(),
            landings: HashMap::default(),
        };
        let mut uses: HashMap<EventNo, usize> = HashMap::default();
        for (position, item) in trajectory.items.iter().enumerate() {
            let uses = uses.entry(item.place.event).or_default();
            *uses += 1;
            anchors.landings.entry(item.place.event).or_insert(position);
            let suffix = if *uses > 1 { format!("-{uses}") } else { String::new() };
            anchors.items.push(ItemAnchors { name: name_of(item.place.event) + &suffix, ..ItemAnchors::default() });
            if !item.place.is_inherited {
                anchors.tools.extend(item.tool_id().map(|id| (id.into(), position)));
            }
            if let Some(call) = item.place.call {
                anchors.responses.entry(call).or_insert(position);
            }
        }
        for (position, item) in trajectory.items.iter().enumerate() {
            let Some(output) = item.output() else { continue };
            anchors.items[position].output = anchors.claim(output.event, position);
            output.parts.iter().for_each(|(event, _)| anchors.lead(*event, position));
        }
        for step in &trajectory.activity.steps {
            if let Some(&script) = anchors.tools.get(step.call_id()) {
                anchors.tools.insert(step.id.clone(), script);
                anchors.lead(step.event, script);
            }
        }
        let mut by_event: Vec<(EventNo, usize)> =
            trajectory.items.iter().map(|item| item.place.event).zip(0..).collect();
        by_event.shared_sort();
        for event in EventNo::all().take(trajectory.index.events as usize) {
            let next =
                by_event.get(by_event.partition_point(|(other, _)| *other < event)).map(|(_, position)| position);
            let response = anchors.responses.get(&event).copied();
            let is_own = response.is_some() || anchors.landings.contains_key(&event);
            anchors.lead(event, response.or(next.copied()).unwrap_or(trajectory.items.len()));
            // On a page with a part of the session, the next item may have nothing to do with the event.
            if trajectory.is_partial && !is_own {
                anchors.landings.remove(&event);
            }
        }
        anchors
    }

    /// Gives an event to the item at a position, and returns it, unless another item has it.
    fn claim(&mut self, event: EventNo, position: usize) -> Option<EventNo> {
        let Entry::Vacant(landing) = self.landings.entry(event) else { return None };
        landing.insert(position);
        Some(event)
    }

    fn lead(&mut self, event: EventNo, position: usize) {
        let claimed = self.claim(event, position);
        self.items.get_mut(position).map_or(&mut self.last, |item| &mut item.others).extend(claimed);
    }

    /// The position of the item that an event's address leads to, or the number of items if it leads to the end.
    pub fn landing(&self, event: EventNo) -> Option<usize> {
        self.landings.get(&event).copied()
    }

    pub fn id(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    pub fn link(&self, name: &str) -> String {
        format!("#{}{name}", self.prefix)
    }

    pub fn link_to_event(&self, event: EventNo) -> String {
        self.link(&name_of(event))
    }

    /// Selects a span of the timeline, and zooms to it.
    pub fn link_to_span(&self, kind: &str, name: &str) -> String {
        self.link(&format!("span={kind}-{name}"))
    }

    pub fn of_tool(&self, id: &str) -> Option<String> {
        Some(self.items[*self.tools.get(id)?].name.clone())
    }

    /// The first item of a call's response.
    pub fn of_call(&self, call: EventNo) -> String {
        self.responses.get(&call).map_or_else(|| name_of(call), |position| self.items[*position].name.clone())
    }

    pub fn of_turn(turn: TurnNo) -> String {
        format!("t{turn}")
    }
}
