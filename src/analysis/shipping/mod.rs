//! What the money bought: which sessions made each commit, and where the cost of every call went.
//!
//! The whole input is linked and given destinations first. Filters then only choose calls and rows, so they move no
//! cost from one commit to another.

mod cost;
mod groups;
mod homes;
pub mod link;
mod missing;
mod order;
mod outcome;
mod requests;
mod rows;
mod survival;
mod tally;
mod trails;

use foldhash::{HashMap, HashSet};

pub use cost::Charge;
pub use groups::{Bought, SessionRow};
use link::{Links, Work};
pub use missing::Missing;
pub use outcome::{Outcome, OutcomeRow};
pub use requests::RequestRow;
pub use rows::{CommitRow, CommitSession};
pub use survival::paths_at_tip;
pub use tally::Tally;
pub use trails::{EditedFile, Trail, Trails};

use super::filter::Filter;
use super::summary::Spend;
use crate::git::History;
use crate::session::{LineHash, Name, RecordNo};

/// One clone, and its links to the sessions.
pub struct Linked {
    pub name: Name,
    pub web_address: Option<Name>,
    pub history: History,
    pub links: Links,
    /// The lines of the files that [`paths_at_tip`] names. One that could not be read is absent.
    pub tip_lines: HashMap<Name, Vec<LineHash>>,
    /// The ids of the chosen commits, if only some are. Only the calls that led to them are then counted.
    pub range: Option<HashSet<Name>>,
}

pub struct Shipping<'a> {
    /// The newest first. Their costs add up to those of `shipped` and `unmerged`.
    pub rows: Vec<CommitRow<'a>>,
    /// The requests of the rows, that of the newest commit first.
    pub pull_requests: Vec<RequestRow<'a>>,
    /// Every outcome, in the order of [`Outcome::ALL`]. They add up to `total`.
    pub outcomes: Vec<OutcomeRow>,
    pub total: Spend,
    /// Every chosen call, session by session.
    pub charges: Vec<Charge<'a>>,
    pub missing: HashMap<RecordNo, Missing<'a>>,
    shipped_edits: Vec<rows::ShippedEdit<'a>>,
}

pub fn ship<'a>(repos: &'a [Linked], work: &'a [Work<'a>], filter: &Filter) -> Shipping<'a> {
    let anchors = homes::anchors(repos, work);
    let charges = cost::charges(repos, work, &anchors, filter);
    let requests = requests::Requests::new(repos, work, &anchors);
    let (rows, shipped_edits) = rows::rows(repos, work, &charges, &requests, filter);
    let total = Spend::of(charges.iter().map(|charge| charge.call));
    let outcomes = outcome::rows(&charges, &total);
    let missing = missing::by_session(work, &anchors, &requests);
    Shipping { pull_requests: requests.rows(&rows), rows, outcomes, total, charges, missing, shipped_edits }
}
