//! Night after night against one baseline: tonight alone, and recent nights pooled.
//!
//! A pool is permuted together with the baseline's own samples, so the baseline's luck, which is the
//! same every night, is part of what chance may explain. Only the rounds that were fixed in advance
//! are pooled, which keeps the tests exact. A shift's first night is the likeliest change point.

use super::signals::{OUTCOMES, Signals};
use super::{Comparison, Decision, DecisionRule, Estimate, Look, Pair, compare, plan};
use crate::role::{Settings, Tally};
use std::collections::BTreeSet;

/// Thirty nights together may spend five times `false_alarms`, so each spends a sixth: half on
/// itself, and half on its pools.
const SHARES_OF_A_RUN: usize = 12;
/// How many nights each pool has.
const POOLS: [usize; 5] = [1, 3, 7, 14, 28];
/// A large suite keeps fewer nights, so that its history stays small.
const MOST_TALLIES: usize = 28_000;
/// The estimate that first proves a move is a lucky one. After so many nights, that has worn off.
const NIGHTS_TO_CONFIRM: usize = 7;
/// The contrast at which one account of some nights is a hundred times as likely as another.
const CLEARLY_LIKELIER: f64 = 9.2;
/// The level at which a baseline looks shifted from its golden. That raises no alarm, and only withholds a pass.
const LOOKS_SHIFTED: f64 = 0.05;
/// One flip among 20 tasks is half of a 10% margin, however the sums were rounded.
const ROUNDING: f64 = 1e-9;

/// What one role on one carrier carries from night to night.
#[derive(Clone, Debug, Default)]
pub struct DriftMonitor {
    /// Oldest first. Each has a tally for each task, which is empty if the task is newer.
    pub nights: Vec<Vec<Tally>>,
    pub ongoing: Option<Stretch>,
}

/// The last nights, over which a proven move has lasted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stretch {
    pub nights: usize,
    /// Whether it is only a notice.
    pub is_small: bool,
}

/// A proven move away from the baseline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Move {
    pub stretch: Stretch,
    /// Whether it is another than the one that stood the night before.
    pub is_another: bool,
    pub size: Estimate,
}

/// The rule that a night alone is decided by, in a run under `rule`.
pub fn nightly(rule: DecisionRule) -> DecisionRule {
    DecisionRule { comparisons: rule.comparisons.max(1) * SHARES_OF_A_RUN, ..rule }
}

/// Whether a baseline's own samples may hold a drift that the shallow golden before them cannot prove.
///
/// A small suite seldom rules one out. So after the first night, only a baseline that looks shifted stays in doubt.
pub fn is_in_doubt(pairs: &[Pair], rule: DecisionRule, is_first_night: bool) -> bool {
    let decision = |rule| compare(pairs, rule, Look::Only).decision;
    let lenient = Settings { false_alarms: LOOKS_SHIFTED, ..rule.settings.clone() };
    decision(DecisionRule { settings: &lenient, comparisons: rule.comparisons })
        == Decision::Shifted
        || is_first_night && decision(nightly(rule)) != Decision::Same
}

/// The rounds after which a night looks. What the first has drawn is pooled: 100 samples, at the defaults.
pub fn night_looks(tasks: usize, settings: &Settings) -> Vec<u32> {
    let fewest = (10.0 / settings.margin / tasks as f64).min(settings.samples.into());
    let mut looks = plan::looks(settings.samples);
    looks.retain(|&rounds| f64::from(rounds) >= fewest - ROUNDING);
    looks
}

/// The size of a shift in the outcomes or any gated measure, on the scale of the margin.
pub fn size(pairs: &[Pair], settings: &Settings) -> Estimate {
    Signals::of(pairs, settings).size()
}

/// Each task's samples of all of `nights`.
pub fn pooled(nights: &[Vec<Tally>]) -> Vec<Tally> {
    let mut pool = vec![Tally::default(); nights.first().map_or(0, Vec::len)];
    for night in nights {
        pool.iter_mut().zip(night).for_each(|(pool, tally)| pool.absorb(tally));
    }
    pool
}

