//! Makes calls of a response: one, and another for each further model that the server put to work for it.

use super::log::Draft;
use crate::formats::index::IndexBuilder;
use crate::formats::shared::providers::maker_of;
use crate::session::{Call, Cost, Labels, Money, Name, Purpose, Span};

/// Adds the calls of one response. `placed` gives their agent, their event and their purpose.
pub fn add_calls(builder: &mut IndexBuilder, draft: &Draft<'_>, folder: Option<&Name>, placed: Call) {
    let response = draft.best;
    let special = response.special.as_deref();
    let labels = |model: &Name| Labels {
        model: model.clone(),
        provider: maker_of(model).map(Name::from),
        tier: special.and_then(|special| special.tier.clone()),
        region: special.and_then(|special| special.region.clone()),
        branch: draft.first.context.branch.clone(),
        device: None,
        folder: folder.cloned(),
        version: draft.first.context.version.clone(),
    };
    let span = Span::ending_at(draft.span.start, draft.span.end);
    let common = Call { key: draft.key, span, at: span.end.or(span.start), ..placed };
    let own = Call {
        usage: response.usage,
        context_tokens: special.and_then(|special| special.largest_pass).unwrap_or(response.prompt_tokens()),
        // The built-in search tool leaves the server's counter at zero.
        web_searches: if response.web_searches > 0 { response.web_searches } else { draft.searches },
        cost: draft.cost.filter(|cost| *cost > Money::default()).map_or(Cost::Unpriced, Cost::Agent),
        incomplete: !draft.has_stopped || draft.is_cut_off || response.has_bad_counter,
        unconfirmed_bytes: if draft.has_stopped { 0 } else { draft.written.bytes },
        error: draft.is_aborted,
        has_new_instructions: draft.has_new_instructions,
        ..common.clone()
    };
    builder.add_call(labels(&response.model), own);
    for (model, usage) in special.into_iter().flat_map(|special| &special.other_models) {
        let other = Call {
            purpose: Purpose::Side,
            usage: Some(*usage).into(),
            context_tokens: usage.prompt(),
            ..common.clone()
        };
        builder.add_call(labels(model), other);
    }
}
