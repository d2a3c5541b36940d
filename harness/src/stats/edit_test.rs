//! The test of an edit: the candidate alone against the golden, and then fresh pairs where that is not enough.
//!
//! A golden and a check are drawn at different times, so whatever the carrier did in between looks like a shift.
//! The two calls of a pair are sent together, and only pairs can blame the edit.

use super::depth::{Schedule, sees_rare_labels};
use super::draws::{Draws, PairSet, View, between};
use super::sequential::is_hopeless;
use super::{Comparison, Decision, DecisionRule, Look, Pair, SequentialTest};
use super::{against, compare, looks, loss, plan, size, suspects, wanted};
use crate::role::{DecidedAt, Settings, Stage};
use Decision::{Same, Shifted, Undecided};

/// The most rounds of pairs that the suspects get.
pub const SUSPECTS_ROUNDS: u32 = 20;
/// Under `auto`, three tests can each end in `shifted`, and share `false_alarms`: the candidate
/// alone, the pairs, and the pairs' old side against the golden.
const TESTS: usize = 3;
/// With one sample a side, flips that cancel cannot be seen.
const FEWEST_TO_CLEAR: u32 = 2;
/// Pairs alone overrule a shift from the golden only within this part of the margins, so that they add few misses.
const TO_OVERRULE: f64 = 0.75;

/// What the pairs say of a difference from the golden.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    Edit,
    Carrier,
    Both,
    /// There is no difference after all.
    Neither,
    Unproven,
}

pub struct Tested {
    pub comparison: Comparison,
    /// The samples that `comparison` is of.
    pub view: View,
    pub at: DecidedAt,
    /// `None` where no pair was needed, or none could be drawn.
    pub blame: Option<Blame>,
    /// Where it is undecided and more pairs may help, the samples a task that it has come to.
    pub stopped_at: Option<u32>,
}

/// Only each pair's `before` is read. An undecided test goes on to `most` samples a task, if that is given.
pub async fn test_edit<D: Draws>(
    golden: &[Pair<'_>],
    rule: DecisionRule<'_>,
    most: Option<u32>,
    draws: &mut D,
) -> Result<Tested, D::Error> {
    let schedule = Schedule::of(golden, rule.settings);
    EditTest { golden, rule, schedule, most: most.unwrap_or(0) }.run(draws).await
}

/// The look that ended a test, once more. `pairs` holds the samples that it saw.
///
/// No look is an interim one here, so what any release has passed still passes.
pub fn compare_again(pairs: &[Pair], settings: &Settings, at: DecidedAt) -> Comparison {
    let (samples, look) = match at.stage {
        Stage::Golden => (settings.samples, Look::After(at.rounds)),
        Stage::Deep { depth } => (depth, Look::After(at.rounds)),
        Stage::Shallow { shares } => (settings.samples, Look::Shallow { shares }),
        Stage::Paired { shares, is_last, .. } => {
            (settings.samples, Look::Paired { shares, is_last })
        }
    };
    let settings = &Settings { samples, ..settings.clone() };
    compare(pairs, DecisionRule { settings, comparisons: at.comparisons }, look)
}

struct EditTest<'a> {
    golden: &'a [Pair<'a>],
    rule: DecisionRule<'a>,
    schedule: Schedule,
    most: u32,
}

