//! Reads the two kinds of line that report usage, and tells which token counts stand for a call.

use foldhash::HashSet;

use super::event::{TokenCount, UsageRecord};
use crate::formats::remarks::Remarks;
use crate::formats::shared::hash::{hash, mix};
use crate::formats::shared::ids::intact;
use crate::formats::shared::intern::Names;
use crate::input::{Json, fields};
use crate::session::{Detail, Intake, ProblemKind, Usage};

/// Counters as Codex gives them: `input` includes the cache.
#[derive(Clone, Copy, Default)]
pub struct RawUsage {
    input: u64,
    cache_read: u64,
    cache_write: u64,
    output: u64,
    reasoning: u64,
    /// A counter was impossible, or `input` or `output` was null, so the usage is a lower bound.
    pub is_incomplete: bool,
}

impl RawUsage {
    fn read(usage: Json<'_>, remarks: &mut Remarks) -> RawUsage {
        RawUsage::read_after(RawUsage::default(), usage, remarks)
    }

    /// Reads a running total. A counter that is null or impossible stays as it was `earlier`, or else the next total
    /// would seem to have risen from zero.
    fn read_after(earlier: RawUsage, usage: Json<'_>, remarks: &mut Remarks) -> RawUsage {
        let mut is_incomplete = false;
        // For a counter that is a part of another, `whole` says what its tokens count as without it.
        let mut counter = |key, whole: Option<&str>, earlier| {
            let (value, problems_before) = (usage.get(key), remarks.problems.len());
            if value.exists() && !value.is_some() {
                is_incomplete |= whole.is_none();
                report_null(key, whole, remarks);
                return earlier;
            }
            let count = remarks.counter(key, value);
            let is_impossible = remarks.problems.len() > problems_before;
            is_incomplete |= is_impossible;
            if is_impossible { earlier } else { count }
        };
        RawUsage {
            input: counter("input_tokens", None, earlier.input),
            cache_read: counter("cached_input_tokens", Some("uncached input"), earlier.cache_read),
            cache_write: counter("cache_write_input_tokens", Some("uncached input"), earlier.cache_write),
            output: counter("output_tokens", None, earlier.output),
            reasoning: counter("reasoning_output_tokens", Some("other output"), earlier.reasoning),
            is_incomplete,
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
            is_incomplete: self.is_incomplete,
        })
    }

    /// Call keys are made of this hash, so the order of the counters must not change.
    pub fn hash(self, seed: u64) -> u64 {
        [self.input, self.cache_read, self.cache_write, self.output, self.reasoning].into_iter().fold(seed, mix)
    }

    pub fn disjoint(self) -> Usage {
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

/// A null counter is unknown. If it is only a part of another, no token is lost, so that is no damage.
#[cold]
fn report_null(key: &str, whole: Option<&str>, remarks: &mut Remarks) {
    let problem = match whole {
        Some(whole) => (ProblemKind::Inconsistent, format!("{key} is null; any such tokens count as {whole}")),
        None => (ProblemKind::BadValue, format!("{key} is null, so the count is unknown; left out")),
    };
    // A token count has each counter twice.
    if !remarks.problems.contains(&problem) {
        remarks.problems.push(problem);
    }
}

/// Reads the `info` of a token count, and moves `running_total` on to the total that it gives.
pub fn token_count(info: Json<'_>, running_total: &mut RawUsage, remarks: &mut Remarks) -> TokenCount {
    fields!(info; total = "total_token_usage", last = "last_token_usage");
    let previous_total = *running_total;
    let problems_before = remarks.problems.len();
    *running_total = RawUsage::read_after(previous_total, total, remarks);
    let stated_sum = total.get("total_tokens").int().unwrap_or(0) as u64;
    let has_gaps = remarks.problems.len() > problems_before;
    let id_with_gaps =
        has_gaps.then(|| RawUsage::read(total, &mut Remarks::new(Intake::new(Detail::Index))).hash(stated_sum));
    let id = total.is_object().then(|| running_total.hash(stated_sum));
    // A total that lacks a counter may not have moved, so the call's own usage must tell it from a repeat.
    let id = id.map(|id| if running_total.is_incomplete { mix(id, last.fingerprint(0)) } else { id });

    // The running total restarts and jumps, so a difference is used only where nothing better is given.
    let usage =
        if last.is_object() { Some(RawUsage::read(last, remarks)) } else { running_total.rise_since(previous_total) };
    let Some(usage) = usage else {
        let message = "the running total fell and the call's own usage is missing; not counted";
        remarks.problem(ProblemKind::Inconsistent, message);
        return TokenCount { id, id_with_gaps, usage: None, has_bad_counter: false };
    };
    TokenCount {
        id,
        id_with_gaps,
        usage: usage.is_response().then(|| usage.disjoint()),
        has_bad_counter: usage.is_incomplete,
    }
}

/// A thread's total as `codex exec` prints it. `None` if it reports no response.
pub fn thread_total(counters: Json<'_>, remarks: &mut Remarks) -> Option<RawUsage> {
    Some(RawUsage::read(counters, remarks)).filter(|total| total.is_response())
}

pub fn usage_record(payload: Json<'_>, names: &mut Names, remarks: &mut Remarks) -> UsageRecord {
    fields!(payload; thread = "thread_id", response = "response_id", usage = "usage");
    let counters = RawUsage::read(usage, remarks);
    let is_known = counters.is_response() || (usage.is_object() && !counters.is_incomplete);
    UsageRecord {
        thread: names.maybe(thread.nonempty()),
        response: intact(response).nonempty().map_or_else(|| payload.fingerprint(0), hash),
        usage: is_known.then(|| counters.disjoint()),
        has_bad_counter: counters.is_incomplete,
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