/// `pairs`, with other samples after.
pub fn against<'a>(pairs: &[Pair<'a>], after: &'a [Tally]) -> Vec<Pair<'a>> {
    pairs.iter().zip(after).map(|(pair, after)| Pair { after, ..*pair }).collect()
}

impl DriftMonitor {
    /// Tonight alone, at the look after `rounds`.
    pub fn look(&self, pairs: &[Pair], rule: DecisionRule, rounds: u32) -> Comparison {
        let (rule, look) = (nightly(rule), Look::After(rounds));
        let mut comparison = compare(pairs, rule, look);
        let is_known = self.ongoing.is_some_and(|it| !it.is_small);
        if comparison.decision != Decision::Shifted || is_known || plan::is_last(rule, look) {
            return comparison;
        }
        // With a chance every night, a small move soon looks like half the margin. So a close case
        // goes on. What is a shift under twice the margins, such as a critical flip, is not close.
        let Settings { margin, numeric_margin, .. } = *rule.settings;
        let doubled = Settings {
            margin: 2.0 * margin,
            numeric_margin: (1.0 + numeric_margin).powi(2) - 1.0,
            ..rule.settings.clone()
        };
        let size = size(pairs, rule.settings);
        comparison.decision =
            match compare(pairs, DecisionRule { settings: &doubled, ..rule }, look).decision {
                _ if size.low >= margin / 2.0 => Decision::Shifted,
                // The nights of a notice measure it better, so tonight has only to rule out the margin.
                Decision::Same if self.ongoing.is_none() || size.high >= margin => {
                    Decision::Undecided
                }
                decision => decision,
            };
        comparison
    }

    /// Ends a night. `planned` is what its first look saw, and `tonight` what its last decided.
    pub fn close(
        &mut self,
        planned: &[Pair],
        tonight: &Comparison,
        rule: DecisionRule,
    ) -> Option<Move> {
        self.nights.push(planned.iter().map(|pair| pair.after.clone()).collect());
        self.keep((MOST_TALLIES / planned.len().max(1)).clamp(POOLS[2], POOLS[4]));
        let longer = |it: Stretch| Stretch { nights: self.nights.len().min(it.nights + 1), ..it };
        self.ongoing = self.ongoing.map(longer);
        let found = self.find(planned, tonight, rule);
        self.ongoing = found.map(|it| it.stretch);
        found
    }

    fn keep(&mut self, nights: usize) {
        self.nights.drain(..self.nights.len().saturating_sub(nights));
    }

    fn last(&self, nights: usize) -> &[Vec<Tally>] {
        &self.nights[self.nights.len() - nights..]
    }

    fn find(&mut self, pairs: &[Pair], tonight: &Comparison, rule: DecisionRule) -> Option<Move> {
        let (settings, is_shifted) = (rule.settings, tonight.decision == Decision::Shifted);
        let level = plan::level(nightly(rule), Look::Only);
        // A move that was proven once is no new alarm, and should not come and go.
        let pools_level = if self.ongoing.is_some() { settings.false_alarms } else { level };
        let causes = self.causes(pairs, tonight, settings, pools_level);
        if causes.is_empty() {
            return None;
        }
        let moved = MovedSeries { pairs, settings, causes };
        let mut nights = self.ongoing.map_or_else(|| moved.onset(&self.nights), |it| it.nights);
        if let Some(since) = (!is_shifted).then(|| moved.recovery(self.last(nights))).flatten() {
            self.keep(since);
            self.ongoing = None;
            return self.find(pairs, tonight, rule);
        }
        let half = settings.margin / 2.0 - ROUNDING;
        let mut is_another = self.ongoing.is_none();
        if let Some((since, step)) = self.ongoing.and_then(|_| moved.step(self.last(nights), level))
        {
            self.keep(since);
            (nights, is_another) = (since, step.change >= half);
        }
        let size = moved.signals(&against(pairs, &pooled(self.last(nights)))).size();
        let is_confirmed = size.low >= half
            || nights >= NIGHTS_TO_CONFIRM
            || self.ongoing.is_some_and(|it| !it.is_small);
        let is_small = !(is_shifted || size.change >= half && is_confirmed);
        Some(Move { stretch: Stretch { nights, is_small }, is_another, size })
    }

