//! What the rule asks of a measure of prose.

use crate::stats::comparison::{Decision, Measured, PartShift};

pub trait ProseTest {
    fn name(&self) -> &'static str;

    /// What is gated shares `level`. A warning has `warning_level` to itself.
    fn decide(&self, level: f64, warning_level: f64, is_last: bool) -> ProseResult;

    /// Whether what is gated has moved. Where nothing has, that has a chance of at most `level`.
    fn rejects(&self, level: f64) -> bool;

    /// The size of the shift, and its upper bound.
    fn size(&self) -> (f64, f64);

    /// About the square of the shift in standard errors. It ranks, and proves nothing.
    fn contrast(&self) -> f64;
}

/// What one look makes of it.
pub struct ProseResult {
    pub measured: Measured,
    pub reason: Option<String>,
    pub samples_to_settle: Option<u32>,
}

impl ProseResult {
    /// `depths` has the samples of each side of each task. `radius` is the widest, in margins.
    pub fn of(
        name: &str,
        decision: Decision,
        parts: Vec<PartShift>,
        depths: impl Iterator<Item = f64>,
        radius: f64,
    ) -> ProseResult {
        // A radius falls with the root of the samples.
        let growth = (2.0 * radius).powi(2).max(2.0);
        ProseResult {
            reason: parts.iter().find(|it| it.behavior.is_some()).map(|it| it.says.clone()),
            samples_to_settle: Some((depths.fold(1.0, f64::max) * growth).ceil() as u32),
            measured: Measured {
                name: name.into(),
                behavior: Some(decision),
                parts,
                ..Measured::default()
            },
        }
    }
}
