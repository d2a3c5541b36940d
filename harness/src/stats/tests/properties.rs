use super::{LABELS, Task, Tasks, tally};
use crate::role::{Observation, Settings, Tally};
use crate::stats::{Decision, DecisionRule, Look, forecast};
use fastrand::Rng;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Uneven counts of up to four labels; a side may be empty.
fn any_tasks() -> impl Strategy<Value = Tasks> {
    let side = || vec(0..5u32, 1..=4);
    let expected = proptest::option::of(proptest::sample::select(&LABELS[..]));
    vec((side(), side(), expected), 1..12).prop_map(|tasks| {
        let tasks = tasks.into_iter().enumerate().map(|(index, (before, after, expected))| Task {
            name: format!("t{index}"),
            before: tally(&before),
            after: tally(&after),
            expected,
        });
        Tasks(tasks.collect())
    })
}

fn in_another_order(tally: &Tally, rng: &mut Rng) -> Tally {
    let each = |(outcome, &count): (&String, &u32)| vec![Observation::of(outcome); count as usize];
    let mut samples: Vec<Observation> = tally.outcomes.iter().flat_map(each).collect();
    rng.shuffle(&mut samples);
    let mut tally = Tally::default();
    samples.into_iter().for_each(|sample| tally.add(sample));
    tally
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_order_of_tasks_labels_and_samples_changes_nothing(tasks in any_tasks(), seed: u64) {
        let mut rng = Rng::with_seed(seed);
        let mut shuffled = tasks.clone();
        rng.shuffle(&mut shuffled.0);
        for task in &mut shuffled.0 {
            task.before = in_another_order(&task.before, &mut rng);
            task.after = in_another_order(&task.after, &mut rng);
        }
        prop_assert_eq!(tasks.compare(Look::After(3)), shuffled.compare(Look::After(3)));
        let rule = DecisionRule { settings: &Settings { samples: 2, ..Settings::default() }, comparisons: 1 };
        prop_assert_eq!(forecast(&tasks.pairs(), rule), forecast(&shuffled.pairs(), rule));
    }

    #[test]
    fn a_recording_is_never_shifted_against_itself(mut tasks in any_tasks(), copies in 1..30usize) {
        tasks.0.iter_mut().for_each(|task| task.after = task.before.clone());
        let comparison = Tasks(vec![tasks.0; copies].concat()).compare(Look::Only);
        prop_assert_ne!(comparison.decision, Decision::Shifted);
        prop_assert!(comparison.moved.is_empty());
    }

    #[test]
    fn ten_samples_and_five_of_the_same_answers_are_the_same(
        answers in vec(0..4usize, 40..80),
        wavering in 0..4usize,
    ) {
        let recordings = |before: u32, after: u32| {
            let mut tasks = Tasks::default();
            for &answer in &answers {
                let steady = |samples| [0, 1, 2, 3].map(|label| u32::from(label == answer) * samples);
                tasks = tasks.and(1, &steady(before), &steady(after));
            }
            tasks.and(wavering, &[before / 5 * 4, before / 5], &[after / 5 * 4, after / 5])
        };
        prop_assert_eq!(recordings(10, 5).compare(Look::Only).decision, Decision::Same);
        prop_assert_eq!(recordings(5, 10).compare(Look::Only).decision, Decision::Same);
    }

    #[test]
    fn every_interval_holds_its_estimate(tasks in any_tasks()) {
        let evidence = tasks.compare(Look::After(20)).evidence;
        let rates = evidence.rates.iter().chain(&evidence.accuracy).map(|rate| rate.estimate);
        for estimate in rates.chain(evidence.churn).chain(evidence.agreement) {
            prop_assert!(estimate.low <= estimate.change && estimate.change <= estimate.high);
        }
        prop_assert!(evidence.size <= evidence.bound && evidence.bound <= 1.0);
    }
}
