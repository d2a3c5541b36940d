//! The promises of a canary's comparison.

use crate::role::{Settings, Tally};
use crate::stats::{Decision, Served, Unpaired, compare_unpaired};
use fastrand::Rng;

fn yes_of(yes: u32, samples: u32) -> Tally {
    Tally::of([("yes", yes), ("no", samples - yes)])
}

fn compared(arms: [&[Tally]; 2], expected: Option<&str>, settings: &Settings) -> Unpaired {
    let [old, new] =
        arms.map(|arm| arm.iter().map(|tally| Served { tally, expected }).collect::<Vec<_>>());
    compare_unpaired([&old, &new], settings)
}

fn counted(yes: u32, tasks: u32) -> Vec<Tally> {
    (0..tasks).map(|task| yes_of(u32::from(task < yes), 1)).collect()
}

fn decision(old: &[Tally], new: &[Tally]) -> Decision {
    compared([old, new], None, &Settings::default()).comparison.decision
}

#[test]
fn the_interval_is_newcombes() {
    // Wilson's at z = 2 are 0.6894 to 0.8782 for 56 of 70, and 0.4882 to 0.7022 for 48 of 80.
    let evidence =
        compared([&counted(48, 80), &counted(56, 70)], Some("yes"), &Settings::default())
            .comparison
            .evidence;
    for rate in [&evidence.rates[1], evidence.accuracy.as_ref().unwrap()] {
        let it = rate.estimate;
        let errors = [it.change - 0.2, it.low - 0.0494, it.high - 0.3364];
        assert!(errors.iter().all(|error| error.abs() < 1e-4), "{it:?}");
    }
}

#[test]
fn the_test_agrees_with_fishers() {
    // Two-sided, these splits have the chances 1/126 and 2/70.
    assert_eq!(decision(&counted(5, 5), &counted(0, 4)), Decision::Shifted);
    assert_eq!(decision(&counted(4, 4), &counted(0, 4)), Decision::Undecided);
}

#[test]
fn many_samples_of_few_tasks_prove_nothing() {
    assert_eq!(
        decision(&vec![yes_of(1000, 1000); 3], &vec![yes_of(0, 1000); 3]),
        Decision::Undecided
    );
    assert_eq!(
        decision(&vec![yes_of(1000, 1000); 3], &vec![yes_of(1000, 1000); 3]),
        Decision::Undecided
    );
}

#[test]
fn the_tasks_that_it_asks_for_do_settle_it() {
    let [old, new] = compared([&counted(90, 180), &counted(10, 20)], None, &Settings::default())
        .tasks_to_settle
        .unwrap()
        .map(|it| it as u32);
    assert!((400..500).contains(&new) && (8 * new..10 * new).contains(&old), "{old} {new}");
    assert_eq!(decision(&counted(old / 2, old), &counted(new / 2, new)), Decision::Same);
    assert_eq!(decision(&counted(old / 2, old), &counted(new * 6 / 10, new)), Decision::Shifted);
}

#[test]
fn false_alarms_and_misses_keep_to_their_promises() {
    const TRIALS: usize = 400;
    let mut rng = Rng::with_seed(1);
    // A task's samples all agree, which would fool a test that permuted samples and not tasks.
    let mut arm = |tasks, rate: f64| -> Vec<Tally> {
        let task = |_| {
            let samples = rng.u32(1..6);
            yes_of(if rng.f64() < rate { samples } else { 0 }, samples)
        };
        (0..tasks).map(task).collect()
    };
    // `same` needs a bound within the margin, whatever the test says. A wide margin spares its draws.
    let wide = Settings { margin: 0.99, ..Settings::default() };
    let mut passes = |(old, new), (before, after)| {
        let bounds = (0..TRIALS).map(|_| {
            compared([&arm(old, before), &arm(new, after)], None, &wide).comparison.evidence.bound
        });
        bounds.filter(|bound| *bound < Settings::default().margin).count()
    };
    let misses = [passes((300, 150), (0.5, 0.4)), passes((300, 60), (0.0, 0.1))];
    let is_alarm = |_: &usize| decision(&arm(135, 0.3), &arm(15, 0.3)) == Decision::Shifted;
    let alarms = (0..TRIALS).filter(is_alarm).count();
    // These limits are the 99.9th percentiles of 400 trials at 1% and at 5%.
    assert!(
        alarms <= 11 && misses.iter().all(|&misses| misses <= 35),
        "of {TRIALS}: {alarms} false alarms, {misses:?} misses"
    );
}
