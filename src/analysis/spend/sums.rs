//! What was charged, added up over sessions.

use std::cmp::Reverse;
use std::ops::AddAssign;

use foldhash::HashMap;

use super::stack::Piece;
use crate::analysis::dimension::{Dimension, Grouping, Key};
use crate::analysis::filter::Filter;
use crate::analysis::summary::{Grouped, Groups, add_known, counted_calls};
use crate::session::{Cause, Label, Money, SessionIndex, SharedSort};

#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub tokens: u64,
    /// `None` if none of the calls has a price.
    pub cost: Option<Money>,
    pub has_unpriced: bool,
}

impl Amount {
    pub(super) fn new(tokens: u64, billionths: u64, is_priced: bool) -> Amount {
        Amount { tokens, cost: is_priced.then_some(Money::from_billionths(billionths)), has_unpriced: !is_priced }
    }

    /// This amount's share of the cost of `whole`, or of its tokens if that cost nothing.
    pub fn share_of(self, whole: Amount) -> Option<f64> {
        match whole.cost.filter(|cost| *cost > Money::default()) {
            Some(cost) => Some(self.cost?.units() / cost.units()),
            None => (whole.tokens > 0).then(|| self.tokens as f64 / whole.tokens as f64),
        }
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Amount) {
        self.tokens = self.tokens.saturating_add(other.tokens);
        add_known(&mut self.cost, other.cost);
        self.has_unpriced = self.has_unpriced || other.has_unpriced;
    }
}

/// Amounts by the keys of their calls, and by what they are charged to.
#[derive(Default)]
pub struct Shares<'a>(HashMap<(Vec<Key<'a>>, Label), Amount>);

impl<'a> Shares<'a> {
    pub(super) fn add(&mut self, keys: Vec<Key<'a>>, label: Label, amount: Amount) {
        *self.0.entry((keys, label)).or_default() += amount;
    }

    /// Forgets the tools and targets that are not among `dimensions`, of which an archive has millions.
    pub fn reduced_to(self, dimensions: &[Dimension]) -> Shares<'a> {
        let mut reduced = Shares::default();
        for ((keys, mut label), amount) in self.0 {
            label.tool.take_if(|_| !dimensions.contains(&Dimension::Tool));
            label.target.take_if(|_| !dimensions.contains(&Dimension::Target));
            reduced.add(keys, label, amount);
        }
        reduced
    }

    pub fn merged(mut self, other: Shares<'a>) -> Shares<'a> {
        for ((keys, label), amount) in other.0 {
            self.add(keys, label, amount);
        }
        self
    }

    /// The causes that have anything, the costliest first.
    pub fn by_cause(&self) -> Vec<(Cause, Amount)> {
        let mut causes: Vec<_> = Cause::ALL.into_iter().map(|cause| (cause, self.of_cause(cause))).collect();
        causes.retain(|(_, amount)| amount.tokens > 0 || amount.cost.is_some());
        causes.shared_sort_by_key(|(_, amount)| Reverse((amount.cost, amount.tokens)));
        causes
    }

    pub fn of_cause(&self, cause: Cause) -> Amount {
        let mut sum = Amount::default();
        self.0.iter().filter(|((_, label), _)| label.cause == cause).for_each(|(_, amount)| sum += *amount);
        sum
    }

    /// The amounts by group, the costliest first. Any dimension that does not divide calls must stand where it stood in
    /// the attribution.
    pub fn grouped(&self, grouping: &Grouping<'_>) -> Grouped<'_, Amount> {
        let mut groups = Groups::default();
        for ((keys, label), amount) in &self.0 {
            let key = |(position, dimension): (usize, &Dimension)| match dimension {
                Dimension::Cause => Key::Text(label.cause.name()),
                Dimension::Tool => label.tool.as_deref().map_or(Key::Unknown, Key::Text),
                Dimension::Target => label.target.as_deref().map_or(Key::Unknown, Key::Text),
                _ => keys[position],
            };
            groups.add(grouping.dimensions.iter().enumerate().map(key).collect(), *amount);
        }
        groups.sorted(grouping, |amount| (amount.cost, amount.tokens))
    }
}

/// The costliest single pieces of some sessions, costliest first.
#[derive(Default)]
pub struct TopPieces<'a> {
    pub pieces: Vec<(&'a SessionIndex, Piece)>,
    kept: usize,
}

impl<'a> TopPieces<'a> {
    /// Instructions and history are left out, for they are no one thing that could be opened.
    pub fn of(index: &'a SessionIndex, mut pieces: Vec<Piece>, kept: usize) -> Self {
        pieces.retain(|piece| !matches!(piece.label.cause, Cause::Instructions | Cause::History));
        TopPieces::default()
            .merged(TopPieces { pieces: pieces.into_iter().map(|piece| (index, piece)).collect(), kept })
    }

    pub fn merged(mut self, other: Self) -> Self {
        self.pieces.extend(other.pieces);
        self.pieces.shared_sort_by_key(|(_, piece)| Reverse((piece.amount.cost, piece.amount.tokens)));
        self.pieces.truncate(other.kept);
        TopPieces { kept: other.kept, ..self }
    }
}

/// The sessions that have a matching call, traffic of no session included.
pub fn sessions_with_calls<'s>(sessions: &'s [SessionIndex], filter: &Filter) -> Vec<&'s SessionIndex> {
    sessions.iter().filter(|session| counted_calls(session, filter).next().is_some()).collect()
}
