//! What single looks decide.

use super::{Tasks, tasks};
use crate::stats::Decision::{Same, Shifted, Undecided};
use crate::stats::Look::{After, Only};

fn eight_flips() -> Tasks {
    tasks(32, &[20], &[1])
        .and(5, &[12, 8], &[0, 1])
        .and(5, &[4, 16], &[1])
        .and(4, &[20], &[0, 1])
        .and(4, &[0, 20], &[1])
}

#[test]
fn flips_that_cancel_are_shifted_and_they_alone_are_named() {
    let comparison = eight_flips().compare(After(1));
    assert_eq!(comparison.decision, Shifted);
    let named: Vec<&str> = comparison.moved.iter().map(|moved| moved.task.as_str()).collect();
    assert_eq!(named, ["t042", "t043", "t044", "t045", "t046", "t047", "t048", "t049"]);
}

#[test]
fn a_shift_names_flips_to_an_outcome_that_the_golden_seldom_gave() {
    let wavering = |suite: Tasks| suite.and(1, &[19, 1], &[0, 1]).and(1, &[17, 3], &[0, 1]);
    let shifted = wavering(tasks(13, &[20], &[0, 1])).and(9, &[12, 8], &[0, 1]).compare(After(1));
    assert_eq!((shifted.decision, shifted.moved.len()), (Shifted, 15));
    assert_eq!(shifted.moved[14].task, "t014");
    let same = wavering(tasks(200, &[20], &[1])).compare(After(1));
    assert_eq!((same.decision, same.moved.len()), (Same, 0));
}

#[test]
fn reasons_name_what_moved_largest_first() {
    let evidence = tasks(25, &[20], &[4, 1]).and(25, &[0, 20], &[0, 5]).compare(After(5)).evidence;
    let reasons = [
        "`a` fell 10 points",
        "`b` rose 10 points",
        "agreement with the old answers fell 10 points",
    ];
    assert_eq!(evidence.reasons, reasons);
}

#[test]
fn the_budget_is_shared_and_rejection_stays_possible() {
    // Three flips have a chance of 1 in 21³ = 9,261.
    let three = tasks(47, &[20], &[1]).and(3, &[20], &[0, 1]);
    assert_eq!(three.compare_among(1, After(1)).decision, Shifted);
    assert_eq!(three.compare_among(100, After(1)).decision, Undecided);
    for comparisons in [100, 10_000] {
        assert_eq!(eight_flips().compare_among(comparisons, After(1)).decision, Shifted);
    }
}

#[test]
fn missing_samples_never_pass() {
    assert_eq!(Tasks::default().compare(Only).decision, Undecided);
    let steady = tasks(100, &[20], &[20]);
    assert_eq!(steady.compare(Only).decision, Same);
    for lacking in [steady.clone().and(1, &[20], &[]), steady.and(1, &[], &[20])] {
        let comparison = lacking.compare(Only);
        assert_eq!(comparison.decision, Undecided);
        assert_eq!(comparison.evidence.reasons, ["1 task lacks samples on a side"]);
    }
}

#[test]
fn undecided_names_a_depth_that_settles_it() {
    let comparison = tasks(5, &[2, 2], &[2, 2]).compare(Only);
    assert_eq!(comparison.decision, Undecided);
    let half = comparison.evidence.samples_to_settle.unwrap().div_ceil(2);
    assert!((50..200).contains(&half), "{half}");
    assert_eq!(tasks(5, &[half, half], &[half, half]).compare(Only).decision, Same);
}

#[test]
fn a_large_estimate_waits_for_the_last_look() {
    // The estimate is half the margin, the bound is under it, and the budget is too thin for proof.
    let close = tasks(100, &[10, 10], &[11, 9]);
    assert_eq!(close.compare_among(10_000, After(12)).decision, Undecided);
    assert_eq!(close.compare_among(10_000, After(20)).decision, Same);
}

#[test]
fn one_flip_in_twenty_is_half_the_margin_and_one_in_fifty_is_not() {
    assert_eq!(tasks(19, &[20], &[5]).and(1, &[20], &[0, 5]).compare(After(5)).decision, Shifted);
    assert_eq!(tasks(49, &[20], &[5]).and(1, &[20], &[0, 5]).compare(After(5)).decision, Same);
}

#[test]
fn accuracy_is_gated_where_no_other_size_moves() {
    let mut suite = tasks(50, &[10, 10], &[8, 12]).and(50, &[10, 10], &[12, 8]);
    assert_eq!(suite.compare(Only).decision, Same);
    suite = suite.expecting(100, "b").expecting(50, "a");
    let comparison = suite.compare(Only);
    assert_eq!(comparison.decision, Shifted);
    assert_eq!(comparison.evidence.reasons, ["accuracy fell 10 points"]);
}

#[test]
fn a_few_tasks_with_expected_do_not_block_a_pass() {
    assert_eq!(tasks(100, &[20], &[3]).expecting(2, "a").compare(After(3)).decision, Same);
}

#[test]
fn a_stray_outcome_does_not_hide_a_lean() {
    // z is 3.8 for the lean, and 4.5 for the stray in one permutation of 21.
    let lean = tasks(129, &[10, 10], &[1]).and(75, &[10, 10], &[0, 1]).and(1, &[19, 0, 1], &[1]);
    assert_eq!(lean.compare(Only).decision, Shifted);
}

#[test]
fn single_samples_cannot_rule_out_flips_or_noise() {
    let swapped = tasks(400, &[1], &[1]).and(50, &[1], &[0, 1]).and(50, &[0, 1], &[1]);
    let comparison = swapped.compare(Only);
    assert_eq!((comparison.decision, comparison.evidence.churn), (Undecided, None));
    assert_eq!(comparison.moved.len(), 100);
    // A steady role that became 80% steady would look just so.
    let noisy = tasks(500, &[1], &[4, 1]).and(500, &[0, 1], &[1, 4]);
    assert_eq!(noisy.compare(Only).decision, Undecided);
}

#[test]
fn very_deep_tasks_are_decided() {
    let deep = |after: &[u32]| tasks(2, &[40_000, 30_000, 30_000], after).compare(Only).decision;
    assert_eq!(deep(&[40_100, 29_900, 30_000]), Same);
    assert_eq!(deep(&[50_000, 20_000, 30_000]), Shifted);
}