impl<'a> EditTest<'a> {
    fn share(&self, among: usize) -> DecisionRule<'a> {
        DecisionRule { comparisons: self.rule.comparisons.max(1) * among, ..self.rule }
    }

    async fn run<D: Draws>(&self, draws: &mut D) -> Result<Tested, D::Error> {
        let (settings, Schedule { alone: depth, is_shallow, .. }) =
            (self.rule.settings, self.schedule);
        let mut first = match (settings.is_auto, is_shallow) {
            (false, _) => self.sequential(self.rule, Stage::Golden, draws).await?,
            (true, true) => self.shallow(draws).await?,
            (true, false) => {
                let settings = &self.schedule.settings_alone(settings);
                let rule = DecisionRule { settings, ..self.share(TESTS) };
                self.sequential(rule, Stage::Deep { depth }, draws).await?
            }
        };
        match first.comparison.decision {
            Same => return Ok(first),
            Undecided if self.is_hopeless(draws, &first) => return Ok(first),
            Undecided => first.stopped_at = Some(depth),
            Shifted => match self.suspects(&first.comparison, draws).await? {
                Some(Blame::Unproven) => {}
                blame => return Ok(Tested { blame, ..first }),
            },
        }
        self.whole_rounds(first, draws).await
    }

    fn is_hopeless(&self, draws: &impl Draws, first: &Tested) -> bool {
        is_hopeless(&against(self.golden, draws.alone()), self.rule.settings, &first.comparison)
    }

    async fn sequential<D: Draws>(
        &self,
        rule: DecisionRule<'_>,
        stage: Stage,
        draws: &mut D,
    ) -> Result<Tested, D::Error> {
        let mut test = SequentialTest::new(rule);
        loop {
            let (depths, rounds) = (test.wanted(self.golden), test.rounds());
            draws.draw_alone(&depths).await?;
            if let Some(comparison) = test.look(&against(self.golden, draws.alone())) {
                return Ok(alone(
                    comparison,
                    DecidedAt { rounds, comparisons: rule.comparisons, stage },
                ));
            }
        }
    }

    /// Whole rounds, until the candidate is as deep as the golden.
    async fn shallow<D: Draws>(&self, draws: &mut D) -> Result<Tested, D::Error> {
        let (rule, all) = (self.share(TESTS), looks(self.schedule.alone));
        let (stage, mut rounds) = (Stage::Shallow { shares: all.len() as u32 }, 0);
        loop {
            rounds = plan::next_look(&all, rounds);
            draws.draw_alone(&wanted(self.golden, rule, rounds)).await?;
            let pairs = against(self.golden, draws.alone());
            let mut comparison = compare(&pairs, rule, self.schedule.shallow_look());
            self.wait_for_rare_labels(&pairs, &mut comparison);
            if comparison.decision != Undecided || rounds >= self.schedule.alone {
                return Ok(alone(
                    comparison,
                    DecidedAt { rounds, comparisons: rule.comparisons, stage },
                ));
            }
        }
    }

    /// Withholds `same` while the old side has too few samples to tell which labels are rare enough to lose.
    fn wait_for_rare_labels(&self, pairs: &[Pair], comparison: &mut Comparison) {
        let samples = pairs.iter().map(|it| u64::from(it.before.samples())).sum();
        let is_seen = sees_rare_labels(samples, self.rule.settings.margin)
            && !loss::may_hide_a_loss(&comparison.evidence.rates, samples);
        if comparison.decision == Same && self.rule.settings.is_auto && !is_seen {
            comparison.decision = Undecided;
            comparison.evidence.reasons.push("a rare label may have vanished".into());
        }
    }

    /// Pairs of the tasks that seem to carry `shift`. `None` where no pair can be drawn.
    async fn suspects<D: Draws>(
        &self,
        shift: &Comparison,
        draws: &mut D,
    ) -> Result<Option<Blame>, D::Error> {
        let (settings, tasks) = (self.rule.settings, self.golden.len());
        let seen = against(self.golden, draws.alone());
        let chosen = suspects::of(&seen, shift);
        if chosen.is_empty() {
            return Ok(Some(Blame::Unproven));
        }
        // What the suspects must show: half of what they seemed to, or else half the whole suite's margin.
        let whole_margin = settings.margin * tasks as f64 / chosen.len() as f64;
        let telling = size(&only(&seen, &chosen), settings).change.min(whole_margin) / 2.0;

        let all = looks(SUSPECTS_ROUNDS);
        let (rule, look) =
            (self.share(2), Look::Paired { shares: all.len() as u32, is_last: false });
        let mut depths = vec![0; tasks];
        for &rounds in &all {
            chosen.iter().for_each(|&at| depths[at] = rounds);
            if !draws.draw_pairs(PairSet::Suspects, &depths).await? {
                return Ok(None);
            }
            let sides = draws.pairs(PairSet::Suspects);
            let fresh = only(&between(self.golden, sides), &chosen);
            let old_side = only(&against(self.golden, sides[0]), &chosen);
            let has_drifted = || {
                size(&old_side, settings).change >= telling
                    && compare(&old_side, rule, look).decision == Shifted
            };
            let change = size(&fresh, settings).change;
            let is_slight = change < telling && rounds >= FEWEST_TO_CLEAR;
            if is_slight && has_drifted() {
                return Ok(Some(Blame::Carrier));
            }
            if compare(&fresh, rule, look).decision == Shifted {
                return Ok(Some(if has_drifted() { Blame::Both } else { Blame::Edit }));
            }
            // A slight difference is followed up while that costs less than half a whole round.
            let is_cheap = 2 * chosen.len() * plan::next_look(&all, rounds) as usize <= tasks;
            if is_slight && !(is_cheap && change >= settings.margin / 2.0) {
                break;
            }
        }
        Ok(Some(Blame::Unproven))
    }

    /// Pairs of every task. `first` is what the candidate alone came to.
    async fn whole_rounds<D: Draws>(
        &self,
        first: Tested,
        draws: &mut D,
    ) -> Result<Tested, D::Error> {
        let (settings, rule) = (self.rule.settings, self.share(TESTS));
        let Schedule { alone: depth, paired, .. } = self.schedule;
        let was_shifted = first.comparison.decision == Shifted;
        let all = looks(paired);
        let mut limit = if was_shifted || settings.is_auto { paired } else { 0 };
        let (mut rounds, mut shares, mut open) = (0, all.len() as u32 + 1, None);
        loop {
            if rounds >= limit {
                limit = self.most.saturating_sub(depth).max(draws.stored_rounds());
                if limit <= rounds {
                    return Ok(open.unwrap_or(first));
                }
            }
            rounds = plan::next_look(&all, rounds).min(limit);
            // Looks past the schedule's halve the one share that was kept for them.
            shares = shares.saturating_mul(if rounds > paired { 2 } else { 1 });
            if !draws.draw_pairs(PairSet::Whole, &wanted(self.golden, rule, rounds)).await? {
                return self.without_pairs(first, draws).await;
            }
            let look =
                PairedLook { test: self, rounds, shares, is_last: rounds >= limit, was_shifted };
            match look.decide(draws) {
                None => {}
                Some(it) if it.stopped_at.is_some() => open = Some(it),
                // The golden is the deeper account of a shift, unless the carrier has left it behind.
                Some(Tested { blame: blame @ Some(Blame::Edit | Blame::Carrier), .. })
                    if was_shifted =>
                {
                    return Ok(Tested { blame, ..first });
                }
                Some(decided) => return Ok(decided),
            }
        }
    }

    /// The golden is all there is, so the candidate goes as deep as it would under a number.
    async fn without_pairs<D: Draws>(
        &self,
        first: Tested,
        draws: &mut D,
    ) -> Result<Tested, D::Error> {
        if first.comparison.decision == Undecided
            && self.schedule.alone < self.rule.settings.samples
        {
            return self.sequential(self.share(TESTS), Stage::Golden, draws).await;
        }
        Ok(Tested { stopped_at: None, ..first })
    }
}

