//! The distance test by sentence embeddings.

use super::distance::{Distance, ReplySpace, SuiteSize, TaskLikeness, TaskPool, at_most};
use super::shifts;
use super::test::{ProseResult, ProseTest};
use crate::role::{Embedding, MEANING, MeaningCounts, Settings};
use crate::stats::comparison::{Decision, Pair};
use crate::stats::rng::SeededRng;

/// How many other tasks a task's replies are set beside.
const FOREIGN_TASKS: usize = 16;

pub struct Meaning<'a> {
    /// Those that one model embedded on both sides, by id.
    tasks: Vec<Pair<'a>>,
    suite: SuiteSize,
    margin: f64,
}

fn sides<'a>(pair: &Pair<'a>) -> [&'a MeaningCounts; 2] {
    [&pair.before.parts.meaning, &pair.after.parts.meaning]
}

fn counts(side: &MeaningCounts) -> impl Iterator<Item = (&Embedding, u32)> {
    side.counts.iter().map(|(reply, count)| (reply, *count)).filter(|it| it.1 > 0)
}

pub fn has_meaning(pair: &Pair) -> bool {
    let [before, after] = sides(pair);
    before.embedder == after.embedder && before.samples() > 0 && after.samples() > 0
}

impl<'a> Meaning<'a> {
    /// `None` where it is not gated, or no deal of the samples differs from another.
    pub fn of(pairs: &[Pair<'a>], settings: &Settings) -> Option<Self> {
        let mut tasks = Vec::from_iter(pairs.iter().copied().filter(has_meaning));
        tasks.sort_by_key(|it| it.task);
        let varies =
            |[a, b]: [&MeaningCounts; 2]| a.counts.len() > 1 || a.counts.keys().ne(b.counts.keys());
        (settings.gates(MEANING) && tasks.iter().map(sides).any(varies)).then(|| Meaning {
            tasks,
            suite: SuiteSize::of(pairs),
            margin: settings.margin,
        })
    }

    fn distance(&self) -> Distance {
        Distance::of(self, self.suite)
    }
}

impl ReplySpace for Meaning<'_> {
    const MOST_USUAL: f64 = 0.75;

    fn likenesses(&self) -> impl Iterator<Item = TaskLikeness> {
        let (all, others) = (self.tasks.len(), FOREIGN_TASKS.min(self.tasks.len() - 1));
        self.tasks.iter().enumerate().map(move |(at, pair)| {
            let golden = sides(pair)[0];
            let scored = |(reply, count): (&Embedding, u32)| {
                (golden.likeness(reply) * f64::from(golden.samples()), f64::from(count))
            };
            // Evenly, since neighbours are often of one kind.
            let foreign = (1..=others).flat_map(|step| {
                let other = sides(&self.tasks[(at + step * (all - 1) / others) % all])[0];
                counts(other).max_by_key(|it| it.1).map(|it| golden.likeness(it.0) / others as f64)
            });
            let sides = sides(pair).map(|side| counts(side).map(scored).collect());
            TaskLikeness { sides, foreign: foreign.sum() }
        })
    }

    fn pools(&self, rng: &mut SeededRng) -> impl Iterator<Item = TaskPool> {
        self.tasks.iter().map(move |pair| {
            let [before, after] = sides(pair).map(|side| at_most(counts(side), rng));
            let (mut pool, replies) =
                (TaskPool::of(before.len(), after.len()), [after, before].concat());
            for (a, reply) in replies.iter().enumerate() {
                (0..a).for_each(|b| pool.set(a, b, reply.likeness(replies[b])));
            }
            pool
        })
    }
}

impl ProseTest for Meaning<'_> {
    fn name(&self) -> &'static str {
        MEANING
    }

    fn decide(&self, level: f64, _: f64, is_last: bool) -> ProseResult {
        let distance = self.distance();
        let decision = distance.decide(self, self.margin, level, is_last);
        let replies = |at: usize| {
            let (pair, [before, after]) = (self.tasks[at], sides(&self.tasks[at]));
            let scored = after.texts.iter().map(|(reply, text)| (before.likeness(reply), &**text));
            let furthest = scored.min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1);
            (pair.task, [pair.before.parts.prose.typical(|_| true), furthest])
        };
        let part = (decision != Decision::Same)
            .then(|| shifts::of_distance(MEANING, &distance, decision, replies));
        let depths = self.tasks.iter().flat_map(sides).map(|it| f64::from(it.samples()));
        ProseResult::of(
            MEANING,
            decision,
            Vec::from_iter(part),
            depths,
            distance.radius / self.margin,
        )
    }

    fn rejects(&self, level: f64) -> bool {
        self.distance().is_proven(self, level)
    }

    fn size(&self) -> (f64, f64) {
        self.distance().range()
    }

    fn contrast(&self) -> f64 {
        self.distance().contrast()
    }
}
