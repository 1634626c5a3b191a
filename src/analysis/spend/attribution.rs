//! Follows a session's calls, and charges those that match to what they carried.

use super::bill::{Bill, divide};
use super::growth::Context;
use super::stack::{Piece, Stack};
use super::sums::{Amount, Shares};
use crate::analysis::dimension::{Grouping, Key, Keyer, Subject};
use crate::analysis::filter::Filter;
use crate::analysis::pricing::{Prices, Quoter};
use crate::session::{AgentNo, BlindSpot, Call, Cause, ContextEntry, EventNo, Label, MAIN, Session, SessionIndex};

pub struct Attribution<'a> {
    pub index: &'a SessionIndex,
    pub shares: Shares<'a>,
    pub pieces: Vec<Piece>,
    /// What each call paid for other things than its context, such as its output, if that was asked for.
    pub charges: Option<Vec<Piece>>,
    /// The size of the context at each matching call of the main agent.
    pub context: Vec<ContextSize<'a>>,
}

pub struct ContextSize<'a> {
    pub call: &'a Call,
    /// Tokens, by [`Cause`].
    pub sizes: [u64; Cause::ALL.len()],
    pub follows_compaction: bool,
    /// The largest piece that is new in this call, before anything was charged to it.
    pub largest_addition: Option<Piece>,
}

/// Calls in a row that go to the same group, and so are settled together.
#[derive(PartialEq)]
struct Run<'a> {
    keys: Vec<Key<'a>>,
    is_priced: bool,
}

struct Accountant<'a, 'r> {
    result: Attribution<'a>,
    filter: &'r Filter,
    keyer: Keyer<'r>,
    quoter: Quoter<'r>,
}

impl<'a> Attribution<'a> {
    /// Calls outside the filter shape the context, but pay nothing.
    pub fn new(session: &Session<'a>, filter: &Filter, grouping: &Grouping<'_>, prices: &Prices) -> Attribution<'a> {
        Attribution::with(None, session, filter, grouping, prices)
    }

    /// Like [`Attribution::new`], and also lists the `charges`.
    pub fn itemised(session: &Session<'a>, filter: &Filter, grouping: &Grouping<'_>, prices: &Prices) -> Self {
        Attribution::with(Some(Vec::new()), session, filter, grouping, prices)
    }

    fn with(
        charges: Option<Vec<Piece>>,
        Session { index, activity, .. }: &Session<'a>,
        filter: &Filter,
        grouping: &Grouping<'_>,
        prices: &Prices,
    ) -> Attribution<'a> {
        let result = Attribution { index, shares: Shares::default(), pieces: Vec::new(), charges, context: Vec::new() };
        let quoter = prices.quoter(result.index);
        let mut accountant = Accountant { result, filter, keyer: grouping.keyer(), quoter };
        let mut calls: Vec<Vec<&Call>> = vec![Vec::new(); index.agents.len()];
        for call in &index.calls {
            if index.continues_context(call) && !index.lacks(BlindSpot::Bodies) {
                calls[call.agent].push(call);
            } else if filter.admits_call(call) {
                accountant.charge_apart(call);
            }
        }
        let mut compactions: Vec<Vec<EventNo>> = vec![Vec::new(); index.agents.len()];
        for compaction in &index.compactions {
            compactions[index.placements.of(compaction.event).agent].push(compaction.event);
        }
        for (agent, entries) in AgentNo::all().zip(&activity.context) {
            accountant.follow(&calls[agent], entries, &compactions[agent]);
        }
        accountant.result
    }
}

