//! Charges every token of every call to the thing that put it there. The split is an estimate, and its sum is exact.
//!
//! Each agent's context is a `stack` of pieces whose sizes add up to its latest prompt. `arrivals` lists what came
//! between two calls, `growth` turns that into pieces, and `attribution` charges each call's `bill` to them.

mod arrivals;
mod attribution;
mod bill;
mod growth;
mod label;
mod stack;
mod sums;
mod surcharges;

pub use arrivals::{Arrivals, arrivals};
pub use attribution::{Attribution, ContextSize};
pub use label::Cause;
pub use stack::Piece;
pub use sums::{Amount, Shares, TopPieces, sessions_with_calls};
pub use surcharges::Surcharges;
