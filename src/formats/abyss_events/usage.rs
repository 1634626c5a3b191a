//! The tokens of an event.

use super::shape::Fields;
use crate::formats::remarks::Remarks;
use crate::session::Usage;

pub fn usage(fields: &Fields<'_>, remarks: &mut Remarks) -> Usage {
    let mut counter = |name| remarks.counter(name, fields.usage.get(name));
    let usage = Usage {
        input: counter("input_tokens"),
        cache_read: counter("cache_read_tokens"),
        cache_write: counter("cache_write_tokens"),
        output: counter("output_tokens"),
        reasoning: counter("reasoning_tokens"),
        ..Usage::default()
    };
    let total = fields.usage.get("total_tokens");
    // The first collectors passed on the provider's own input count, and gave it as the total too. Nothing else marks
    // their requests. Anthropic's count leaves cached tokens out; the others' includes them.
    let cached = usage.cache_read.saturating_add(usage.cache_write);
    let total_is_input = total.int().is_some_and(|total| u64::try_from(total) == Ok(usage.input));
    if !fields.is_response() && cached > 0 && total_is_input {
        if is_counted_by_anthropic(fields) {
            return usage;
        }
        if let Some(input) = usage.input.checked_sub(cached) {
            return Usage { input, ..usage };
        }
    }
    remarks.check_total(usage, "total_tokens", total)
}

fn is_counted_by_anthropic(fields: &Fields<'_>) -> bool {
    fields.provider.text().eq_ignore_ascii_case("anthropic")
        || fields.agent.text().to_ascii_lowercase().starts_with("claude")
}
