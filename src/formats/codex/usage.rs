//! Reads the two kinds of line that report usage, and tells which token counts stand for a call.

use foldhash::HashSet;

use super::event::{TokenCount, UsageRecord};
use crate::formats::remarks::Remarks;
use crate::formats::shared::hash::{hash, mix};
use crate::formats::shared::ids::intact;
use crate::formats::shared::intern::Names;
use crate::input::{Json, fields};
use crate::session::{ProblemKind, Usage};

/// Counters as Codex gives them: `input` includes the cache.
#[derive(Clone, Copy, Default)]
pub struct RawUsage {
    input: u64,
    cache_read: u64,
    cache_write: u64,
    output: u64,
    reasoning: u64,
}

impl RawUsage {
    fn read(usage: Json<'_>, remarks: &mut Remarks) -> RawUsage {
        let mut counter = |key| remarks.counter(key, usage.get(key));
        RawUsage {
            input: counter("input_tokens"),
            cache_read: counter("cached_input_tokens"),
            cache_write: counter("cache_write_input_tokens"),
            output: counter("output_tokens"),
            reasoning: counter("reasoning_output_tokens"),
        }
    }

    /// How much each counter has risen, or `None` if one fell.
    fn rise_since(self, earlier: RawUsage) -> Option<RawUsage> {
        Some(RawUsage {
            input: self.input.checked_sub(earlier.input)?,
            cache_read: self.cache_read.checked_sub(earlier.cache_read)?,
            cache_write: self.cache_write.checked_sub(earlier.cache_write)?,
            output: self.output.checked_sub(earlier.output)?,
            reasoning: self.reasoning.checked_sub(earlier.reasoning)?,
        })
    }

    /// Call keys are made of this hash, so the order of the counters must not change.
    fn hash(self, seed: u64) -> u64 {
        [self.input, self.cache_read, self.cache_write, self.output, self.reasoning].into_iter().fold(seed, mix)
    }

    fn disjoint(self) -> Usage {
        Usage {
            input: self.input.saturating_sub(self.cache_read + self.cache_write),
            cache_read: self.cache_read,
            cache_write: self.cache_write,
            output: self.output,
            reasoning: self.reasoning,
            ..Usage::default()
        }
    }

    /// Whether the counters report a response. Without input and output they are an estimate or a reset, whatever their
    /// total says.
    fn is_response(self) -> bool {
        self.input > 0 || self.output > 0
    }
}

/// Reads the `info` of a token count, and moves `running_total` on to the total that it gives.
pub fn token_count(info: Json<'_>, running_total: &mut RawUsage, remarks: &mut Remarks) -> TokenCount {
    fields!(info; total = "total_token_usage", last = "last_token_usage");
    let previous_total = *running_total;
    *running_total = RawUsage::read(total, remarks);
    let stated_sum = total.get("total_tokens").int().unwrap_or(0) as u64;
    let id = total.is_object().then(|| running_total.hash(stated_sum));

    let problems_before = remarks.problems.len();
    // The running total restarts and jumps, so a difference is used only where nothing better is given.
    let usage =
        if last.is_object() { Some(RawUsage::read(last, remarks)) } else { running_total.rise_since(previous_total) };
    let Some(usage) = usage else {
        let message = "the running total fell and the call's own usage is missing; not counted";
        remarks.problem(ProblemKind::Inconsistent, message);
        return TokenCount { id, usage: None, has_bad_counter: false };
    };
    TokenCount {
        id,
        usage: usage.is_response().then(|| usage.disjoint()),
        has_bad_counter: remarks.problems.len() > problems_before,
    }
}

/// A thread's total as `codex exec` prints it, and a hash of it. `None` if it reports no response.
pub fn thread_total(counters: Json<'_>, remarks: &mut Remarks) -> Option<(u64, Usage)> {
    let total = RawUsage::read(counters, remarks);
    total.is_response().then(|| (total.hash(0), total.disjoint()))
}

pub fn usage_record(payload: Json<'_>, names: &mut Names, remarks: &mut Remarks) -> UsageRecord {
    fields!(payload; thread = "thread_id", response = "response_id", usage = "usage");
    let problems_before = remarks.problems.len();
    let usage = RawUsage::read(usage, remarks).disjoint();
    UsageRecord {
        thread: names.maybe(thread.nonempty()),
        response: intact(response).nonempty().map_or_else(|| payload.fingerprint(0), hash),
        usage,
        has_bad_counter: remarks.problems.len() > problems_before,
    }
}

/// Follows a thread's usage lines, to drop the token counts that tell of a call a second time.
#[derive(Default)]
pub struct RepeatFilter {
    seen_counts: HashSet<u64>,
    /// A usage record has come, and the token count of the same call has not yet.
    awaits_count: bool,
}

impl RepeatFilter {
    pub fn saw_usage_record(&mut self) {
        self.awaits_count = true;
    }

    /// Takes the next token count, and returns its usage if no earlier line has reported that call.
    pub fn admit(&mut self, count: &TokenCount) -> Option<Usage> {
        if let Some(id) = count.id {
            // Rate-limit updates send the last count again.
            let is_new = self.seen_counts.insert(id);
            if !is_new {
                return None;
            }
        }
        let usage = count.usage?;
        if self.awaits_count {
            self.awaits_count = false;
            return None;
        }
        Some(usage)
    }
}
