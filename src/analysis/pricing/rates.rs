//! The price of each kind of token.

use serde::Deserialize;

use crate::session::Usage;

/// US dollars per million tokens.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(from = "ListedRates")]
pub struct Rates {
    input: f64,
    output: f64,
    cache_read: f64,
    cache_write: f64,
    cache_write_1h: f64,
}

/// Rates as a table lists them. The embedded one writes them as an array, in this order.
#[derive(Clone, Copy, Deserialize)]
pub struct ListedRates {
    pub input: f64,
    pub output: f64,
    #[serde(default)]
    pub cache_read: Option<f64>,
    #[serde(default)]
    pub cache_write: Option<f64>,
    #[serde(default)]
    pub cache_write_1h: Option<f64>,
}

impl From<ListedRates> for Rates {
    /// Cached tokens without a rate of their own cost what input does.
    fn from(listed: ListedRates) -> Rates {
        let cache_write = listed.cache_write.unwrap_or(listed.input);
        Rates {
            input: listed.input,
            output: listed.output,
            cache_read: listed.cache_read.unwrap_or(listed.input),
            cache_write,
            cache_write_1h: listed.cache_write_1h.unwrap_or(cache_write),
        }
    }
}

impl Rates {
    pub fn usd(&self, usage: &Usage) -> f64 {
        let buckets = [
            (usage.input, self.input),
            (usage.cache_read, self.cache_read),
            (usage.cache_write.saturating_sub(usage.cache_write_1h), self.cache_write),
            (usage.cache_write_1h, self.cache_write_1h),
            (usage.output, self.output),
        ];
        buckets.iter().map(|(tokens, rate)| *tokens as f64 * rate).sum::<f64>() / 1e6
    }

    pub fn times(self, multiple: f64) -> Rates {
        Rates {
            input: self.input * multiple,
            output: self.output * multiple,
            cache_read: self.cache_read * multiple,
            cache_write: self.cache_write * multiple,
            cache_write_1h: self.cache_write_1h * multiple,
        }
    }

    /// These rates, each changed in the proportion of `after` to `before`.
    pub fn in_proportion(self, before: Rates, after: Rates) -> Rates {
        let change = |rate: f64, before: f64, after: f64| if before > 0.0 { rate * after / before } else { rate };
        Rates {
            input: change(self.input, before.input, after.input),
            output: change(self.output, before.output, after.output),
            cache_read: change(self.cache_read, before.cache_read, after.cache_read),
            cache_write: change(self.cache_write, before.cache_write, after.cache_write),
            cache_write_1h: change(self.cache_write_1h, before.cache_write_1h, after.cache_write_1h),
        }
    }
}
