//! The model that every format is read into: plain values that know no format and no output.

mod activity;
mod addition;
mod agent;
mod call;
mod diagnostics;
mod glance;
mod index;
mod intake;
mod item;
mod limit;
mod mask;
mod numbers;
pub mod text;
mod time;
mod tool;
mod usage;

pub use activity::{Activity, Denial, Failure, Host, HostKind, Interlude, InterludeKind, Job, Return, Session};
pub use addition::{Addition, AdditionKind};
pub use agent::{Agent, Evidence};
pub use call::{Call, Cost, Labels, Purpose};
pub use diagnostics::{Diagnostics, FormatTally, Problem, ProblemKind};
pub use glance::{Counters, Glance, Outlined};
pub use index::{BlindSpot, Compaction, Placement, SessionIndex, Turn};
pub use intake::{Detail, Intake, Text};
pub use item::{Body, Item, ItemKind, Output, Place, Role};
pub use limit::{Gauge, Hit, Limit, LimitSign};
pub use mask::{MARKER, Mask};
pub use numbers::{AgentNo, EventNo, MAIN, TurnNo};
pub use text::Name;
pub use time::{Span, Time, Window};
pub use tool::{Action, Awaited, Change, Clues, Edit, Outcome, Tool, ToolResult};
pub use usage::{Money, PackedUsage, Usage};
