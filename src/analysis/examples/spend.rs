//! The costliest pieces of each cause, and the costliest cache misses of each model.

use std::cmp::Ordering;

use super::{Example, Kept, compare_sessions};
use crate::analysis::cache::{Miss, misses_in};
use crate::analysis::filter::Filter;
use crate::analysis::pricing::Prices;
use crate::analysis::spend::{Attribution, Piece};
use crate::session::{Cause, Label, SessionIndex, as_written};

pub const PIECES_KEPT: usize = 10;
pub const MISSES_KEPT: usize = 50;

#[derive(Default)]
pub struct SpendExamples<'a> {
    pieces: Kept<Label, (&'a SessionIndex, Piece)>,
    misses: Kept<&'a str, Miss<'a>>,
}

impl<'a> SpendExamples<'a> {
    /// `attribution` must be [`Attribution::itemised`], or output and side calls get no examples.
    pub fn of(attribution: &Attribution<'a>, filter: &Filter, prices: &Prices) -> Self {
        let mut examples = SpendExamples::default();
        let is_instruction = |piece: &&Piece| piece.label.cause == Cause::Instructions;
        let instructions = joined(attribution.pieces.iter().filter(is_instruction));
        let others = attribution.pieces.iter().filter(|piece| !is_instruction(piece));
        for piece in others.chain(&instructions).chain(attribution.charges.iter().flatten()) {
            examples.pieces.add(piece.label.clone(), (attribution.index, piece.clone()));
        }
        for miss in misses_in(attribution.index, filter, prices) {
            examples.misses.add(&miss.call.labels.model, miss);
        }
        examples
    }

    pub fn merged(mut self, other: Self) -> Self {
        self.pieces.merge(other.pieces);
        self.misses.merge(other.misses);
        self
    }

    /// The costliest pieces under `names`, which are a cause and then any of its tool and its target.
    pub fn pieces(&self, names: &[&str]) -> Vec<(&'a SessionIndex, Piece)> {
        self.pieces.among(|label| {
            let own = [Some(label.cause.name()), label.tool.as_deref(), label.target.as_deref()];
            own.into_iter().flatten().take(names.len()).eq(names.iter().copied())
        })
    }

    /// Every piece that [`SpendExamples::pieces`] can return, in no order.
    pub fn all_pieces(&self) -> impl Iterator<Item = &Piece> {
        self.pieces.0.values().flatten().map(|(_, piece)| piece)
    }

    pub fn misses(&self, model: &str) -> Vec<Miss<'a>> {
        self.misses.among(|own| *own == model)
    }
}

/// A compaction lays the instructions down again under their first event, and they are still the same piece.
fn joined<'p>(instructions: impl Iterator<Item = &'p Piece>) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    for piece in instructions {
        let mut of_agent = pieces.iter_mut().rev().take_while(|other| other.agent == piece.agent);
        if let Some(first) = of_agent.find(|other| other.event == piece.event && other.label == piece.label) {
            first.calls += piece.calls;
            first.amount += piece.amount;
        } else {
            pieces.push(piece.clone());
        }
    }
    pieces
}

impl Example for (&SessionIndex, Piece) {
    const KEPT: usize = PIECES_KEPT;

    fn compare(&self, other: &Self) -> Ordering {
        let (a, b) = (&self.1, &other.1);
        (b.amount.cost, b.amount.tokens)
            .cmp(&(a.amount.cost, a.amount.tokens))
            .then_with(|| compare_sessions(self.0, other.0))
            .then_with(|| (a.event, a.agent, &a.label.target).cmp(&(b.event, b.agent, &b.label.target)))
            .then_with(|| a.label.tool.as_deref().map(as_written).cmp(&b.label.tool.as_deref().map(as_written)))
    }
}

impl Example for Miss<'_> {
    const KEPT: usize = MISSES_KEPT;

    fn compare(&self, other: &Self) -> Ordering {
        (other.wasted, other.rewritten_tokens)
            .cmp(&(self.wasted, self.rewritten_tokens))
            .then_with(|| compare_sessions(self.session, other.session))
            .then(self.call.event.cmp(&other.call.event))
    }
}
