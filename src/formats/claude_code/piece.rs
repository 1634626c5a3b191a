//! The content of a line, which is kept only for the commands that load a session.

use crate::formats::activity::{Answer, Said, ToolCall};
use crate::formats::agents::claude_code::markers::{Notice, ResultMarks};
use crate::session::{Addition, Name, Text};

pub enum Piece {
    Message(Said),
    ToolCall(ToolCall),
    Answer {
        answer: Answer,
        marks: ResultMarks,
        /// The subagent that the answer names.
        child: Option<Name>,
        /// The name of the workflow that the tool started.
        workflow: Option<Text>,
    },
    /// A queue's note of a notice is written before the notice is delivered, and sometimes instead.
    Notice {
        notice: Notice,
        is_delivered: bool,
    },
    /// A workflow's journal says that this agent is done.
    Finished,
    Compaction {
        duration_ms: Option<i64>,
        is_automatic: bool,
    },
    Summary(Option<Text>),
    /// An attempt failed; the next follows after a pause.
    Failure {
        pause_ms: i64,
        status: Option<u16>,
        message: Text,
    },
    /// The user's hooks have just ended.
    Hooks {
        duration_ms: i64,
    },
    /// A command has been running for the given time.
    Running {
        tool: Name,
        elapsed_ms: i64,
    },
    /// A tool has ended, and the hooks that follow it begin.
    Ran {
        tool: Name,
    },
    /// The permission mode from here on.
    Mode {
        asks: bool,
    },
    PullRequest(Text),
    Additions(Vec<Addition>),
}