    /// What has moved, tonight or in some pool.
    fn causes(
        &self,
        pairs: &[Pair],
        tonight: &Comparison,
        settings: &Settings,
        level: f64,
    ) -> BTreeSet<String> {
        let mut causes = BTreeSet::new();
        if tonight.decision == Decision::Shifted {
            let measures = tonight.evidence.measures.iter();
            let shifted = measures.filter(|it| it.behavior == Some(Decision::Shifted));
            causes.extend(shifted.map(|it| it.name.clone()).chain([OUTCOMES.into()]));
        }
        let pools = BTreeSet::from(POOLS.map(|nights| nights.min(self.nights.len())));
        for &nights in &pools {
            let pool = pooled(self.last(nights));
            Signals::of(&against(pairs, &pool), settings)
                .prove(level / pools.len() as f64, &mut causes);
        }
        causes
    }
}

/// What has moved, for finding when. Each place among nights is given as the number of nights since.
struct MovedSeries<'a> {
    pairs: &'a [Pair<'a>],
    settings: &'a Settings,
    causes: BTreeSet<String>,
}

impl MovedSeries<'_> {
    fn signals<'b>(&'b self, pairs: &[Pair<'b>]) -> Signals<'b> {
        Signals::of(pairs, self.settings).only(&self.causes)
    }

    fn between<'b>(&'b self, before: &'b [Tally], after: &'b [Tally]) -> Signals<'b> {
        let mut pairs = against(self.pairs, after);
        pairs.iter_mut().zip(before).for_each(|(pair, before)| pair.before = before);
        self.signals(&pairs)
    }

    /// The nights before a move count with the baseline, which evens out its luck.
    fn onset(&self, nights: &[Vec<Tally>]) -> usize {
        let mut all = vec![self.pairs.iter().map(|pair| pair.before.clone()).collect()];
        all.extend_from_slice(nights);
        best_split(&all, |before, after| self.between(before, after).contrast())
            .map_or(1, |(since, _)| since)
    }

    /// Where the nights of a move became far more like the baseline than like those before them.
    fn recovery(&self, stretch: &[Vec<Tally>]) -> Option<usize> {
        let (since, likelier) = best_split(stretch, |before, after| {
            self.between(before, after).contrast()
                - self.signals(&against(self.pairs, after)).contrast()
        })?;
        // The contrast alone is noisy, and would end a small move that lasts.
        let has_changed = || self.proven_at(stretch, since, self.settings.false_alarms).is_some();
        (likelier >= CLEARLY_LIKELIER && has_changed()).then_some(since)
    }

    /// A proven further step among the nights of a move, and its size.
    fn step(&self, stretch: &[Vec<Tally>], level: f64) -> Option<(usize, Estimate)> {
        let (since, _) =
            best_split(stretch, |before, after| self.between(before, after).contrast())?;
        self.proven_at(stretch, since, level).map(|size| (since, size))
    }

    /// The size of a change at that place, if it is proven for a place that was picked among all.
    fn proven_at(&self, stretch: &[Vec<Tally>], since: usize, level: f64) -> Option<Estimate> {
        let (before, after) = stretch.split_at(stretch.len() - since);
        let (before, after) = (pooled(before), pooled(after));
        let (signals, mut proven) = (self.between(&before, &after), BTreeSet::new());
        signals.prove(level / (stretch.len() - 1) as f64, &mut proven);
        (!proven.is_empty()).then(|| signals.only(&proven).size())
    }
}

/// The cut into two pools with the highest score.
fn best_split(
    nights: &[Vec<Tally>],
    score: impl Fn(&[Tally], &[Tally]) -> f64,
) -> Option<(usize, f64)> {
    let scored = |at| (nights.len() - at, score(&pooled(&nights[..at]), &pooled(&nights[at..])));
    (1..nights.len()).map(scored).max_by(|a, b| a.1.total_cmp(&b.1))
}
