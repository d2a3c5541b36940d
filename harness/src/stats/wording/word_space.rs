//! Replies as sets of words, each weighted by how few tasks use it. Two are as alike as their cosine.

use super::distance::{ReplySpace, TaskLikeness, TaskPool, at_most};
use super::sides::{ProseSides, ProseTask};
use crate::role::{TermId, TermSet};
use crate::stats::rng::SeededRng;

pub struct WordSpace<'a> {
    sides: &'a ProseSides<'a>,
    /// Each word's weight, squared.
    weights: Vec<f32>,
}

/// A sum of replies, each of length 1.
struct Centroid<'a> {
    weights: &'a [f32],
    sums: Vec<f32>,
}

impl<'a> Centroid<'a> {
    fn new(weights: &'a [f32]) -> Self {
        Centroid { weights, sums: vec![0.0; TermId::WORDS] }
    }

    fn add(&mut self, reply: &WeightedReply, times: f64) {
        let scale = (times * reply.scale) as f32;
        for word in reply.words {
            self.sums[word.index()] += scale * self.weights[word.index()];
        }
    }

    fn clear(&mut self, reply: &WeightedReply) {
        reply.words.iter().for_each(|word| self.sums[word.index()] = 0.0);
    }

    /// The sum of its cosines with `reply`.
    fn likeness(&self, reply: &WeightedReply) -> f64 {
        reply.scale * reply.words.iter().map(|word| f64::from(self.sums[word.index()])).sum::<f64>()
    }
}

#[derive(Clone, Copy)]
struct WeightedReply<'a> {
    words: &'a [TermId],
    /// What brings it to length 1. It is 0 where every word is ignored.
    scale: f64,
    count: f64,
}

fn weighted<'a>(task: &ProseTask<'a>, side: usize, weights: &[f32]) -> Vec<WeightedReply<'a>> {
    let reply = |(set, &count): (&'a TermSet, &u32)| {
        let words = set.words();
        let squares: f64 = words.iter().map(|word| f64::from(weights[word.index()])).sum();
        WeightedReply {
            words,
            scale: if squares > 0.0 { squares.sqrt().recip() } else { 0.0 },
            count: count.into(),
        }
    };
    task.sides[side].counts.iter().map(reply).collect()
}

/// Inverse document frequency, with a task's pooled samples as the document. No deal changes it.
fn weights(sides: &ProseSides) -> Vec<f32> {
    let (mut uses, mut words) = (vec![(0u32, 0usize); TermId::WORDS], Vec::new());
    for (task, number) in sides.tasks.iter().zip(1..) {
        for &word in task.sides.iter().flat_map(|it| it.counts.keys()).flat_map(TermSet::words) {
            let (tasks, last) = &mut uses[word.index()];
            if *tasks == 0 {
                words.push(word);
            }
            *tasks += u32::from(std::mem::replace(last, number) != number);
        }
    }
    let mut weights = vec![0.0; TermId::WORDS];
    for word in words.into_iter().filter(|word| !sides.ignores(*word)) {
        let rarity = sides.tasks.len() as f64 / f64::from(uses[word.index()].0);
        weights[word.index()] = 1.0 + rarity.ln() as f32;
    }
    weights
}

impl<'a> WordSpace<'a> {
    pub fn of(sides: &'a ProseSides<'a>) -> Self {
        WordSpace { sides, weights: weights(sides) }
    }
}

impl ReplySpace for WordSpace<'_> {
    const MOST_USUAL: f64 = 0.6;

    fn likenesses(&self) -> impl Iterator<Item = TaskLikeness> {
        let (tasks, weights) = (&self.sides.tasks, &self.weights);
        let goldens = Vec::from_iter(tasks.iter().map(|task| weighted(task, 0, weights)));
        let (mut suite, mut own) = (Centroid::new(weights), Centroid::new(weights));
        for (task, golden) in tasks.iter().zip(&goldens) {
            golden.iter().for_each(|it| suite.add(it, it.count / task.sizes[0]));
        }
        let other_tasks = (tasks.len() as f64 - 1.0).max(1.0);
        tasks.iter().zip(goldens).map(move |(task, golden)| {
            let n = task.sizes[0];
            golden.iter().for_each(|it| own.add(it, it.count));
            let scored = |it: &WeightedReply| (own.likeness(it), it.count);
            let before = Vec::from_iter(golden.iter().map(scored));
            let after = Vec::from_iter(weighted(task, 1, weights).iter().map(scored));
            golden.iter().for_each(|it| own.clear(it));
            let with_own: f64 = before.iter().map(|it| it.0 * it.1).sum();
            let with_suite: f64 = golden.iter().map(|it| it.count * suite.likeness(it)).sum();
            let foreign = (with_suite / n - with_own / (n * n)).max(0.0) / other_tasks;
            TaskLikeness { sides: [before, after], foreign }
        })
    }

    fn pools(&self, rng: &mut SeededRng) -> impl Iterator<Item = TaskPool> {
        let mut scratch = Centroid::new(&self.weights);
        self.sides.tasks.iter().map(move |task| {
            let [before, after] = [0, 1].map(|side| {
                let replies = weighted(task, side, &self.weights).into_iter();
                at_most(replies.map(|it| (it, it.count as u32)), rng)
            });
            let (mut pool, replies) =
                (TaskPool::of(before.len(), after.len()), [after, before].concat());
            for (a, reply) in replies.iter().enumerate() {
                scratch.add(reply, 1.0);
                (0..a).for_each(|b| pool.set(a, b, scratch.likeness(&replies[b])));
                scratch.clear(reply);
            }
            pool
        })
    }
}
