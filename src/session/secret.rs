//! A secret in a session, known by everything but its value.

use serde::{Deserialize, Serialize};

use super::{EventNo, Name, Time};

/// All the appearances of one value in a session's own history, or in the history that it copied.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sighting {
    pub identity: Identity,
    /// The kind that `--redact` would name in its marker.
    pub kind: Name,
    /// The variable or option that the value stands under.
    pub name: Option<Name>,
    /// The value looks like a real secret, and not like a placeholder or an ordinary word.
    pub is_likely: bool,
    pub is_inherited: bool,
    /// Who wrote the first appearance, and in which event.
    pub source: SecretSource,
    pub event: EventNo,
    pub first_seen: Option<Time>,
    pub last_seen: Option<Time>,
    pub count: u64,
}

/// What tells one value from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Identity {
    /// The first 8 bytes of the value's SHA-256.
    Hash(u64),
    /// A number within the session, for a value so short that its hash would confirm a guess.
    Short(usize),
}

impl Identity {
    /// The first 8 hex digits of the hash.
    pub fn fingerprint(self) -> Option<String> {
        match self {
            Identity::Hash(hash) => Some(format!("{:08x}", hash >> 32)),
            Identity::Short(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SecretSource {
    Person,
    /// A tool, or the agent's program.
    Tool,
    Model,
}

impl SecretSource {
    pub fn name(self) -> &'static str {
        match self {
            SecretSource::Person => "person",
            SecretSource::Tool => "tool",
            SecretSource::Model => "model",
        }
    }
}
