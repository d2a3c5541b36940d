//! Which samples a check draws next.
//!
//! Tasks that waver in the golden may run ahead of the others, while that is the cheaper way to `same`. Their depth then
//! depends on the golden, which would bias a test against it. So a look at uneven depths can only say `same`, and
//! `shifted` is said only of whole rounds, which no sample had a say in.

use super::quiet::{hidden, is_quiet, wavers};
use super::table::{Tables, TaskTable};
use super::unseen::Unseen;
use super::{Comparison, Decision, DecisionRule, Look, Pair, compare, lengths, looks, wanted};
use crate::role::Settings;

pub struct SequentialTest<'a> {
    rule: DecisionRule<'a>,
    depths_so_far: Depths,
}

/// How far each kind of task has come, as places among the looks.
#[derive(Clone)]
pub(super) struct Depths {
    looks: Vec<u32>,
    pub steady: usize,
    pub wavering: usize,
}

impl<'a> SequentialTest<'a> {
    pub fn new(rule: DecisionRule<'a>) -> Self {
        SequentialTest { rule, depths_so_far: Depths::new(rule.settings) }
    }

    /// The rounds that the deepest tasks have at the coming look.
    pub fn rounds(&self) -> u32 {
        self.depths_so_far.looks[self.depths_so_far.wavering]
    }

    /// How many candidate samples each task should have, in all, at the coming look.
    pub fn wanted(&self, pairs: &[Pair]) -> Vec<u32> {
        let [steady, wavering] = [self.depths_so_far.steady, self.depths_so_far.wavering]
            .map(|at| wanted(pairs, self.rule, self.depths_so_far.looks[at]));
        let leads = |pair: &Pair| pair.before.outcomes.values().filter(|it| **it > 0).count() > 1;
        (0..pairs.len())
            .map(|at| if leads(&pairs[at]) { wavering[at] } else { steady[at] })
            .collect()
    }

    /// Looks at the samples that [`SequentialTest::wanted`] asked for. `None` means that it wants more.
    pub fn look(&mut self, pairs: &[Pair]) -> Option<Comparison> {
        let comparison = compare(pairs, self.rule, self.depths_so_far.look());
        let is_over = match comparison.decision {
            Decision::Same => true,
            Decision::Shifted => self.depths_so_far.is_even(),
            Decision::Undecided => {
                self.depths_so_far.is_last() || is_hopeless(pairs, self.rule.settings, &comparison)
            }
        };
        if is_over {
            return Some(comparison);
        }
        let mut measures = comparison.evidence.measures.iter();
        let is_hopeful = comparison.decision == Decision::Undecided
            && measures.all(|it| it.behavior.is_none_or(|it| it == Decision::Same));
        let tables = Tables::of(pairs.iter().copied());
        self.depths_so_far.advance(&tables, self.rule.settings.margin, is_hopeful);
        None
    }
}

/// Whether no depth can bring `same`, and nothing points to a shift that more calls could prove.
pub(super) fn is_hopeless(pairs: &[Pair], settings: &Settings, comparison: &Comparison) -> bool {
    let tables = Tables::of(pairs.iter().copied());
    let unseen = Unseen::of(&tables);
    (unseen.rules_out_same(tables.tasks.len(), settings.margin)
        || lengths::are_incomparable(pairs, settings))
        && comparison.evidence.size - unseen.excused < settings.margin / 2.0
}

impl Depths {
    pub fn new(settings: &Settings) -> Self {
        Depths { looks: looks(settings.samples), steady: 0, wavering: 0 }
    }

    fn is_even(&self) -> bool {
        self.steady == self.wavering
    }

    pub fn look(&self) -> Look {
        match self.is_even() && self.steady > 0 && !self.is_last() {
            true => Look::Interim,
            false => Look::After(self.looks[self.wavering]),
        }
    }

    pub fn is_last(&self) -> bool {
        self.steady + 1 == self.looks.len()
    }

    /// `is_hopeful` says that only the outcomes stand in the way of `same`.
    pub fn advance(&mut self, tables: &Tables, margin: f64, is_hopeful: bool) {
        if !(is_hopeful && is_quiet(tables)) {
            self.steady = self.wavering.max(self.steady + 1);
        } else if self.should_lead(tables, margin) {
            self.wavering += 1;
        } else {
            self.steady += 1;
        }
        self.wavering = self.wavering.max(self.steady);
    }

    /// Whether the next look of the wavering tasks alone is the cheaper step, and could bring `same`.
    fn should_lead(&self, tables: &Tables, margin: f64) -> bool {
        // The last look is of whole rounds.
        if self.wavering + 2 >= self.looks.len() {
            return false;
        }
        let rounds = |at: usize| f64::from(self.looks[at]);
        let wavering: Vec<&TaskTable> = tables.tasks.iter().filter(|table| wavers(table)).collect();
        let (tasks, leaders) = (tables.tasks.len() as f64, wavering.len() as f64);
        let lead = leaders * (rounds(self.wavering + 1) - rounds(self.wavering));
        let catch_up = (tasks - leaders) * (rounds(self.steady + 1) - rounds(self.steady));
        let room = margin * tasks - hidden(rounds(self.steady));
        let variance = |table: &&TaskTable| {
            let spread: f64 =
                table.cells.iter().map(|it| table.share(it) * (1.0 - table.share(it))).sum();
            spread / 2.0 * (1.0 / f64::from(table.before) + 1.0 / rounds(self.wavering + 1))
        };
        let noise = wavering.iter().map(variance).sum::<f64>().sqrt();
        leaders > 0.0 && lead < catch_up && room > noise / 2.0
    }
}
