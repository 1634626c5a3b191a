//! An agent's context: pieces, oldest first, and what the calls that carried them owe for each.
//!
//! A call is charged without visiting the pieces. It leaves a `Debt` on one of them, which holds for all below it too,
//! and which moves down only when that piece shrinks or the stack is settled.

use super::bill::divide;
use super::sums::Amount;
use crate::session::{AgentNo, Cause, EventNo, Label};

/// One thing in a context, and what the matching calls paid to carry it.
#[derive(Clone)]
pub struct Piece {
    pub agent: AgentNo,
    pub event: EventNo,
    pub label: Label,
    /// The piece's size when it arrived.
    pub size: u64,
    pub calls: u64,
    pub amount: Amount,
}

#[derive(Clone, Copy, Default)]
struct Debt {
    calls: u64,
    per_token: f64,
}

/// A piece that is still in the context, or has left it since the stack was last settled.
struct Layer {
    piece: usize,
    /// The tokens of the context that the piece fills.
    start: u64,
    end: u64,
    debt: Debt,
    owed_tokens: u64,
    owed_cost: f64,
}

#[derive(Default)]
pub struct Stack {
    pub pieces: Vec<Piece>,
    /// The tokens in the context, by [`Cause`].
    pub sizes: [u64; Cause::ALL.len()],
    layers: Vec<Layer>,
    removed: Vec<Layer>,
    /// The exact sum of what is owed, in billionths of a dollar.
    unsettled_cost: u64,
}

impl Stack {
    pub fn size(&self) -> u64 {
        self.layers.last().map_or(0, |top| top.end)
    }

    pub fn push(&mut self, agent: AgentNo, event: EventNo, label: Label, size: u64) {
        if size == 0 {
            return;
        }
        let start = self.size();
        self.sizes[label.cause as usize] += size;
        self.layers.push(Layer {
            piece: self.pieces.len(),
            start,
            end: start + size,
            debt: Debt::default(),
            owed_tokens: 0,
            owed_cost: 0.0,
        });
        self.pieces.push(Piece { agent, event, label, size, calls: 0, amount: Amount::default() });
    }

    /// Shrinks the context to `size` tokens, by taking from the newest pieces.
    pub fn shrink_to(&mut self, size: u64) {
        while self.size() > size {
            let top = self.layers.len() - 1;
            self.pass_debt_down(top);
            let layer = &mut self.layers[top];
            let end = size.max(layer.start);
            self.sizes[self.pieces[layer.piece].label.cause as usize] -= layer.end - end;
            layer.end = end;
            self.removed.extend(self.layers.pop_if(|layer| layer.end == layer.start));
        }
    }

    /// Leaves only the instructions, wherever they lie.
    pub fn keep_instructions(&mut self) {
        let is_kept = |layer: &&Layer| self.pieces[layer.piece].label.cause == Cause::Instructions;
        let kept: Vec<(usize, u64)> =
            self.layers.iter().filter(is_kept).map(|layer| (layer.piece, layer.end - layer.start)).collect();
        self.shrink_to(0);
        for (piece, size) in kept {
            let Piece { agent, event, label, .. } = self.pieces[piece].clone();
            self.push(agent, event, label, size);
        }
    }

    /// A call sends the whole stack. It reads the oldest `read_tokens` for `read_cost`, and the rest for `fresh_cost`.
    pub fn charge(&mut self, read_tokens: u64, read_cost: u64, fresh_cost: u64) {
        let fresh_rate = fresh_cost as f64 / (self.size() - read_tokens).max(1) as f64;
        let discount = read_cost as f64 / read_tokens.max(1) as f64 - fresh_rate;
        self.unsettled_cost = self.unsettled_cost.saturating_add(read_cost).saturating_add(fresh_cost);
        if let Some(top) = self.layers.last_mut() {
            top.debt.calls += 1;
            top.debt.per_token += fresh_rate;
        }
        let wholly_read = self.layers.partition_point(|layer| layer.end <= read_tokens);
        if let Some(last) = self.layers[..wholly_read].last_mut() {
            last.debt.per_token += discount;
        }
        if let Some(partly_read) = self.layers.get_mut(wholly_read) {
            partly_read.owed_cost += discount * (read_tokens - partly_read.start) as f64;
        }
    }

    fn pass_debt_down(&mut self, position: usize) {
        let layer = &mut self.layers[position];
        let debt = std::mem::take(&mut layer.debt);
        let size = layer.end - layer.start;
        layer.owed_tokens = layer.owed_tokens.saturating_add(size.saturating_mul(debt.calls));
        layer.owed_cost += size as f64 * debt.per_token;
        self.pieces[layer.piece].calls += debt.calls;
        if let Some(below) = self.layers[..position].last_mut() {
            below.debt.calls += debt.calls;
            below.debt.per_token += debt.per_token;
        }
    }

    /// Tells `each` what every piece owes for the calls since the last time, which all had a price or all had none.
    pub fn settle(&mut self, is_priced: bool, mut each: impl FnMut(&Label, Amount)) {
        for position in (0..self.layers.len()).rev() {
            self.pass_debt_down(position);
        }
        let all = self.layers.iter_mut().chain(&mut self.removed);
        let owing: Vec<&mut Layer> = all.filter(|layer| layer.owed_tokens > 0).collect();
        let weights: Vec<f64> = owing.iter().map(|layer| layer.owed_cost.max(0.0)).collect();
        for (layer, cost) in owing.into_iter().zip(divide(std::mem::take(&mut self.unsettled_cost), &weights)) {
            let amount = Amount::new(std::mem::take(&mut layer.owed_tokens), cost, is_priced);
            layer.owed_cost = 0.0;
            let piece = &mut self.pieces[layer.piece];
            piece.amount += amount;
            each(&piece.label, amount);
        }
        self.removed.clear();
    }
}