impl<'a> Accountant<'a, '_> {
    fn run_of(&self, call: &'a Call) -> Run<'a> {
        Run {
            keys: self.keyer.keys(Subject::call(self.result.index, call)).collect(),
            is_priced: call.cost.usd().is_some(),
        }
    }

    fn add(&mut self, run: &Run<'a>, call: &Call, label: Label, tokens: u64, cost: u64) {
        if tokens > 0 || cost > 0 {
            let amount = Amount::new(tokens, cost, run.is_priced);
            if let Some(charges) = &mut self.result.charges {
                let (agent, event) = (call.agent, call.event);
                charges.push(Piece { agent, event, label: label.clone(), size: tokens, calls: 1, amount });
            }
            self.result.shares.add(run.keys.clone(), label, amount);
        }
    }

    /// Charges a call whose prompt continues no known context.
    fn charge_apart(&mut self, call: &'a Call) {
        let run = self.run_of(call);
        let usage = call.usage.get().unwrap_or_default();
        let bill = Bill::of(call, &mut self.quoter);
        let prompt_cost = bill.cache_reads + bill.fresh_prompt;
        if call.purpose.is_drawn() && !call.is_unitemised {
            self.add(&run, call, Label::other("no bodies"), usage.prompt(), prompt_cost);
            self.charge_beyond_prompt(&run, call, &bill);
        } else {
            let label = Label::other(if call.is_unitemised { "not itemised" } else { call.purpose.name() });
            self.add(&run, call, label, usage.total(), prompt_cost + bill.output + bill.rest);
            self.add(&run, call, Label::other("web search"), 0, bill.searches);
        }
    }

    fn charge_beyond_prompt(&mut self, run: &Run<'a>, call: &Call, bill: &Bill) {
        let usage = call.usage.get().unwrap_or_default();
        self.add(run, call, Label::of(Cause::Output), usage.output, bill.output);
        self.add(run, call, Label::other("web search"), 0, bill.searches);
        self.add(run, call, Label::other("not itemised"), usage.unsplit, bill.rest);
    }

    /// Follows the calls, entries and compactions of one agent.
    fn follow(&mut self, calls: &[&'a Call], entries: &[ContextEntry], compactions: &[EventNo]) {
        let mut context = Context::default();
        let mut entries = entries.iter().cloned().peekable();
        let mut compactions = compactions.iter().copied().peekable();
        let mut open: Option<Run<'a>> = None;
        for &call in calls {
            let new = std::iter::from_fn(|| entries.next_if(|entry| entry.is_sent_with(call.event))).collect();
            let compaction = std::iter::from_fn(|| compactions.next_if(|event| *event < call.event)).last();
            let older_pieces = context.stack.pieces.len();
            context.grow(call, context_size(call), new, compaction);
            if !self.filter.admits_call(call) {
                continue;
            }
            let run = self.run_of(call);
            self.settle(&mut context.stack, open.take_if(|open| *open != run));
            self.charge(&mut context.stack, &run, call);
            open = Some(run);
            if call.agent == MAIN {
                self.result.context.push(ContextSize {
                    call,
                    sizes: context.stack.sizes,
                    follows_compaction: compaction.is_some(),
                    largest_addition: largest_entry(&context.stack.pieces[older_pieces..]).cloned(),
                });
            }
        }
        self.settle(&mut context.stack, open);
        self.result.pieces.extend(context.stack.pieces.into_iter().filter(|piece| piece.calls > 0));
    }

    fn charge(&mut self, stack: &mut Stack, run: &Run<'a>, call: &Call) {
        let usage = call.usage.get().unwrap_or_default();
        let bill = Bill::of(call, &mut self.quoter);
        // A server that makes several passes bills more than one prompt.
        let further_passes = usage.prompt() - stack.size();
        let of_one_pass = |whole| divide(whole, &[stack.size() as f64, further_passes as f64])[0];
        let read_cost = of_one_pass(bill.cache_reads);
        let fresh_cost = of_one_pass(bill.fresh_prompt);
        let read_tokens = of_one_pass(usage.cache_read).min(stack.size());
        stack.charge(read_tokens, read_cost, fresh_cost);
        self.add(
            run,
            call,
            Label::other("further passes"),
            further_passes,
            bill.cache_reads - read_cost + bill.fresh_prompt - fresh_cost,
        );
        self.charge_beyond_prompt(run, call, &bill);
    }

    fn settle(&mut self, stack: &mut Stack, run: Option<Run<'a>>) {
        if let Some(run) = run {
            stack
                .settle(run.is_priced, |label, amount| self.result.shares.add(run.keys.clone(), label.clone(), amount));
        }
    }
}

/// Instructions and history are left out, for they are no one entry of the conversation.
fn largest_entry(pieces: &[Piece]) -> Option<&Piece> {
    let entries = pieces.iter().filter(|piece| !matches!(piece.label.cause, Cause::Instructions | Cause::History));
    entries.max_by_key(|piece| piece.size)
}

fn context_size(call: &Call) -> u64 {
    let prompt = call.usage.get().map_or(0, |usage| usage.prompt());
    if call.context_tokens == 0 { prompt } else { prompt.min(call.context_tokens) }
}
