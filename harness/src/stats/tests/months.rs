//! Nights of `drift` on made-up roles whose truth is known, through the real `Watch`.
//! The `nights` benchmark shares this file.

use super::simulation::{Shape, Suite, sample};
use crate::role::{Settings, Tally};
use crate::stats::{AUTO_DEPTH, against, compare, is_in_doubt, looks, night_looks, nightly};
use crate::stats::{Decision, DecisionRule, DriftMonitor, Look, Move, Pair};
use fastrand::Rng;

pub const SUITE: Suite = Suite { tasks: 50, wavering: 0.2, expected: false };
pub const MONTH: usize = 30;
/// How many nights pass before a step or a slide begins.
const CALM: usize = 7;

/// One role on one carrier, at the default settings.
pub struct Nightly<'a> {
    role: Vec<f64>,
    baseline: Vec<Tally>,
    watch: DriftMonitor,
    rng: &'a mut Rng,
    pub calls: u32,
}

/// The first report of a move.
pub struct Report {
    /// The move's first night is 1.
    pub night: usize,
    /// The night that the report says it began on.
    pub began: isize,
    pub is_notice: bool,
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

fn draw_to(tallies: &mut Vec<Tally>, role: &[f64], depth: u32, rng: &mut Rng) {
    tallies.resize(role.len(), Tally::default());
    tallies.iter_mut().zip(role).for_each(|(tally, &chance)| sample(tally, chance, depth, rng));
}

/// What comes of the baseline that the first night draws for a shallow golden.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FirstBaseline {
    Drifted,
    /// Every night is undecided.
    InDoubt,
    /// The first night is.
    InDoubtOnce,
    Trusted,
}

/// The carrier has moved by `shift`, if any, between the golden and that night.
pub fn first_baseline(suite: &Suite, shift: Option<Shape>, rng: &mut Rng) -> Option<FirstBaseline> {
    let settings = &Settings::default();
    let (rule, old) = (DecisionRule { settings, comparisons: 1 }, suite.role(rng));
    let new = shift.map_or(Some(old.clone()), |it| it.shift(&old, settings.margin))?;
    let (mut golden, mut baseline) = (Vec::new(), Vec::new());
    draw_to(&mut golden, &old, AUTO_DEPTH, rng);
    for depth in [AUTO_DEPTH, settings.samples] {
        draw_to(&mut baseline, &new, depth, rng);
        let since = compare(&pairs(&golden, &baseline), nightly(rule), Look::Only);
        if since.decision == Decision::Shifted {
            return Some(FirstBaseline::Drifted);
        }
    }
    Some(match [false, true].map(|it| is_in_doubt(&pairs(&golden, &baseline), rule, it)) {
        [true, _] => FirstBaseline::InDoubt,
        [_, true] => FirstBaseline::InDoubtOnce,
        _ => FirstBaseline::Trusted,
    })
}

impl<'a> Nightly<'a> {
    pub fn new(suite: &Suite, rng: &'a mut Rng) -> Self {
        let (role, mut baseline) = (suite.role(rng), Vec::new());
        draw_to(&mut baseline, &role, Settings::default().samples, rng);
        Nightly { role, baseline, watch: DriftMonitor::default(), rng, calls: 0 }
    }

    fn shifted(&self, shape: Shape, size: f64) -> Vec<f64> {
        shape.shift(&self.role, size).expect("every shape goes that far")
    }

    /// Swaps the carrier for one that differs by `size`, and draws the patch a baseline of its own.
    /// Gives whether that raised an alarm, or `None` if the gate did not take the swap for a patch.
    pub fn patch(&mut self, shape: Shape, size: f64) -> Option<bool> {
        let settings = &Settings::default();
        let (rule, mut evidence) = (DecisionRule { settings, comparisons: 1 }, Vec::new());
        self.role = self.shifted(shape, size);
        let mut decisions = looks(settings.samples).into_iter().map(|rounds| {
            draw_to(&mut evidence, &self.role, rounds, self.rng);
            compare(&pairs(&self.baseline, &evidence), rule, Look::After(rounds)).decision
        });
        decisions.find(|it| *it != Decision::Undecided).filter(|it| *it == Decision::Same)?;
        self.baseline.clear();
        draw_to(&mut self.baseline, &self.role, settings.samples, self.rng);
        let since = compare(&pairs(&evidence, &self.baseline), nightly(rule), Look::Only);
        Some(since.decision == Decision::Shifted)
    }

    pub fn night(&mut self, truth: &[f64]) -> Option<Move> {
        let settings = &Settings::default();
        let rule = DecisionRule { settings, comparisons: 1 };
        let (mut drawn, mut planned) = (Vec::new(), None);
        for rounds in night_looks(truth.len(), settings) {
            draw_to(&mut drawn, truth, rounds, self.rng);
            let planned = planned.get_or_insert_with(|| drawn.clone());
            let pairs = pairs(&self.baseline, &drawn);
            let tonight = self.watch.look(&pairs, rule, rounds);
            if tonight.decision != Decision::Undecided || rounds == settings.samples {
                self.calls += drawn.iter().map(Tally::samples).sum::<u32>();
                return self.watch.close(&against(&pairs, planned), &tonight, rule);
            }
        }
        unreachable!("the last look ends a night")
    }

    /// Whether so many unchanged nights raise any alarm, be it only a notice.
    pub fn alarms_within(&mut self, nights: usize) -> bool {
        let role = self.role.clone();
        (0..nights).filter(|_| self.night(&role).is_some()).count() > 0
    }

    /// After a calm week, moves the role by each of `sizes` in turn, until that is reported.
    /// A false alarm in the calm week counts as a miss.
    fn first_report(&mut self, shape: Shape, sizes: impl Iterator<Item = f64>) -> Option<Report> {
        if self.alarms_within(CALM) {
            return None;
        }
        sizes.zip(1..).find_map(|(size, night)| {
            let stretch = self.night(&self.shifted(shape, size))?.stretch;
            let began = night as isize + 1 - stretch.nights as isize;
            Some(Report { night, began, is_notice: stretch.is_small })
        })
    }

    /// A lasting step of 4 points, for two weeks.
    pub fn step(&mut self, shape: Shape) -> Option<Report> {
        self.first_report(shape, [0.04; 14].into_iter())
    }

    /// Two weeks of a step of `size`: how often it was news, and on how many nights it was a shift.
    pub fn lasting(&mut self, shape: Shape, size: f64) -> (usize, usize) {
        let truth = self.shifted(shape, size);
        let moves: Vec<Move> = (0..14).filter_map(|_| self.night(&truth)).collect();
        let shifts = moves.iter().filter(|it| !it.stretch.is_small).count();
        (moves.iter().filter(|it| it.is_another).count(), shifts)
    }

    /// After three nights of a step of `size`, on how many of seven calm nights it is still reported.
    pub fn passing(&mut self, shape: Shape, size: f64) -> usize {
        let (truth, calm) = (self.shifted(shape, size), self.role.clone());
        (0..3).for_each(|_| _ = self.night(&truth));
        (0..7).filter(|_| self.night(&calm).is_some()).count()
    }

    /// Half a point a night, for as long as that stays below the margin.
    pub fn slide(&mut self, shape: Shape) -> Option<Report> {
        self.first_report(shape, (1..20).map(|night| 0.005 * f64::from(night)))
    }
}
