//! What every reader does to make a session's index, written once.
//!
//! A reader finds the agents with [`Links`] and the turns with [`Turns`], and hands both to an [`IndexBuilder`], to
//! which it then adds the events in the order that is to number them.

mod builder;
mod links;
mod starts;
mod turns;

pub use builder::{EventFacts, InTurn, IndexBuilder, Resolved};
pub use links::{Clue, Links, Spawn, Subagent, Team};
pub use starts::StartClock;
pub use turns::Turns;
