//! The samples that the test of an edit asks for, and the ways to set them side by side.

use super::Pair;
use crate::role::Tally;

/// Pairs are drawn in two sets, which share no sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PairSet {
    /// Of the tasks that look moved. Earlier samples chose those, so they can never show `same`.
    Suspects,
    /// Of every task, in whole rounds.
    Whole,
}

/// Where the test of an edit gets its samples. Each slice has an entry for each task.
pub trait Draws {
    type Error;

    /// Draws the candidate until each task has so many samples.
    fn draw_alone(&mut self, depths: &[u32]) -> impl Future<Output = Result<(), Self::Error>>;

    /// Draws the old definition and the candidate, a task's two calls together.
    /// False where the old definition cannot be run.
    fn draw_pairs(
        &mut self,
        set: PairSet,
        depths: &[u32],
    ) -> impl Future<Output = Result<bool, Self::Error>>;

    fn alone(&self) -> &[Tally];

    /// The old side and the new, once some were drawn.
    fn pairs(&self, set: PairSet) -> [&[Tally]; 2];

    /// The whole rounds of pairs that an earlier run has paid for.
    fn stored_rounds(&self) -> u32;
}

/// Which samples stand on each side of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// The golden against the candidate alone.
    Alone,
    /// Those, each with its side of the whole rounds of pairs.
    Pooled,
    /// The whole rounds of pairs, and nothing else.
    Fresh,
    /// The golden against its own definition today.
    OldSide,
}

impl View {
    /// The counts before and after.
    pub fn sides(self, golden: &[Pair], draws: &impl Draws) -> [Vec<Tally>; 2] {
        let recorded = || golden.iter().map(|it| it.before.clone()).collect();
        if self == View::Alone {
            return [recorded(), draws.alone().to_vec()];
        }
        let [old, new] = draws.pairs(PairSet::Whole);
        match self {
            View::Pooled => [
                golden.iter().zip(old).map(|(it, more)| deepened(it.before, more)).collect(),
                draws.alone().iter().zip(new).map(|(it, more)| deepened(it, more)).collect(),
            ],
            View::Fresh => [old.to_vec(), new.to_vec()],
            _ => [recorded(), old.to_vec()],
        }
    }
}

/// `tally` with `more` samples. What it was not read for stays unread, since a part of the samples would pass for all.
pub fn deepened(tally: &Tally, more: &Tally) -> Tally {
    let mut all = tally.clone();
    all.absorb(more);
    if tally.lacks_parts() {
        all.parts = tally.parts.clone();
    }
    if tally.lacks_prose() {
        all.parts.prose = tally.parts.prose.clone();
    }
    if tally.lacks_meaning() {
        all.parts.meaning = tally.parts.meaning.clone();
    }
    all
}

/// The tasks of `pairs`, with other counts on both sides.
pub fn between<'a>(pairs: &[Pair<'a>], [before, after]: [&'a [Tally]; 2]) -> Vec<Pair<'a>> {
    let sides = before.iter().zip(after);
    pairs.iter().zip(sides).map(|(pair, (before, after))| Pair { before, after, ..*pair }).collect()
}
