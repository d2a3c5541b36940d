//! Values and tool calls, in a few simulated checks each. The `calibration` benchmark runs many.

use super::agents::{CELLS, Edit};
use crate::role::Settings;
use crate::stats::Decision::{Same, Shifted};
use crate::stats::numbers::Scale;
use fastrand::Rng;

#[test]
fn wavering_parts_pass_and_an_edit_among_them_does_not() {
    let (settings, rng) = (Settings::default(), &mut Rng::with_seed(1));
    for (_, subject, edits) in [CELLS[1], CELLS[3], CELLS[5], CELLS[7]] {
        assert_eq!(
            subject.trials(30, &settings, Edit::None, 2, rng).share(Same),
            1.0,
            "{subject:?}"
        );
        for &edit in edits {
            let shifted = subject.trials(30, &settings, edit, 1, rng).share(Shifted);
            assert_eq!(shifted, 1.0, "{subject:?} {edit:?}");
        }
    }
}

#[test]
fn a_number_s_churn_is_that_of_every_pair_of_samples() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..50 {
        let mut side = |count| Vec::from_iter((0..count).map(|_| f64::from(rng.i32(-3..40))));
        let (before, after) = (side(9), side(4));
        let (scale, tables) = Scale::of(&[("t", [&before[..], &after[..]])], true, 1.0);
        let mean = |one: &[f64], other: &[f64], pairs: f64| {
            let distance = |a: &f64, b: &f64| (a.asinh() - b.asinh()).powi(2).min(1.0);
            one.iter().flat_map(|a| other.iter().map(move |b| distance(a, b))).sum::<f64>() / pairs
        };
        let within = mean(&before, &before, 72.0).midpoint(mean(&after, &after, 12.0));
        let churn = scale.task_churn(&tables.tasks[0], 1.0).unwrap();
        super::assert_near(churn, mean(&before, &after, 36.0) - within);
    }
}
