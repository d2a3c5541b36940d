//! The promises, in a few cells of the `calibration` benchmark, which measures them closely.

use super::cells::{Case, Change, Origin, golden, made_up};
use super::replies::{Golden, Trials};
use super::simulation::{Shape, Suite};
use crate::role::{Observation, Settings, Tally};
use crate::stats::{Decision, DecisionRule, forecast};
use fastrand::Rng;
use statrs::distribution::{Binomial, DiscreteCDF};

fn run(case: &Case, change: Change, trials: u32) -> Trials {
    case.trials(change, trials, &mut Rng::with_seed(1))
}

#[test]
fn a_harmless_edit_passes_in_at_most_75_calls() {
    let trials = run(&Case::plain(50, 0.2, 2), Change::None, 300);
    assert!(trials.share(Decision::Same) >= 0.99);
    assert!((50.0..=75.0).contains(&trials.mean_calls()), "{}", trials.mean_calls());
}

#[test]
fn false_alarms_stay_in_budget_where_every_task_wavers() {
    let suite = Suite { tasks: 20, wavering: 1.0, expected: true };
    let trials = run(&Case::of(move |rng| made_up(suite, 2, 0.0, rng)), Change::None, 300);
    assert!(trials.share(Decision::Shifted) <= 0.01, "{}", trials.share(Decision::Shifted));
}

#[test]
fn a_shift_of_the_margin_seldom_passes_in_any_shape() {
    const TRIALS: u32 = 40;
    // So few trials can only refute 5% for one shape; all together must meet it.
    let too_many = Binomial::new(0.05, TRIALS.into()).unwrap().inverse_cdf(0.99);
    let mut passed = Vec::new();
    for case in [Case::plain(20, 0.0, 2), Case::plain(50, 0.2, 2)] {
        for shape in Shape::ALL {
            let trials = run(&case, Change::Shift(shape), TRIALS);
            let share = trials.share(Decision::Same);
            assert!(share <= too_many as f64 / f64::from(TRIALS), "{shape:?}: {share}");
            assert!(trials.share(Decision::Undecided) <= 0.05, "{shape:?}");
            passed.push(share);
        }
    }
    assert!(passed.iter().sum::<f64>() / passed.len() as f64 <= 0.05, "{passed:?}");
}

#[test]
fn no_change_breaks_its_promise_with_many_labels_every_measure_or_a_spared_golden() {
    let cases = [
        Case::plain(50, 0.2, 8),
        Case { is_measured: true, ..Case::plain(50, 0.2, 3) },
        Case { origin: Origin::Accepted, ..Case::plain(50, 0.2, 2) },
    ];
    for (at, case) in cases.iter().enumerate() {
        for change in Change::harmful().chain([Change::None]) {
            assert!(
                !change.breaks_its_promise(&run(case, change, 8), &case.settings),
                "{at}: {change:?}"
            );
        }
    }
}

#[test]
fn a_golden_that_accept_plans_takes_little_more_than_half_the_calls() {
    let case = Case { origin: Origin::Accepted, ..Case::plain(50, 0.2, 2) };
    let calls = run(&case, Change::None, 20).mean(|check| check.golden_calls);
    // Ten tasks that waver and five that flipped get 20 samples, and the rest 7.
    assert!((520.0..=545.0).contains(&calls), "{calls}");
}

#[test]
fn small_edits_cannot_add_up_to_the_margin() {
    fn replies(role: &[f64]) -> impl Fn(usize, &mut Rng) -> Observation {
        |task, rng| Observation::of(if rng.f64() < role[task] { "yes" } else { "no" })
    }
    let rng = &mut Rng::with_seed(1);
    for _ in 0..5 {
        let mut role = Suite { tasks: 200, wavering: 0.2, expected: false }.role(rng);
        let golden = Golden::of_depths(vec![20; 200], &replies(&role), 0, Settings::default(), rng);
        let failed_at = (1..10).find(|edit| {
            // Two more steady tasks flip, one each way.
            role[200 - 2 * edit..][..2].iter_mut().for_each(|chance| *chance = 1.0 - *chance);
            golden.check(&replies(&role), rng).0.decision == Decision::Shifted
        });
        assert!(matches!(failed_at, Some(2..)), "{failed_at:?}");
    }
}

#[test]
fn the_forecast_matches_the_simulation() {
    let rng = &mut Rng::with_seed(2);
    for (tasks, wavering, often_undecided) in [(50, 0.2, false), (20, 1.0, true)] {
        let case = Case::plain(tasks, wavering, 2);
        let trials = run(&case, Change::None, 100);
        let forecasts = [(); 4].map(|()| {
            let golden = golden(&case.role(rng), case.origin, &case.settings, rng).unwrap();
            let rule = DecisionRule { settings: &golden.settings, comparisons: 1 };
            forecast(&golden.pairs(&vec![Tally::default(); tasks]), rule)
        });
        let calls = forecasts.iter().map(|forecast| forecast.calls).sum::<u64>() as f64 / 4.0;
        assert!((calls / trials.mean_calls() - 1.0).abs() < 0.2, "{calls}");
        assert_eq!(trials.share(Decision::Undecided) > 0.1, often_undecided);
        assert!(forecasts.iter().all(|forecast| (forecast.detectable > 0.1) == often_undecided));
    }
}

fn auto(tasks: usize, wavering: f64) -> Case {
    Case {
        settings: Settings { is_auto: true, ..Settings::default() },
        ..Case::plain(tasks, wavering, 2)
    }
}

#[test]
fn under_auto_a_golden_and_a_harmless_check_take_about_300_calls() {
    let trials = run(&auto(50, 0.2), Change::None, 200);
    assert!(trials.share(Decision::Same) >= 0.99);
    let calls = trials.mean(|check| check.golden_calls + check.calls);
    // The benchmark has the trials to hold it to 300.
    assert!((250.0..=315.0).contains(&calls), "{calls}");
}

#[test]
fn under_auto_a_small_noisy_suite_decides() {
    assert!(run(&auto(10, 1.0), Change::None, 30).share(Decision::Same) >= 0.9);
}

#[test]
fn under_auto_no_change_breaks_its_promise() {
    let case = auto(50, 0.2);
    for change in Change::harmful() {
        assert!(!change.breaks_its_promise(&run(&case, change, 6), &case.settings), "{change:?}");
    }
}
