//! The model that every format is read into: plain values that know no format and no output.

mod activity;
mod addition;
mod agent;
mod call;
mod changes;
mod commit;
mod context;
mod diagnostics;
mod event_summary;
mod examined;
mod header;
mod index;
mod intake;
mod item;
mod limit;
mod mask;
mod numbers;
mod risk;
mod secret;
mod sort;
pub mod text;
mod time;
mod tool;
mod usage;

pub use activity::{Activity, Denial, Failure, Host, HostKind, Interlude, InterludeKind, Job, Return, Session};
pub use addition::{Addition, AdditionKind};
pub use agent::{Agent, Evidence};
pub use call::{Call, Cost, Labels, Purpose};
pub use changes::{Changes, CommitCommand, FileEdit, LineHash, SubjectHash, changed_hashes, changed_lines};
pub use commit::Commit;
pub use context::{Cause, ContextEntry, Label, Nature};
pub use diagnostics::{Diagnostics, FormatTally, Problem, ProblemKind, Undated};
pub use event_summary::{Counters, EventSummary, Outlined};
pub use examined::{Examined, Risks, Verdict};
pub use header::{Checkouts, Header};
pub use index::{BlindSpot, Compaction, Placement, SessionIndex, Turn};
pub use intake::{Detail, Intake, Text};
pub use item::{Body, Item, ItemKind, Output, Place, Report, Role};
pub use limit::{Gauge, Hit, Limit, LimitSign};
pub use mask::{MARKER, Mask, as_written, find_secrets, holds_secret, sorted_names, stand_for, without_secrets};
pub(crate) use numbers::position_type;
pub use numbers::{AgentNo, EventNo, MAIN, RecordNo, TurnNo};
pub use risk::{Risk, RiskKind, Severity};
pub use secret::{Identity, SecretSource, Sighting};
pub use sort::SharedSort;
pub use text::Name;
pub use time::{Span, Time, Window};
pub use tool::{Action, Awaited, Change, Clues, Edit, Outcome, Tool, ToolResult};
pub use usage::{Money, PackedUsage, Usage};

/// A lock is poisoned only by a panic, which ends the run anyway.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
