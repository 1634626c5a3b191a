//! What a shutdown's totals hold beyond the calls that were counted before it.
//!
//! A run is one process's stretch of a file. Releases differ in whether a shutdown covers its run or the whole
//! session, and any release can resume any file, so the numbers of requests must tell.

use std::collections::BTreeMap;

use crate::session::{Money, Name, Usage};

#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub usage: Usage,
    pub cost: Money,
}

impl Amount {
    fn less(self, other: Amount) -> Amount {
        Amount { usage: self.usage.less(other.usage), cost: self.cost.saturating_sub(other.cost) }
    }

    fn add(&mut self, other: Amount) {
        self.usage += other.usage;
        self.cost += other.cost;
    }
}

#[derive(Clone, Default)]
pub struct Tally {
    requests: u64,
    by_model: BTreeMap<Name, Amount>,
}

impl Tally {
    pub fn add(&mut self, model: Name, requests: u64, amount: Amount) {
        self.requests += requests;
        self.by_model.entry(model).or_default().add(amount);
    }

    fn of(&self, model: &str) -> Amount {
        self.by_model.get(model).copied().unwrap_or_default()
    }

    fn has_fallen_from(&self, earlier: &Tally) -> bool {
        let has_fallen = |(model, before): (&Name, &Amount)| before.usage.less(self.of(model).usage).total() > 0;
        self.requests < earlier.requests || earlier.by_model.iter().any(has_fallen)
    }

    fn less(&self, earlier: &Tally) -> Tally {
        let by_model = self.by_model.iter().map(|(model, amount)| (model.clone(), amount.less(earlier.of(model))));
        Tally { requests: self.requests.saturating_sub(earlier.requests), by_model: by_model.collect() }
    }
}

#[derive(Default)]
pub struct Runs {
    last_shutdown: Tally,
    since_shutdown: Tally,
    /// What was counted in the current run, which is less than `since_shutdown` after a run that crashed.
    in_run: Tally,
}

impl Runs {
    pub fn begin(&mut self) {
        self.in_run = Tally::default();
    }

    pub fn count(&mut self, model: &Name, amount: Amount) {
        self.since_shutdown.add(model.clone(), 1, amount);
        self.in_run.add(model.clone(), 1, amount);
    }

    /// For each model, the usage that only the shutdown's total has.
    pub fn shut_down(&mut self, total: Tally) -> Vec<(Name, Amount)> {
        if total.by_model.is_empty() {
            return Vec::new();
        }
        let since_shutdown = std::mem::take(&mut self.since_shutdown);
        let in_run = std::mem::take(&mut self.in_run);
        let mut readings = Vec::new();
        if !total.has_fallen_from(&self.last_shutdown) {
            readings.push(total.less(&self.last_shutdown));
        }
        readings.push(total.clone());
        self.last_shutdown = total;
        // The first of the pairs that agree best on the number of requests.
        let pairs = readings.iter().flat_map(|claimed| [(claimed, &since_shutdown), (claimed, &in_run)]);
        let best = pairs.min_by_key(|(claimed, counted)| claimed.requests.abs_diff(counted.requests));
        best.map(|(claimed, counted)| unexplained(claimed, counted)).unwrap_or_default()
    }
}

fn unexplained(claimed: &Tally, counted: &Tally) -> Vec<(Name, Amount)> {
    // An old message may not name its model, and its output is then under another name in the total.
    let mut unmatched = Amount::default();
    for (_, amount) in counted.by_model.iter().filter(|(model, _)| !claimed.by_model.contains_key(*model)) {
        unmatched.add(*amount);
    }
    let mut rests = Vec::new();
    for (model, amount) in claimed.less(counted).by_model {
        let rest = amount.less(unmatched);
        unmatched = unmatched.less(amount);
        if rest.usage.total() > 0 {
            rests.push((model, rest));
        }
    }
    rests
}
