//! The numbers by which the parts of a session refer to one another.

use std::fmt;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

/// An agent of a session. It indexes any list that has an element for each of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AgentNo(u32);

/// The main agent is always the first.
pub const MAIN: AgentNo = AgentNo(0);

impl AgentNo {
    /// The main agent's number, and then the subagents'.
    pub fn all() -> impl Iterator<Item = AgentNo> + Clone {
        (0..).map(AgentNo)
    }

    pub fn subagents() -> impl Iterator<Item = AgentNo> + Clone {
        (1..).map(AgentNo)
    }

    pub fn at(position: usize) -> AgentNo {
        AgentNo(position as u32)
    }

    pub fn position(self) -> usize {
        self.0 as usize
    }
}

impl<T> Index<AgentNo> for Vec<T> {
    type Output = T;

    fn index(&self, agent: AgentNo) -> &T {
        &self[agent.position()]
    }
}

impl<T> IndexMut<AgentNo> for Vec<T> {
    fn index_mut(&mut self, agent: AgentNo) -> &mut T {
        &mut self[agent.position()]
    }
}

/// An event's number in its session, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EventNo(NonZeroU32);

impl EventNo {
    pub const FIRST: EventNo = EventNo(NonZeroU32::MIN);

    pub fn new(number: u32) -> Option<EventNo> {
        NonZeroU32::new(number).map(EventNo)
    }

    pub fn all() -> impl Iterator<Item = EventNo> + Clone {
        (0..).map(EventNo::at)
    }

    /// The event that has this many before it.
    pub fn at(position: usize) -> EventNo {
        EventNo(NonZeroU32::MIN.saturating_add(position as u32))
    }

    pub fn position(self) -> usize {
        self.get() as usize - 1
    }

    pub fn get(self) -> u32 {
        self.0.get()
    }
}

impl Default for EventNo {
    fn default() -> EventNo {
        EventNo::FIRST
    }
}

impl fmt::Display for EventNo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A turn's number in its session, from 1.
pub type TurnNo = NonZeroU32;

/// A session's record in the open archive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RecordNo(u32);

impl RecordNo {
    pub fn at(position: usize) -> RecordNo {
        RecordNo(position as u32)
    }

    pub fn position(self) -> usize {
        self.0 as usize
    }
}

/// Declares a type for positions in lists of one kind of element, which then indexes no other list.
macro_rules! position_type {
    ($(#[$doc:meta])* $name:ident of $element:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub struct $name(u32);

        impl $name {
            pub fn at(position: usize) -> $name {
                $name(position as u32)
            }

            /// Every position in a list of this length.
            pub fn all(length: usize) -> impl Iterator<Item = $name> {
                (0..length).map($name::at)
            }

            pub fn position(self) -> usize {
                self.0 as usize
            }
        }

        impl std::ops::Index<$name> for [$element] {
            type Output = $element;

            fn index(&self, number: $name) -> &$element {
                &self[number.position()]
            }
        }
    };
}
pub(crate) use position_type;
