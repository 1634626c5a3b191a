//! The costliest pieces of each cause, and the costliest cache misses of each model.

use std::cmp::Ordering;

use super::{Example, Kept, compare_sessions};
use crate::analysis::cache::{Miss, misses_in};
use crate::analysis::filter::Filter;
use crate::analysis::pricing::Prices;
use crate::analysis::spend::{Attribution, Piece};
use crate::session::{Activity, Cause, Label, Name, SessionIndex, Text, as_written};

pub const PIECES_KEPT: usize = 10;
pub const MISSES_KEPT: usize = 50;

#[derive(Clone)]
pub struct PieceExample<'a> {
    pub session: &'a SessionIndex,
    pub piece: Piece,
    /// For a reply of the model, the tools that it asked for, each with its target.
    pub tools: Vec<(Name, Option<Text>)>,
}

#[derive(Default)]
pub struct SpendExamples<'a> {
    pieces: Kept<Label, PieceExample<'a>>,
    misses: Kept<&'a str, Miss<'a>>,
}

impl<'a> SpendExamples<'a> {
    /// `attribution` must be [`Attribution::itemised`], or output and side calls get no examples.
    pub fn of(attribution: &Attribution<'a>, activity: &Activity, filter: &Filter, prices: &Prices) -> Self {
        let mut examples = SpendExamples::default();
        let is_instruction = |piece: &&Piece| piece.label.cause == Cause::Instructions;
        let instructions = joined(attribution.pieces.iter().filter(is_instruction));
        let others = attribution.pieces.iter().filter(|piece| !is_instruction(piece));
        for piece in others.chain(&instructions).chain(attribution.charges.iter().flatten()) {
            examples.pieces.add(
                piece.label.clone(),
                PieceExample { session: attribution.index, piece: piece.clone(), tools: Vec::new() },
            );
        }
        let is_reply =
            |example: &&mut PieceExample<'_>| matches!(example.piece.label.cause, Cause::Response | Cause::Output);
        let mut replies: Vec<_> = examples.pieces.0.values_mut().flatten().filter(is_reply).collect();
        for tool in activity.operations() {
            for reply in
                replies.iter_mut().filter(|it| (tool.agent, tool.call) == (it.piece.agent, Some(it.piece.event)))
            {
                reply.tools.push((tool.name.clone(), tool.target.clone()));
            }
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
    pub fn pieces(&self, names: &[&str]) -> Vec<PieceExample<'a>> {
        self.pieces.among(|label| {
            let own = [Some(label.cause.name()), label.tool.as_deref(), label.target.as_deref()];
            own.into_iter().flatten().take(names.len()).eq(names.iter().copied())
        })
    }

    /// Every piece that [`SpendExamples::pieces`] can return, in no order.
    pub fn all_pieces(&self) -> impl Iterator<Item = &Piece> {
        self.pieces.0.values().flatten().map(|example| &example.piece)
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

impl Example for PieceExample<'_> {
    const KEPT: usize = PIECES_KEPT;

    fn compare(&self, other: &Self) -> Ordering {
        let (a, b) = (&self.piece, &other.piece);
        (b.amount.cost, b.amount.tokens)
            .cmp(&(a.amount.cost, a.amount.tokens))
            .then_with(|| compare_sessions(self.session, other.session))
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