/// One look at the whole rounds of pairs.
struct PairedLook<'t, 'a> {
    test: &'t EditTest<'a>,
    rounds: u32,
    shares: u32,
    is_last: bool,
    /// Whether the candidate alone has shifted from the golden.
    was_shifted: bool,
}

impl PairedLook<'_, '_> {
    /// `None` means that it wants more.
    fn decide(&self, draws: &impl Draws) -> Option<Tested> {
        let PairedLook { test, rounds, shares, is_last, .. } = *self;
        let (rule, settings) = (test.share(TESTS), test.rule.settings);
        let look = Look::Paired { shares, is_last };
        let ended = |comparison: Comparison, view: View, blame: Blame| {
            let stage = Stage::Paired { shares, is_last, is_pooled: view == View::Pooled };
            let at = DecidedAt { rounds, comparisons: rule.comparisons, stage };
            Some(Tested { comparison, view, at, blame: Some(blame), stopped_at: None })
        };

        let sides = draws.pairs(PairSet::Whole);
        let fresh = between(test.golden, sides);
        let on_fresh = compare(&fresh, rule, look);
        let on_old_side = compare(&against(test.golden, sides[0]), rule, look);
        let has_drifted = on_old_side.decision == Shifted;
        if on_fresh.decision == Shifted {
            return ended(
                on_fresh,
                View::Fresh,
                if has_drifted { Blame::Both } else { Blame::Edit },
            );
        }
        if has_drifted {
            let is_slight = || size(&fresh, settings).change < settings.margin / 2.0;
            let is_over = is_last || rounds >= FEWEST_TO_CLEAR && is_slight();
            return is_over.then(|| ended(on_old_side, View::OldSide, Blame::Carrier))?;
        }

        let [before, after] = View::Pooled.sides(test.golden, draws);
        let pooled = between(test.golden, [&before, &after]);
        let mut on_pooled = compare_bounds(&pooled, rule);
        let is_hopeless =
            on_pooled.decision == Undecided && is_hopeless(&pooled, settings, &on_pooled);
        if !is_last {
            test.wait_for_rare_labels(&pooled, &mut on_pooled);
        }
        if on_pooled.decision == Same || is_last || is_hopeless {
            let on_pooled = compare(&pooled, rule, look);
            let stopped_at = (!is_hopeless).then_some(test.schedule.alone + rounds);
            let (comparison, view) = match on_pooled.decision {
                Shifted => (on_fresh, View::Fresh),
                _ => (on_pooled, View::Pooled),
            };
            return match comparison.decision {
                Same => ended(comparison, view, Blame::Neither),
                _ => {
                    let blame = if self.was_shifted { Blame::Unproven } else { Blame::Neither };
                    ended(comparison, view, blame).map(|it| Tested { stopped_at, ..it })
                }
            };
        }
        // A bad round of the candidate alone would take many more to dilute.
        if self.was_shifted && on_fresh.decision == Same {
            let settings = &Settings {
                margin: settings.margin * TO_OVERRULE,
                numeric_margin: settings.numeric_margin * TO_OVERRULE,
                ..settings.clone()
            };
            if compare_bounds(&fresh, DecisionRule { settings, ..rule }).decision == Same
                && !has_lost_a_label(&on_pooled)
            {
                return ended(on_fresh, View::Fresh, Blame::Neither);
            }
        }
        None
    }
}

/// A look that asks only whether it is `same`, and so spends no time on permutations.
fn compare_bounds(pairs: &[Pair], rule: DecisionRule) -> Comparison {
    compare(pairs, rule, Look::Paired { shares: u32::MAX, is_last: false })
}

/// The pairs' old side may not have given a rare label yet.
fn has_lost_a_label(comparison: &Comparison) -> bool {
    comparison.evidence.rates.iter().any(loss::is_missing)
}

fn alone(comparison: Comparison, at: DecidedAt) -> Tested {
    Tested { comparison, view: View::Alone, at, blame: None, stopped_at: None }
}

fn only<'a>(pairs: &[Pair<'a>], places: &[usize]) -> Vec<Pair<'a>> {
    places.iter().map(|&at| pairs[at]).collect()
}
