//! Draws from log-probabilities.

use crate::call::Sampling;

/// One sample's own randomness, so that it does not depend on the rest of a batch.
pub struct Sampler {
    temperature: f64,
    top_p: f64,
    random: fastrand::Rng,
}

impl Sampler {
    pub fn new(sampling: &Sampling) -> Sampler {
        Sampler {
            temperature: sampling.temperature,
            top_p: sampling.top_p,
            random: sampling.seed.map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed),
        }
    }

    /// An index into `scores`, which need not be normalized.
    pub fn pick(&mut self, scores: &[f32]) -> usize {
        let likelier = |a: &usize, b: &usize| scores[*b].total_cmp(&scores[*a]);
        let top = (0..scores.len()).min_by(likelier).unwrap_or(0);
        if self.temperature <= 0.0 {
            return top;
        }
        let weight = |&score: &f32| (f64::from(score - scores[top]) / self.temperature).exp();
        let mut weights: Vec<f64> = scores.iter().map(weight).collect();
        if self.top_p < 1.0 {
            let mut order: Vec<usize> = (0..scores.len()).collect();
            order.sort_by(likelier);
            let mut missing = self.top_p * weights.iter().sum::<f64>() - weights[top];
            for &index in &order[1..] {
                if missing <= 0.0 {
                    weights[index] = 0.0;
                }
                missing -= weights[index];
            }
        }
        let mut left = self.random.f64() * weights.iter().sum::<f64>();
        let reached = |weight: &f64| {
            left -= weight;
            left < 0.0
        };
        weights.iter().position(reached).unwrap_or(top)
    }
}
