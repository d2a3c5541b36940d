//! Each measure beside the verdict: what it catches, and what it lets pass.

use super::replies::{Golden, Planner, Replies, TASKS, normal};
use super::tasks;
use crate::role::{ANSWERED, FIELDS, FORM, OUTPUT_CHARACTERS, OUTPUT_TOKENS, SCHEMA, UNREADABLE};
use crate::role::{Observation, Settings, Tally};
use crate::stats::Decision::{Same, Shifted, Undecided};
use crate::stats::{
    Comparison, DecisionRule, Look, Pair, compare, forecast, golden_depth, move_together,
};
use fastrand::Rng;

fn check_under(
    settings: Settings,
    critical: usize,
    old: Replies,
    new: Replies,
) -> (Comparison, u32) {
    let mut rng = Rng::with_seed(1);
    Golden::record(old, critical, settings, &mut rng).check(new, &mut rng)
}

fn check(old: Replies, new: Replies) -> Comparison {
    check_under(Settings::default(), 0, old, new).0
}

fn ignoring(measure: &str) -> Settings {
    Settings { ignore: [measure.into()].into(), ..Settings::default() }
}

fn number(outcome: &str, name: &str, value: f64) -> Observation {
    Observation { numbers: [(name.into(), value)].into(), ..Observation::of(outcome) }
}

fn facet(name: &str, value: &str) -> Observation {
    Observation { facets: [(name.into(), value.into())].into(), ..number("a", OUTPUT_TOKENS, 9.0) }
}

fn flipping(flipped: usize) -> impl Fn(usize, &mut Rng) -> Observation {
    move |task, _| Observation::of(if task == flipped { "b" } else { ["a", "b"][task % 2] })
}

#[test]
fn a_critical_flip_is_proven_in_the_first_round_and_another_task_may_flip() {
    let check = |task| check_under(Settings::default(), 1, &flipping(TASKS), &flipping(task));
    let (comparison, calls) = check(0);
    assert_eq!((comparison.decision, calls), (Shifted, 49 + 4));
    assert_eq!(comparison.evidence.reasons, ["the critical task `t00` flipped from `a`"]);
    assert_eq!(check(2).0.decision, Same);
    assert_eq!((check(TASKS).0.decision, check(TASKS).1), (Same, 49 + 4));
}

#[test]
fn a_shallow_golden_is_deep_where_a_task_is_critical() {
    let settings = Settings { samples: 2, ..Settings::default() };
    assert_eq!(golden_depth(false, TASKS, &settings), 2);
    assert_eq!(check_under(settings, 1, &flipping(TASKS), &flipping(0)).0.decision, Shifted);
}

#[test]
fn same_waits_for_a_critical_task_unless_it_is_a_coin_toss() {
    let decide = |before: &[u32], after: &[u32]| {
        let suite = tasks(1, before, after).and(200, &[20], &[5]).and(200, &[0, 20], &[0, 5]);
        let mut pairs = suite.pairs();
        pairs[0].critical = true;
        compare(&pairs, DecisionRule { settings: &Settings::default(), comparisons: 1 }, Look::Only)
    };
    assert_eq!(decide(&[20], &[3]).decision, Same);
    assert_eq!(decide(&[11, 9], &[1, 3]).decision, Same);
    for open in [decide(&[20], &[1]), decide(&[2], &[0, 2])] {
        assert_eq!(open.decision, Undecided);
        let depth = open.evidence.samples_to_settle.unwrap();
        assert_eq!(decide(&[depth], &[0, depth]).decision, Shifted);
    }
}

#[test]
fn a_label_that_vanishes_is_a_shift_if_it_had_two_percent() {
    let rare = |name: &'static str, tasks: usize, chance: f64| {
        move |task, rng: &mut Rng| {
            Observation::of(if task < tasks && rng.f64() < chance { name } else { "a" })
        }
    };
    let never = rare("", 0, 0.0);
    let lost = check(&rare("escalate", 1, 1.0), &never);
    assert_eq!(lost.evidence.reasons, ["`escalate` has vanished, from 2% of the samples"]);
    assert_eq!(check(&rare("escalate", 5, 0.35), &never).decision, Shifted);
    assert_eq!(check(&rare("escalate", 5, 0.35), &rare("escalate", 5, 0.35)).decision, Same);
    assert_eq!(check(&rare("escalate", 1, 0.5), &never).decision, Same);
    assert_eq!(check(&rare(UNREADABLE, 1, 1.0), &never).decision, Same);
}

#[test]
fn a_loss_in_plain_sight_is_no_pass_before_it_is_proven() {
    let decide =
        |depth| tasks(2, &[0, depth], &[depth]).and(98, &[depth], &[depth]).compare(Look::Only);
    let open = decide(2);
    assert_eq!(open.evidence.reasons, ["`b` may have vanished, from 2% of the samples"]);
    assert_eq!(decide(open.evidence.samples_to_settle.unwrap()).decision, Shifted);
}

