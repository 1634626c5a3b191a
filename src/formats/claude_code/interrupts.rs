//! Gives each interrupt to one session. A fork copies the line, and only the line's id tells the copy from a new one.

use foldhash::HashMap;

use super::event::Event;
use super::log::Log;
use crate::formats::places::{EventRef, Fragment};

/// The line that counts for each interrupt, by the id that its copies share.
pub struct Interrupts(HashMap<u64, (EventRef, bool)>);

impl Interrupts {
    /// An interrupt goes to the session that owns the response before it, or else to the first that has it.
    pub fn settle(logs: &[Log<'_>], fragments: &[Fragment<'_, Event>]) -> Interrupts {
        let mut lines = HashMap::default();
        for log in logs.iter().filter(|log| log.context.agent.is_none()) {
            let mut owns_response = false;
            for line in &log.lines {
                if let Some(draft) = log.drafts.get(line.draft as usize) {
                    owns_response = draft.is_owned;
                } else if line.place.of(fragments).is_interrupt() {
                    let holder = lines.entry(line.place.of(fragments).id).or_insert((line.place, owns_response));
                    if owns_response && !holder.1 {
                        *holder = (line.place, true);
                    }
                }
            }
        }
        Interrupts(lines)
    }

    pub fn counts(&self, place: EventRef, event: &Event) -> bool {
        event.is_interrupt() && self.0.get(&event.id).is_some_and(|(counted, _)| *counted == place)
    }
}
