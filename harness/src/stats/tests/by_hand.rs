//! Figures against values worked out on paper.

use super::{assert_near, tally, tasks};
use crate::role::Settings;
use crate::stats::{Decision, DecisionRule, Look, forecast, looks, steadiness};
use statrs::distribution::{Discrete, Hypergeometric};

#[test]
fn looks_grow_and_end_on_the_limit() {
    assert_eq!(looks(20), [1, 2, 3, 5, 8, 12, 20]);
    assert_eq!(looks(10), [1, 2, 3, 5, 8, 10]);
    assert_eq!(looks(1), [1]);
    for samples in (1..200).chain([u32::MAX]) {
        let looks = looks(samples);
        assert!(looks.is_sorted_by(|a, b| a < b) && looks.last() == Some(&samples));
    }
}

#[test]
fn sizes_and_bounds_of_ten_like_tasks() {
    let evidence = tasks(10, &[3, 1], &[0, 2]).expecting(10, "a").compare(Look::Only).evidence;
    // w = 1/4 + 1/2; pooled 3:3, so v = 1/4 × 6/5; z²s/2 = 2w/10.
    let (w, v) = (0.75, 0.3);
    let radius = |variance: f64| 0.15 + (0.0225 + 4.0 * variance).sqrt();

    let rate = &evidence.rates[0];
    assert_eq!((rate.name.as_str(), rate.before, rate.after), ("a", 0.75, 0.0));
    assert_near(rate.estimate.high, -0.75 + radius(v * w / 10.0));
    assert_near(evidence.accuracy.unwrap().estimate.high, rate.estimate.high);

    // The sides disagree 3/4 of the time, the golden with itself 1/2, the candidate never.
    let churn = evidence.churn.unwrap();
    assert_near(churn.change, 0.5);
    assert_near(churn.low, 0.0);
    let agreement = evidence.agreement.unwrap();
    assert_near(agreement.change, -0.25);
    assert_near(agreement.high, -0.25 + radius(w * 2.0 * 0.36 / 4.0 / 10.0));
    assert_near(evidence.size, 0.75);
}

#[test]
fn one_sample_borrows_for_the_estimate_of_churn_and_not_for_its_bound() {
    let churn = tasks(100, &[3, 1], &[0, 1]).compare(Look::Only).evidence.churn.unwrap();
    assert_near(churn.change, 0.75 - 0.5);
    let (most, s) = (0.75 - 0.25, 1.25 / 100.0);
    let variance: f64 = 0.5 * (1.25 * 0.6) * (1.25 * 0.6) / 100.0 + most * s;
    assert_near(churn.high, most + 2.0 * s + (4.0 * s * s + 4.0 * variance).sqrt());
}

#[test]
fn without_variation_the_bound_is_z_squared_s() {
    assert_near(tasks(50, &[20], &[1]).compare(Look::After(1)).evidence.bound, 4.0 * 1.05 / 50.0);
}

#[test]
fn a_tasks_p_is_fishers() {
    let p = tasks(1, &[15, 5], &[2, 6]).compare(Look::Only).moved[0].p;
    let chance = Hypergeometric::new(28, 17, 8).unwrap();
    let as_rare = (0..=8).map(|count| chance.pmf(count)).filter(|&each| each <= chance.pmf(2));
    assert_near(p, as_rare.sum());
    assert_near(tasks(1, &[20], &[0, 1]).compare(Look::Only).moved[0].p, 1.0 / 21.0);
}

#[test]
fn holm_steps_down() {
    // p is 2/924 = 0.0022 for 6 against 6: over 0.01/5, and within 0.01/4.
    let proven = |tasks: super::Tasks| -> Vec<bool> {
        tasks.compare(Look::Only).moved.iter().map(|moved| moved.proven).collect()
    };
    assert_eq!(proven(tasks(1, &[6], &[0, 6]).and(4, &[6], &[6])), [false]);
    let with_a_stronger = tasks(1, &[6], &[0, 6]).and(1, &[9], &[0, 9]).and(3, &[6], &[6]);
    assert_eq!(proven(with_a_stronger), [true, true]);
}

#[test]
fn steadiness_is_unbiased_and_needs_two_samples() {
    assert_eq!(steadiness(&[&tally(&[3, 1]), &tally(&[5]), &tally(&[1])]), Some(0.75));
    assert_eq!(steadiness(&[&tally(&[1]), &tally(&[])]), None);
}

#[test]
fn forecast_of_a_steady_suite_and_its_coin_tosses() {
    let rule = DecisionRule { settings: &Settings::default(), comparisons: 1 };
    let steady = forecast(&tasks(20, &[20], &[]).pairs(), rule);
    assert_eq!((steady.calls, steady.most_calls), (60, 400));
    assert_near(steady.detectable, 4.0 * 0.1 / 20.0);

    let mixed = tasks(1, &[13, 7], &[]).and(1, &[8, 12], &[]).and(1, &[2, 9, 9], &[]);
    assert_eq!(forecast(&mixed.pairs(), rule).coin_tosses, ["t001", "t002"]);
    assert_near(forecast(&[], rule).detectable, 1.0);
    assert_near(forecast(&tasks(50, &[20], &[]).and(1, &[], &[]).pairs(), rule).detectable, 1.0);
}

#[test]
fn stray_samples_are_as_noisy_as_their_count_however_steady_the_golden() {
    let strays = tasks(41, &[20], &[2]).and(4, &[20], &[1, 1]).compare(Look::After(2));
    let (change, s) = (2.0 / 45.0, 0.55 / 45.0f64);
    assert_near(strays.evidence.bound, change + 2.0 * s + (4.0 * s * s + 4.0 * change * s).sqrt());
    assert_eq!(strays.decision, Decision::Undecided);
}
