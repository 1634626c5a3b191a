//! What `audit` keeps of a session: when it ran commands, which calls need a second look, and where secrets were seen.
//! It holds no command line, and no secret's value.

use serde::{Deserialize, Serialize};

use super::{AgentNo, EventNo, Sighting, Time};

/// Serialized, this is the `risks` section of a record.
#[derive(Default, Serialize, Deserialize)]
pub struct Risks {
    /// Each time is the microseconds since the one before, which takes half the bytes.
    calls: Vec<(AgentNo, EventNo, Option<i64>, Verdict)>,
    pub sightings: Vec<Sighting>,
}

/// A tool call that ran a command, or that a rule flagged.
#[derive(Clone, Copy)]
pub struct Examined {
    pub agent: AgentNo,
    pub event: EventNo,
    pub at: Option<Time>,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Verdict {
    pub is_command: bool,
    pub is_unparsed: bool,
    /// A rule flags the call if the session's own folder is the project. Its repository is known only in a run.
    pub is_flagged: bool,
}

impl Risks {
    pub fn new(calls: impl Iterator<Item = Examined>, sightings: Vec<Sighting>) -> Risks {
        let mut last = 0;
        let mut since_last = |at: Time| at.micros() - std::mem::replace(&mut last, at.micros());
        Risks {
            calls: calls.map(|it| (it.agent, it.event, it.at.map(&mut since_last), it.verdict)).collect(),
            sightings,
        }
    }

    pub fn calls(&self) -> impl Iterator<Item = Examined> {
        let mut last = 0;
        self.calls.iter().map(move |&(agent, event, since_last, verdict)| {
            last += since_last.unwrap_or(0);
            Examined { agent, event, at: since_last.map(|_| Time::from_micros(last)), verdict }
        })
    }
}
