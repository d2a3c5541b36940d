//! Attempts that fail, and are tried again, more often for some replies than for others.

use super::simulation::{Shape, Suite};
use crate::role::{Lost, Observation, Settings, Tally};
use crate::stats::Decision::{Same, Shifted, Undecided};
use crate::stats::{Decision, DecisionRule, Pair, SequentialTest};
use fastrand::Rng;

/// For a task, the chance that an attempt ends as `yes` and as `no`. The rest are lost.
type Side = Vec<[f64; 2]>;

fn draw(tally: &mut Tally, [yes, no]: [f64; 2], depth: u32, rng: &mut Rng) {
    while tally.samples() < depth {
        let (attempts, roll) = (0..).map(|n| (n, rng.f64())).find(|it| it.1 < yes + no).unwrap();
        tally.add(Observation::of(if roll < yes { "yes" } else { "no" }));
        tally.lost += Lost::of_sample(attempts);
    }
}

fn pairs<'a>(before: &'a [Tally], after: &'a [Tally]) -> Vec<Pair<'a>> {
    let pair = |(before, after)| Pair {
        task: "",
        before,
        after,
        expected: None,
        critical: false,
        tags: &[],
    };
    before.iter().zip(after).map(pair).collect()
}

fn check(old: &Side, new: &Side, rng: &mut Rng) -> Decision {
    let settings = Settings::default();
    let [mut before, mut after] = [0, 1].map(|_| vec![Tally::default(); old.len()]);
    before.iter_mut().zip(old).for_each(|(tally, it)| draw(tally, *it, settings.samples, rng));
    let mut test = SequentialTest::new(DecisionRule { settings: &settings, comparisons: 1 });
    loop {
        for (at, depth) in test.wanted(&pairs(&before, &after)).into_iter().enumerate() {
            draw(&mut after[at], new[at], depth, rng);
        }
        if let Some(comparison) = test.look(&pairs(&before, &after)) {
            return comparison.decision;
        }
    }
}

/// Loses `lost` of the attempts, whatever their reply.
fn losing(role: &[f64], lost: f64) -> Side {
    role.iter().map(|p| [p * (1.0 - lost), (1.0 - p) * (1.0 - lost)]).collect()
}

/// Loses just the replies by which `role` differs from `other`.
fn hiding(role: &[f64], other: &[f64]) -> Side {
    role.iter().zip(other).map(|(p, q)| [p.min(*q), (1.0 - p).min(1.0 - q)]).collect()
}

/// How many of 100 checks end as each of `same`, `undecided` and `shifted`.
fn decisions(wavering: f64, sides: impl Fn(&[f64]) -> (Side, Side)) -> [usize; 3] {
    let mut rng = Rng::with_seed(1);
    let trial = |_| {
        let (old, new) = sides(&Suite { tasks: 50, wavering, expected: false }.role(&mut rng));
        check(&old, &new, &mut rng)
    };
    let all: Vec<Decision> = (0..100).map(trial).collect();
    [Same, Undecided, Shifted].map(|it| all.iter().filter(|one| **one == it).count())
}

#[test]
fn a_shift_of_the_margin_that_is_all_lost_seldom_passes_on_either_side() {
    for wavering in [0.0, 0.2] {
        let moved = |role: &[f64]| Shape::Scatter.shift(role, 0.1).unwrap();
        let [same, ..] = decisions(wavering, |it| (losing(it, 0.0), hiding(&moved(it), it)));
        assert!(same <= 5, "{same}");
        let [same, ..] = decisions(wavering, |it| (hiding(&moved(it), it), losing(it, 0.0)));
        assert!(same <= 5, "{same}");
    }
}

#[test]
fn losing_one_label_of_an_unchanged_role_raises_no_alarm() {
    let picked = |role: &[f64]| role.iter().map(|p| [p * 0.6, 1.0 - p]).collect();
    let [.., shifted] = decisions(0.6, |it| (losing(it, 0.0), picked(it)));
    assert!(shifted <= 1, "{shifted}");
}

#[test]
fn a_few_lost_attempts_cost_neither_a_pass_nor_a_catch() {
    let [same, ..] = decisions(0.2, |it| (losing(it, 0.01), losing(it, 0.01)));
    assert!(same >= 95, "{same}");
    let moved = |role: &[f64]| Shape::Swap.shift(role, 0.16).unwrap();
    let [.., shifted] = decisions(0.2, |it| (losing(it, 0.0), losing(&moved(it), 0.1)));
    assert!(shifted >= 95, "{shifted}");
}
