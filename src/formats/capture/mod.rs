//! What the two capture formats share. A proxy sees requests, and each request re-sends the whole conversation.

pub mod follower;
pub mod history;
pub mod message;
pub mod sequence;
pub mod spawns;

use message::{Message, Outcome};
use sequence::Sequence;
use spawns::Spawn;

use crate::session::{Intake};
use crate::formats::agents::claude_code::markers::is_spawn;
use crate::formats::activity::ToolCall;
use crate::input::Json;

/// What a request sent.
#[derive(Default)]
pub struct Sent {
    pub instructions: Sequence<Message>,
    /// The messages after the instructions.
    pub body: Sequence<Message>,
    pub results: Sequence<Outcome>,
}

/// The tools that a response asked for.
#[derive(Default)]
pub struct Asked {
    /// Empty in an index.
    pub calls: Vec<ToolCall>,
    pub spawns: Vec<Spawn>,
}

impl Asked {
    pub fn add(&mut self, id: &str, name: &str, arguments: Json<'_>, intake: Intake) {
        self.spawns.extend(is_spawn(name).then(|| Spawn::new(id, arguments)));
        self.calls.extend((intake.wants_spans()).then(|| ToolCall::new(id, name, arguments, intake)));
    }
}
