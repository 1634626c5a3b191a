//! The order in which a session's calls, edits and commands happened.
//!
//! Event numbers give it only within one agent: a subagent's events may all be numbered after the main agent's. Times
//! alone would not do either, since some sources lack them. So a subagent's work is placed among the main agent's calls.

use crate::session::{Call, EventNo, MAIN, SessionIndex, Time};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// The main agent's own event, or its latest call when a subagent's began.
    in_main: Option<EventNo>,
    subagent_at: Option<Time>,
    event: EventNo,
}

pub struct Order<'a> {
    session: &'a SessionIndex,
    main_calls: Vec<&'a Call>,
}

impl<'a> Order<'a> {
    pub fn new(session: &'a SessionIndex) -> Self {
        Order { session, main_calls: session.calls.iter().filter(|call| call.agent == MAIN).collect() }
    }

    pub fn of_call(&self, call: &Call) -> Moment {
        if call.agent == MAIN {
            return Moment::in_main(call.event);
        }
        let start = |call: &Call| call.span.start.or(call.at);
        let earlier = self.main_calls.partition_point(|main| match start(call) {
            Some(at) => start(main) <= Some(at),
            None => main.turn < call.turn,
        });
        let in_main = self.main_calls[..earlier].last().map(|main| main.event);
        Moment { in_main, subagent_at: start(call), event: call.event }
    }

    /// A subagent's event follows the call that it is part of.
    pub fn of_event(&self, event: EventNo) -> Moment {
        let agent = self.session.placements.of(event).agent;
        let call = if agent == MAIN { None } else { self.session.call_at(agent, event) };
        call.map_or(Moment::in_main(event), |call| Moment { event, ..self.of_call(call) })
    }

    /// The positions of these events, each with its moment, the earliest first.
    pub fn sorted(&self, events: impl Iterator<Item = EventNo>) -> Vec<(Moment, usize)> {
        let mut moments: Vec<_> = events.map(|event| self.of_event(event)).zip(0..).collect();
        moments.sort_unstable();
        moments
    }
}

impl Moment {
    fn in_main(event: EventNo) -> Moment {
        Moment { in_main: Some(event), subagent_at: None, event }
    }

    pub fn event(self) -> EventNo {
        self.event
    }
}
