//! The tokens and the cost of a response.

use super::event::Charge;
use crate::formats::remarks::Remarks;
use crate::input::{Json, fields};
use crate::session::{Money, ProblemKind, Usage};

/// No single call costs this much in any currency.
const MAX_AMOUNT: f64 = 1e9;

pub fn usage(inference: Json<'_>, cost: Json<'_>, remarks: &mut Remarks) -> Option<Usage> {
    fields!(inference; input = "inputTokens", read = "cacheReadTokens", write = "cacheWriteTokens",
        output = "outputTokens", reasoning = "reasoningTokens", prompt = "promptTokens",
        completion = "completionTokens", total = "totalTokens", present = "presentKinds", write_1h = "cacheWrite1hTokens");
    if cost.get("usage_refused").is_true() {
        remarks.problem(ProblemKind::Inconsistent, "the proxy refused these token counts as impossible; left out");
        return None;
    }
    // Old events have only the two sums.
    let is_split = [input, read, write].iter().any(|counter| counter.is_some());
    let input = if is_split { input } else { prompt };
    let output = output.or(completion);
    let is_reported = is_split || [input, output, total].iter().any(|counter| counter.is_some());
    let cache_write = remarks.counter("cacheWriteTokens", write);
    let usage = Usage {
        input: remarks.counter("inputTokens", input),
        cache_read: remarks.counter("cacheReadTokens", read),
        cache_write,
        cache_write_1h: remarks.counter("cacheWrite1hTokens", write_1h).min(cache_write),
        output: remarks.counter("outputTokens", output),
        reasoning: remarks.counter("reasoningTokens", reasoning),
        ..Usage::default()
    };
    let usage = remarks.check_total(usage, "totalTokens", total);
    (is_reported || present.int().is_some_and(|kinds| kinds > 0)).then_some(usage)
}

/// The newer of a response's cost records. The two are never added.
pub fn cost_record(plugins: Json<'_>) -> Json<'_> {
    plugins.get("cost").or(plugins.get("litellm-budget-track"))
}

pub fn charge(cost: Json<'_>, remarks: &mut Remarks) -> Charge {
    fields!(cost; amount = "cost_usd", currency = "currency", rejected = "rejected_reason", settled = "settled",
        incomplete = "incomplete", purpose = "purpose");
    let amount = match amount.float() {
        Some(amount) if (0.0..MAX_AMOUNT).contains(&amount) => Some(amount),
        _ if amount.is_some() => {
            remarks.problem(ProblemKind::BadValue, "cost_usd is not a possible amount; left out");
            None
        }
        _ => Some(0.0),
    };
    // A zero that is not settled means that the proxy had no price.
    let amount = amount.filter(|amount| rejected.nonempty().is_none() && (*amount > 0.0 || settled.is_true()));
    let currency = currency.nonempty().filter(|currency| !currency.eq_ignore_ascii_case("USD"));
    Charge {
        // Cortex adds up costs in millionths, so rounding in the same way makes our totals match its own.
        amount: amount.map(|amount| Money::from_units((amount * 1e6).round() / 1e6)),
        currency: currency.map(Into::into),
        is_incomplete: incomplete.is_true(),
        is_keep_alive: purpose.text() == "keep-alive",
    }
}