#[test]
fn length_is_gated_where_replies_are_long_or_have_no_label() {
    let of = |outcome, tokens: f64| {
        move |_, rng: &mut Rng| {
            number(outcome, OUTPUT_TOKENS, (tokens * (0.2 * normal(rng)).exp()).round())
        }
    };
    assert_eq!(check(&of("a", 200.0), &of("a", 120.0)).decision, Shifted);
    assert_eq!(check(&of("a", 200.0), &of("a", 205.0)).decision, Same);
    assert_eq!(check(&of("a", 3.0), &of("a", 300.0)).decision, Shifted);
    assert_eq!(check(&of(ANSWERED, 10.0), &of(ANSWERED, 20.0)).decision, Shifted);
    let (short, calls) = check_under(Settings::default(), 0, &of("a", 10.0), &of("a", 20.0));
    assert_eq!((short.decision, short.evidence.measures[0].behavior, calls), (Same, None, 50));
}

#[test]
fn lengths_in_two_units_are_no_pass_for_a_role_with_no_labels() {
    let of = |unit| move |_, _: &mut Rng| number(ANSWERED, unit, 100.0);
    let (old, new) = (of(OUTPUT_TOKENS), of(OUTPUT_CHARACTERS));
    assert_eq!(check(&old, &new).decision, Undecided);
    assert_eq!(check_under(ignoring(OUTPUT_CHARACTERS), 0, &old, &new).0.decision, Same);
}

#[test]
fn numbers_near_zero_negative_or_heavy_tailed() {
    type Value = fn(f64, &mut Rng) -> f64;
    let values: [Value; 5] = [
        |by, rng| by - 1.0 + (0.5 * normal(rng)),
        |by, rng| by * (-50.0 + normal(rng)),
        |by, rng| by * (10.0 + normal(rng) / normal(rng)),
        |by, rng| f64::from(rng.f64() < 0.05 + 0.3 * (by - 1.0)),
        |by, _| 1e-200 * (by - 1.0),
    ];
    let decisions = values.map(|value| {
        let of = |by| move |_, rng: &mut Rng| number("a", "score", value(by, rng));
        [check(&of(1.0), &of(1.0)).decision, check(&of(1.0), &of(2.0)).decision]
    });
    // Noise about zero has no size to take a share of, so it may well stay undecided.
    assert!(matches!(decisions[0], [Same | Undecided, Shifted]));
    assert_eq!(decisions[1..], [[Same, Shifted]; 4]);
}

#[test]
fn a_number_has_its_own_margin_and_may_be_ignored() {
    let of = |value| move |_, _: &mut Rng| number("a", "score", value);
    let under = |settings| check_under(settings, 0, &of(0.9), &of(0.6)).0;
    let rate = under(Settings::default()).evidence.measures.remove(0).number.unwrap();
    super::assert_near(rate.before, 0.9);
    super::assert_near(rate.after, 0.6);
    super::assert_near(rate.estimate.change, -1.0 / 3.0);
    assert_eq!(under(Settings::default()).decision, Shifted);
    assert_eq!(under(Settings { numeric_margin: 2.0, ..Settings::default() }).decision, Same);
    assert_eq!(under(ignoring("score")).decision, Same);
}

#[test]
fn a_numbers_change_is_that_of_its_typical_values() {
    let of = |value| move |_, _: &mut Rng| number("a", "score", value);
    let reason = |old, new| check(&of(old), &of(new)).evidence.reasons.remove(0);
    assert_eq!(reason(10.0, 20.0), "`score` rose 100%");
    assert_eq!(reason(-10.0, -15.0), "`score` fell 50%");
    assert_eq!(reason(0.0, 3.0), "`score` rose from 0");
}

#[test]
fn a_number_that_few_samples_have_does_not_block_a_pass() {
    let role = |task, rng: &mut Rng| match task < 2 && rng.bool() {
        true => number("a", "days", rng.u8(1..9).into()),
        false => number("a", OUTPUT_TOKENS, 9.0),
    };
    assert_eq!(check(&role, &role).decision, Same);
}

#[test]
fn an_undecided_number_is_named_with_a_depth_that_settles_it() {
    let role = |_, rng: &mut Rng| number("a", "score", normal(rng));
    let under =
        |samples| check_under(Settings { samples, ..Settings::default() }, 0, &role, &role).0;
    let open = under(3);
    assert!(open.evidence.reasons[0].starts_with("`score` may have"), "{open:?}");
    assert_eq!(under(open.evidence.samples_to_settle.unwrap()).decision, Same);
}

