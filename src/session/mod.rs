//! The model that every format is read into: plain values that know no format and no output.

mod activity;
mod call;
mod diagnostics;
mod index;
pub mod text;
mod time;
mod usage;

use std::sync::Arc;

pub use activity::{Activity, Counters, Glance, Host, HostKind, Item, ItemKind, Job, Outlined, Return};
pub use activity::{Interlude, InterludeKind, Session, Tool, ToolKind};
pub use call::{Call, Cost, Labels, Purpose};
pub use diagnostics::{Diagnostics, FormatTally, Problem, ProblemKind};
pub use index::{Agent, AgentNo, EventNo, Gap, MAIN, SessionIndex, Standing, Turn, TurnNo};
pub use time::{Span, Time, Window};
pub use usage::{Money, PackedUsage, Usage};

/// A string that many values share.
pub type Name = Arc<str>;
