//! A ratio of two sums over sessions, with its 95% interval.
//!
//! The turns of one session resemble each other, so the variance comes from leaving out whole sessions (the jackknife).

/// Fewer sessions say too little about how much sessions differ.
pub const FEWEST_SESSIONS: usize = 5;

/// What one session adds to a ratio: `amount` for `units`, such as dollars for turns.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sample {
    pub amount: f64,
    pub units: f64,
}

/// What a ratio's amounts are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    Continuous,
    Count,
    /// A count of some of the units themselves, so the ratio is at most 1.
    Share,
}

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub value: f64,
    pub interval: Option<Interval>,
}

#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub fn is_above(self, other: Interval) -> bool {
        self.low > other.high
    }
}

/// Every sample must have some units. `None` if there is no sample.
pub fn estimate(samples: &[Sample], scale: Scale) -> Option<Estimate> {
    let amount = samples.iter().map(|sample| sample.amount).reduce(|a, b| a + b)?;
    let total = Sample { amount, units: samples.iter().map(|sample| sample.units).sum() };
    let interval = (samples.len() >= FEWEST_SESSIONS).then(|| interval(samples, total, scale));
    Some(Estimate { value: total.amount / total.units, interval })
}

/// A score interval for a variance that grows in step with the ratio. It reaches further up than down, as skewed costs
/// need, never goes below 0, and still has a width when nothing was counted.
fn interval(samples: &[Sample], total: Sample, scale: Scale) -> Interval {
    let ratio = total.amount / total.units;
    let sessions = samples.len() as f64;
    let without = samples.iter().map(|sample| (total.amount - sample.amount) / (total.units - sample.units));
    let mean = without.clone().sum::<f64>() / sessions;
    let variance = without.map(|ratio| (ratio - mean) * (ratio - mean)).sum::<f64>() * (sessions - 1.0) / sessions;
    // Counts vary at least by chance, however alike these sessions happen to be.
    let by_chance = if scale == Scale::Continuous { 0.0 } else { 1.0 / total.units };
    let dispersion = if ratio > 0.0 { by_chance.max(variance / ratio) } else { by_chance };
    let t = student_t(sessions - 1.0);
    let shift = t * t * dispersion / 2.0;
    let high = ratio + shift + (shift * (2.0 * ratio + shift)).sqrt();
    // The two bounds multiply to the ratio's square. This form cannot be rounded to below 0.
    let low = if high > 0.0 { ratio * (ratio / high) } else { 0.0 };
    Interval { low, high: if scale == Scale::Share { high.min(1.0) } else { high } }
}

/// The 97.5th percentile of Student's t, by Fisher's series. It is within 0.001 from four degrees of freedom on.
fn student_t(freedom: f64) -> f64 {
    const TERMS: [f64; 5] = [1.959_964, 2.372_271, 2.822_499, 2.555_850, 1.589_534];
    TERMS.iter().rev().fold(0.0, |sum, term| sum / freedom + term)
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn log_normal(rng: &mut Rng, spread: f64) -> f64 {
        let normal = (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos();
        (spread * normal).exp()
    }

    /// Sessions differ widely in length, and each has a level of its own that all its turns share.
    fn session(rng: &mut Rng, scale: Scale, mean: f64) -> Sample {
        let units = (4.0 * log_normal(rng, 1.0)).ceil();
        let level = mean * log_normal(rng, 1.0) / 0.5_f64.exp();
        let amount = match scale {
            Scale::Continuous => level * units,
            Scale::Count | Scale::Share => (0..units as usize).filter(|_| rng.f64() < level).count() as f64,
        };
        Sample { amount, units }
    }

    fn bounds(samples: &[Sample], scale: Scale) -> Interval {
        estimate(samples, scale).unwrap().interval.unwrap()
    }

    const POPULATIONS: [(Scale, f64); 3] = [(Scale::Continuous, 2.0), (Scale::Count, 0.02), (Scale::Share, 0.1)];

    #[test]
    fn random_halves_of_one_population_differ_at_most_one_time_in_twenty() {
        let mut rng = Rng::with_seed(1);
        for (scale, mean) in POPULATIONS {
            for half in [5, 12, 60] {
                let differs = |_: &usize| {
                    let mut all: Vec<Sample> = (0..2 * half).map(|_| session(&mut rng, scale, mean)).collect();
                    rng.shuffle(&mut all);
                    let (a, b) = (bounds(&all[..half], scale), bounds(&all[half..], scale));
                    a.is_above(b) || b.is_above(a)
                };
                let different = (0..1000).filter(differs).count();
                assert!(different <= 50, "{different} of 1000, with {half} sessions around {mean}");
            }
        }
    }

    #[test]
    fn the_interval_mostly_holds_the_true_ratio_and_not_a_third_of_it() {
        let mut rng = Rng::with_seed(2);
        for (scale, mean) in POPULATIONS {
            let mut draw = || bounds(&Vec::from_iter((0..200).map(|_| session(&mut rng, scale, mean))), scale);
            let intervals: Vec<Interval> = (0..300).map(|_| draw()).collect();
            let holding = |ratio| intervals.iter().filter(|it| (it.low..=it.high).contains(&ratio)).count();
            assert!(holding(mean) >= 270, "{} of 300 around {mean}", holding(mean));
            assert!(holding(mean / 3.0) <= 30, "{} of 300 around {mean}", holding(mean / 3.0));
        }
    }

    #[test]
    fn a_count_of_nothing_still_has_an_upper_bound() {
        let none = bounds(&[Sample { amount: 0.0, units: 10.0 }; 5], Scale::Count);
        assert!(none.low == 0.0 && (none.high - 2.776 * 2.776 / 50.0).abs() < 0.001, "{none:?}");
    }

    #[test]
    fn students_t_matches_the_tables() {
        for (freedom, tabled) in [(4.0, 2.7764), (10.0, 2.2281), (120.0, 1.9799)] {
            assert!((student_t(freedom) - tabled).abs() < 0.001, "{freedom}");
        }
    }
}
