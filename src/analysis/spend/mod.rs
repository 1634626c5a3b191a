//! Charges every token of every call to the thing that put it there. The split is an estimate, and its sum is exact.
//!
//! Each agent's context is a `stack` of pieces whose sizes add up to its latest prompt. Its activity lists what came
//! between two calls, `growth` turns that into pieces, and `attribution` charges each call's `bill` to them.

mod attribution;
mod bill;
mod growth;
mod stack;
mod sums;
mod surcharges;

pub use attribution::{Attribution, ContextSize};
pub use bill::Bill;
pub use stack::Piece;
pub use sums::{Amount, Shares, TopPieces, sessions_with_calls};
pub use surcharges::Surcharges;
