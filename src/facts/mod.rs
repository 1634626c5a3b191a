//! Works out what commands need to know of a session's text, so that they can do without the text.
//!
//! Facts come from the text as it was written, before any mask. They depend on no flag, price or zone, so they can be
//! stored.

mod changes;
pub mod commits;
mod context;
mod errors;
mod examined;
pub mod risks;
pub mod secrets;
mod targets;

pub use changes::changes;
pub use errors::{Outputs, telling_line};
pub use examined::{examine, judged};

use crate::session::{Activity, SessionIndex};

/// Fills in the fields of an activity that readers leave empty: the tools' targets, and what entered each context.
pub fn measure(index: &SessionIndex, activity: &mut Activity) {
    targets::fill(index, activity);
    errors::fill(activity);
    activity.context = context::entries(index, activity);
}
