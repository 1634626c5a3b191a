//! The start of a call, for sources that record only its end.

use crate::session::Time;

/// Follows one agent's lines. A request is sent after the latest input, and after the previous response.
#[derive(Clone, Copy, Default)]
pub struct StartClock {
    last_input: Option<Time>,
    last_response: Option<Time>,
}

impl StartClock {
    /// A prompt or a tool's result came, which sends the next request.
    pub fn saw_input(&mut self, at: Option<Time>) {
        self.last_input = at;
    }

    pub fn saw_response_end(&mut self, at: Option<Time>) {
        self.last_response = at;
    }

    pub fn next_start(self) -> Option<Time> {
        self.last_input.max(self.last_response)
    }
}
