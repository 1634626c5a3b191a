//! A call: one request to a model, and its response.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::numbers::{AgentNo, EventNo, TurnNo};
use super::text::Name;
use super::time::{Span, Time};
use super::usage::{Money, PackedUsage};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Call {
    /// Identifies the call, and is the same wherever the call is read from. Parts of one response that ran on different
    /// models share it.
    pub key: u64,
    /// Labels are stored apart, once for each run of calls.
    #[serde(skip, default = "blank_labels")]
    pub labels: Arc<Labels>,
    pub agent: AgentNo,
    /// The call's first event.
    pub event: EventNo,
    pub turn: Option<TurnNo>,
    pub purpose: Purpose,
    pub span: Span,
    /// The instant that dates the call for days, windows and prices: normally its end.
    pub at: Option<Time>,
    pub usage: PackedUsage,
    /// The largest single prompt. It is less than `usage.prompt()` when the server made several passes.
    pub context_tokens: u64,
    pub web_searches: u32,
    pub cost: Cost,
    /// A recorded cost in a currency other than US dollars.
    pub other_cost: Option<Box<(Name, Money)>>,
    /// `usage` is a lower bound.
    pub incomplete: bool,
    /// What `usage` lacks is in a row that is not itemised, so no total lacks it.
    pub has_remainder: bool,
    /// The size of the response's text, if no final count and no total vouches for its output. Otherwise 0.
    pub unconfirmed_bytes: u32,
    /// The list price of the output that the call is estimated to lack. It is no part of `cost`.
    #[serde(skip)]
    pub missing_cost: Money,
    pub error: bool,
    /// The call repeats the agent's previous request.
    pub resent: bool,
    /// The source shows that this call's instructions or tools differ from those of the agent's previous call.
    pub has_new_instructions: bool,
    /// This is not a single call, but what the agent's own total holds beyond the calls that it recorded.
    pub is_unitemised: bool,
}

/// Empty labels. Each thread has its own copy, since threads that count references to one value wait for each other.
fn blank_labels() -> Arc<Labels> {
    thread_local!(static BLANK: Arc<Labels> = Arc::default());
    BLANK.with(Arc::clone)
}

impl Call {
    /// Whether the call adds to the number of calls.
    pub fn is_counted(&self) -> bool {
        self.usage.is_known() && !self.is_unitemised
    }

    /// Whether the call used tokens whose cost is unknown.
    pub fn is_unpriced(&self) -> bool {
        self.cost == Cost::Unpriced && self.usage.get().is_some_and(|usage| usage.total() > 0)
    }
}

/// What runs of calls have in common, held once for all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Labels {
    pub model: Name,
    pub provider: Option<Name>,
    /// `None` is the standard tier.
    pub tier: Option<Name>,
    /// Where inference was pinned to, if anywhere.
    pub region: Option<Name>,
    pub branch: Option<Name>,
    pub device: Option<Name>,
    pub folder: Option<Name>,
    /// The version of the agent's program. One session can span several.
    pub version: Option<Name>,
}

impl Labels {
    pub const UNKNOWN_MODEL: &str = "unknown";
}

/// Why a call was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    #[default]
    Work,
    Compaction,
    Title,
    Warmup,
    Side,
}

impl Purpose {
    pub fn name(self) -> &'static str {
        match self {
            Purpose::Work => "work",
            Purpose::Compaction => "compaction",
            Purpose::Title => "title",
            Purpose::Warmup => "warmup",
            Purpose::Side => "side",
        }
    }

    /// Whether the agent stood still for the call. Other calls run beside its work.
    pub fn is_drawn(self) -> bool {
        matches!(self, Purpose::Work | Purpose::Compaction)
    }
}

/// What a call cost in US dollars, and who says so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cost {
    #[default]
    Unpriced,
    /// What a proxy says was charged.
    Recorded(Money),
    Listed(Money),
    /// The agent's own estimate, which stands only where no table has a price.
    Agent(Money),
}

impl Cost {
    /// Whether a list price, if there is one, replaces this cost.
    pub fn yields_to_list_price(self) -> bool {
        matches!(self, Cost::Unpriced | Cost::Agent(_))
    }

    pub fn usd(self) -> Option<Money> {
        match self {
            Cost::Unpriced => None,
            Cost::Recorded(usd) | Cost::Listed(usd) | Cost::Agent(usd) => Some(usd),
        }
    }

    pub fn source(self) -> Option<&'static str> {
        match self {
            Cost::Unpriced => None,
            Cost::Recorded(_) => Some("recorded"),
            Cost::Listed(_) => Some("list"),
            Cost::Agent(_) => Some("agent"),
        }
    }
}
