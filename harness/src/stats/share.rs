//! A share of one side's samples, with its interval.

use super::bounds::Noise;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Interval {
    pub share: f64,
    pub low: f64,
    pub high: f64,
}

/// How many of one task's samples are of some kind.
#[derive(Clone, Copy, Debug)]
pub struct Hits {
    pub hits: u32,
    /// At least one.
    pub samples: u32,
}

impl Hits {
    pub fn share(self) -> f64 {
        f64::from(self.hits) / f64::from(self.samples.max(1))
    }
}

/// The mean share over tasks, if there are any.
pub fn mean_share(tasks: impl IntoIterator<Item = Hits>) -> Option<Interval> {
    let (mut sum, mut variance, mut weight, mut count) = (0.0, 0.0, 0.0, 0.0);
    for task in tasks {
        let (share, samples) = (task.share(), f64::from(task.samples));
        sum += share;
        // One sample tells nothing of how much a task wavers, so it may be a coin toss.
        variance += if samples > 1.0 { share * (1.0 - share) / (samples - 1.0) } else { 0.25 };
        weight += 1.0 / samples;
        count += 1.0;
    }
    (count > 0.0).then(|| {
        let (share, radius) = (sum / count, Noise::over(count, variance, weight).radius());
        Interval { share, low: (share - radius).max(0.0), high: (share + radius).min(1.0) }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_holds_the_true_share_in_nineteen_of_twenty_draws() {
        let mut rng = fastrand::Rng::with_seed(1);
        let truth: Vec<f64> = (0..30).map(|task| f64::from(task % 6) / 5.0).collect();
        let covers = |_: &u32| {
            let draw = |p: &f64| Hits {
                hits: (0..3).filter(|_| rng.f64() < *p).count() as u32,
                samples: 3,
            };
            let interval = mean_share(truth.iter().map(draw)).unwrap();
            assert!(interval.high - interval.low < 0.35);
            (interval.low..=interval.high).contains(&0.5)
        };
        assert!((0..1000).filter(covers).count() >= 950);
    }
}
