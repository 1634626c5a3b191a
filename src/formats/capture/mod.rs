//! What the two capture formats share. A proxy sees requests, and each request re-sends the whole conversation.
//!
//! - `sent` is what one request holds: `message`s and tool results, in `sequence`s that all requests share.
//! - `history` reduces a request to what is new in it.
//! - `roster` finds a session's subagents, and `follower` their returns and the background jobs.

pub mod follower;
pub mod history;
pub mod message;
pub mod roster;
pub mod sent;
pub mod sequence;
