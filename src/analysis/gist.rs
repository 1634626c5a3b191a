//! A session's gist: all that `spend` and `report` need of it, which is a small part of its text. Being so small, it can
//! be made during the first pass and kept, which saves reading the files again.

use super::spend::{Arrivals, arrivals};
use crate::session::{Activity, Session, SessionIndex};

pub struct Gist<'a> {
    /// Without its conversation and its edits.
    pub session: Session<'a>,
    pub arrivals: Arrivals,
}

impl<'a> Gist<'a> {
    pub fn encode(session: Session<'_>) -> Box<[u8]> {
        postcard::to_stdvec(&(&session.activity, arrivals(&session))).expect("memory takes any write").as_slice().into()
    }

    pub fn decode(index: &'a SessionIndex, encoded: &[u8]) -> Gist<'a> {
        let (activity, arrivals): (Activity, Arrivals) = postcard::from_bytes(encoded).expect("encoded in this run");
        Gist { session: Session::new(index, activity), arrivals }
    }
}
