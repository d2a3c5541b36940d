//! Which samples a check draws next.

use super::{Tasks, tasks};
use crate::role::{DecidedAt, Settings, Stage};
use crate::stats::{Decision, DecisionRule, SequentialTest, compare_again};

/// 40 steady tasks of which `flipped` flip, and 10 coin tosses of which half give `tosses` and half the reverse.
fn suite(flipped: usize, tosses: &[u32]) -> Tasks {
    let half = tasks(40 - flipped, &[20], &[1]).and(flipped, &[20], &[0, 1]);
    half.and(5, &[10, 10], tosses).and(5, &[10, 10], &[tosses[1], tosses[0]])
}

#[test]
fn wavering_tasks_run_ahead_only_while_the_steady_ones_are_quiet() {
    let settings = Settings::default();
    let after_one_round = |tasks: &Tasks| {
        let mut sequential =
            SequentialTest::new(DecisionRule { settings: &settings, comparisons: 1 });
        assert_eq!(sequential.look(&tasks.pairs()), None);
        (sequential.wanted(&tasks.pairs()).iter().sum::<u32>(), sequential)
    };
    assert_eq!(after_one_round(&suite(1, &[1, 0])).0, 100);
    let (calls, mut sequential) = after_one_round(&suite(0, &[1, 0]));
    assert_eq!(calls, 60);
    assert_eq!(sequential.look(&suite(0, &[1, 1]).pairs()).unwrap().decision, Decision::Same);
}

#[test]
fn a_shift_is_declared_only_of_whole_rounds() {
    let settings = Settings::default();
    let mut sequential = SequentialTest::new(DecisionRule { settings: &settings, comparisons: 1 });
    assert_eq!(sequential.look(&suite(0, &[1, 0]).pairs()), None);
    let uneven = tasks(40, &[20], &[1]).and(10, &[19, 1], &[0, 2]);
    assert_eq!(sequential.look(&uneven.pairs()), None);
    assert_eq!(sequential.wanted(&uneven.pairs()), [2; 50]);
    let whole = tasks(40, &[20], &[2]).and(10, &[19, 1], &[0, 2]);
    assert_eq!(sequential.look(&whole.pairs()).unwrap().decision, Decision::Shifted);
}

#[test]
fn a_close_case_goes_on_at_an_interim_look_and_its_stored_pass_stands() {
    let settings = Settings::default();
    // 50 tasks that each give a rare label one time in ten, which so many of the candidate's samples have.
    let with = |rare: usize, rounds: u32| {
        tasks(50 - rare, &[18, 2], &[rounds]).and(rare, &[18, 2], &[rounds - 1, 1])
    };
    let at_third_look = |rare| {
        let mut sequential =
            SequentialTest::new(DecisionRule { settings: &settings, comparisons: 1 });
        for (rare, rounds) in [(7, 1), (13, 2)] {
            assert_eq!(sequential.look(&with(rare, rounds).pairs()), None);
        }
        sequential.look(&with(rare, 3).pairs()).map(|it| it.decision)
    };
    assert_eq!(at_third_look(17), Some(Decision::Same));
    assert_eq!(at_third_look(19), None);
    let at = DecidedAt { rounds: 3, comparisons: 1, stage: Stage::Golden };
    assert_eq!(compare_again(&with(19, 3).pairs(), &settings, at).decision, Decision::Same);
}
