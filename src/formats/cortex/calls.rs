//! Makes a call of an exchange with a model.

use super::event::{Charge, Phase};
use super::exchange::Exchange;
use crate::formats::shared::hash::{hash, mix};
use crate::formats::shared::providers::maker_of;
use crate::session::{Call, Cost, Labels, Name, Purpose, Time};

pub fn call(session: &str, exchange: &Exchange<'_>) -> Call {
    let span = exchange.span();
    let usage = exchange.reply().and_then(|reply| reply.usage);
    let no_charge = Charge::default();
    let charge = exchange.reply().map_or(&no_charge, |reply| &reply.charge);
    let purpose = if exchange.is_work {
        Purpose::Work
    } else if charge.is_keep_alive {
        Purpose::Warmup
    } else {
        Purpose::Side
    };
    let mut call = Call {
        key: key(session, exchange),
        event: exchange.first_number,
        purpose,
        span,
        at: span.end.or(span.start),
        usage: usage.into(),
        context_tokens: usage.map_or(0, |usage| usage.prompt()),
        incomplete: charge.is_incomplete,
        error: exchange.failed(),
        ..Call::default()
    };
    match (charge.amount, &charge.currency) {
        (Some(usd), None) => call.cost = Cost::Recorded(usd),
        (Some(amount), Some(currency)) => call.other_cost = Some(Box::new((currency.clone(), amount))),
        (None, _) => {}
    }
    call
}

/// A call's key. It is made from the answer, which holds the usage, so it is the same where a capture has lost the
/// request.
fn key(session: &str, exchange: &Exchange<'_>) -> u64 {
    let last = exchange.last();
    let identity = [last.at.map_or(0, Time::micros) as u64, last.seq, last.request.unwrap_or(0)];
    identity.into_iter().fold(mix(hash(session), u64::from(last.phase == Phase::Request)), mix)
}

pub fn labels(exchange: &Exchange<'_>, folder: Option<&Name>) -> Labels {
    let answering_model = exchange.last().inference.as_ref().and_then(|inference| inference.model.as_ref());
    let model = answering_model.or(exchange.inference.model.as_ref());
    let model = model.cloned().unwrap_or_else(|| Labels::UNKNOWN_MODEL.into());
    Labels {
        provider: provider(exchange.first.host.as_deref(), &model).map(Name::from),
        model,
        folder: folder.cloned(),
        version: exchange.first.client_version.clone(),
        ..Labels::default()
    }
}

/// Cortex names no provider. The model tells it or, where its name does not, the host may.
fn provider(host: Option<&str>, model: &str) -> Option<&'static str> {
    maker_of(model).or(match host {
        Some("api.anthropic.com") => Some("anthropic"),
        Some("api.openai.com" | "chatgpt.com") => Some("openai"),
        _ => None,
    })
}