#[test]
fn a_renamed_field_shows_among_optional_ones() {
    let role = |last: &'static str| {
        move |_, rng: &mut Rng| {
            let mut fields = vec!["a", "b", "c", "d", "e", "f"];
            fields.retain(|_| rng.bool());
            fields.push(last);
            facet(FIELDS, &fields.join(", "))
        }
    };
    let renamed = check(&role("title"), &role("name"));
    assert_eq!(renamed.evidence.reasons, ["in `fields`, `name` rose 100 points"]);
    assert_eq!(check(&role("title"), &role("title")).decision, Same);
}

#[test]
fn keys_that_are_data_are_no_shift() {
    let role = |_, rng: &mut Rng| facet(FIELDS, &format!("key{}, verdict", rng.u32(..)));
    assert_eq!(check(&role, &role).decision, Same);
}

#[test]
fn no_value_is_a_value_but_not_measured_is_not() {
    let of = |name, value| move |_, _: &mut Rng| facet(name, value);
    let plain = |_, _: &mut Rng| number("a", OUTPUT_TOKENS, 9.0);
    assert_eq!(check(&plain, &of(FORM, "bare JSON")).decision, Shifted);
    assert_eq!(check(&of(SCHEMA, "valid"), &of(SCHEMA, "invalid")).decision, Shifted);
    assert_eq!(check(&plain, &of(SCHEMA, "valid")).decision, Same);
    assert_eq!(check(&of(FORM, "bare JSON"), &|_, _| Observation::of("a")).decision, Same);
}

#[test]
fn a_measure_that_cannot_vary_costs_no_budget() {
    // Three flips have a chance of 1 in 9,261: within the level among 5 comparisons, not among 10.
    let suite = tasks(47, &[20], &[1]).and(3, &[20], &[0, 1]);
    let decide = |varies: bool, comparisons| {
        let mut suite = suite.clone();
        for task in &mut suite.0 {
            for tally in [&mut task.before, &mut task.after] {
                let samples = tally.samples();
                tally.facets.insert(FORM.into(), [("bare JSON".into(), samples)].into());
                let value = |at| if varies { 99.0 + f64::from(at) / 99.0 } else { 99.0 };
                tally.numbers.insert(OUTPUT_TOKENS.into(), (0..samples).map(value).collect());
            }
        }
        suite.compare_among(comparisons, Look::After(1))
    };
    let levels = 1..12;
    for among in levels.clone() {
        let (with, mut without) =
            (decide(false, among), suite.compare_among(among, Look::After(1)));
        // Only this says which measures there were.
        without.evidence.coverage = with.evidence.coverage.clone();
        assert_eq!(with, without);
    }
    assert!(
        levels.clone().any(|among| decide(true, among).decision != decide(false, among).decision)
    );
}

#[test]
fn false_alarms_stay_in_budget_with_every_measure_on_and_the_forecast_knows_the_cost() {
    let mut rng = Rng::with_seed(1);
    let trials = Planner::USUAL.trials(&Settings::default(), 100, &mut rng);
    assert!(trials.share(Shifted) <= 0.01 && trials.share(Same) >= 0.97);

    let usual = |task, rng: &mut Rng| Planner::USUAL.reply(task, rng);
    let golden = Golden::record(&usual, 1, Settings::default(), &mut rng);
    let nothing = vec![Tally::default(); TASKS];
    let pairs: Vec<Pair> = golden.pairs(&nothing);
    let calls = forecast(&pairs, DecisionRule { settings: &golden.settings, comparisons: 1 }).calls;
    assert!(
        (calls as f64 / trials.mean_calls() - 1.0).abs() < 0.25,
        "{calls} {}",
        trials.mean_calls()
    );
}

#[test]
fn each_measure_is_caught_among_the_others() {
    let mut rng = Rng::with_seed(1);
    for (name, planner) in Planner::SHIFTS {
        assert!(planner.trials(&Settings::default(), 5, &mut rng).share(Shifted) >= 0.6, "{name}");
    }
}

#[test]
fn runs_that_move_together_are_told_from_independent_ones() {
    let names: Vec<String> = (0..40).map(|task| task.to_string()).collect();
    let mut rng = Rng::with_seed(1);
    let mut warned = |trials: usize, chance: fn(usize, usize) -> f64| {
        let mut run = |run| {
            let mut outcome = |task| if rng.f64() < chance(run, task) { "a" } else { "b" };
            (0..40).map(|task| (names[task].as_str(), outcome(task))).collect()
        };
        (0..trials).filter(|_| move_together(&Vec::from_iter((0..5).map(&mut run)), 1)).count()
    };
    // At a level of 1%, more than 6 in 200 has a chance of 0.4%.
    assert!(warned(200, |_, task| task as f64 / 40.0) <= 6);
    assert_eq!(warned(2, |_, _| 1.0), 0);
    assert_eq!(warned(2, |run, _| if run == 0 { 0.2 } else { 0.8 }), 2);
    // One run is noisy, and no rate moves.
    assert_eq!(warned(2, |run, task| if run == 0 { 0.5 } else { (task % 2) as f64 }), 2);
}
