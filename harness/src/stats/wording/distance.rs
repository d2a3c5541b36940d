//! The distance test: what share of the replies are about something else?
//!
//! A reply is the set of its words, each weighted by how few tasks use it, and two replies are as alike as
//! their cosine. A reply *strays* as its likeness to its task's golden replies falls from what those have among
//! themselves to what other tasks' replies have with them.

use super::sides::{ProseSides, ProseTask};
use super::tail::chance_of_reaching;
use crate::role::{TermId, TermSet};
use crate::stats::bounds::Noise;
use crate::stats::rng::SeededRng;

/// How far along that fall a reply begins to count, and where it counts wholly. Other words for the same thing stay short of the first.
const STRAYS_FROM: f64 = 0.45;
const STRAYS_WHOLLY: f64 = 0.75;
/// Replies that never vary cannot show how far other words for the same thing lie, so no task counts as steadier than this.
const MOST_USUAL: f64 = 0.6;
/// Replies that share less than this have no subject to stray from.
const LEAST_FALL: f64 = 0.03;
/// Deals of each task, the one that was observed included.
const DEALS: usize = 256;
/// The steps to which a task's statistic is rounded, so that their sum has an exact tail.
const STEPS: f64 = 32.0;
/// The test takes an even part of a deeper task, whose work would grow with the square of its samples.
const MOST_SAMPLES: usize = 64;

pub struct Distance {
    /// Each word's weight, squared.
    weights: Vec<f32>,
    /// For each task, the share of its replies that stray, after less before.
    pub by_task: Vec<f64>,
    /// As if this share of all replies were about something else.
    pub size: f64,
    pub radius: f64,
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

/// `usual` is the likeness of a task's golden replies, and `foreign` that of other tasks' with them.
fn straying(likeness: f64, usual: f64, foreign: f64) -> f64 {
    let usual = usual.min(MOST_USUAL);
    // Where all tasks get much the same reply, one other word would be most of the way to another task.
    let fall = (usual - foreign).max(usual / 2.0).max(LEAST_FALL);
    (((usual - likeness) / fall - STRAYS_FROM) / (STRAYS_WHOLLY - STRAYS_FROM)).clamp(0.0, 1.0)
}

impl Distance {
    pub fn of(sides: &ProseSides) -> Distance {
        let weights = weights(sides);
        let goldens = Vec::from_iter(sides.tasks.iter().map(|task| weighted(task, 0, &weights)));
        let (mut suite, mut own) = (Centroid::new(&weights), Centroid::new(&weights));
        for (task, golden) in sides.tasks.iter().zip(&goldens) {
            golden.iter().for_each(|it| suite.add(it, it.count / task.sizes[0]));
        }
        let other_tasks = (sides.tasks.len() as f64 - 1.0).max(1.0);
        let (mut by_task, mut noise, mut usually) =
            (Vec::new(), Noise::over(sides.all, 0.0, 0.0), 0.0);
        for (task, golden) in sides.tasks.iter().zip(&goldens) {
            let [n, j] = task.sizes;
            golden.iter().for_each(|it| own.add(it, it.count));
            let with_others = |it: &WeightedReply| (own.likeness(it) - 1.0).max(0.0);
            let pairs: f64 = golden.iter().map(|it| it.count * with_others(it)).sum();
            // One sample cannot show how much a task varies, so it is taken to be steady.
            let usual =
                if n < 2.0 { golden[0].scale.ceil().min(1.0) } else { pairs / (n * (n - 1.0)) };
            let with_suite: f64 = golden.iter().map(|it| it.count * suite.likeness(it)).sum();
            let foreign = (with_suite / n - (pairs + n) / (n * n)).max(0.0) / other_tasks;
            // A golden reply is scored against the others, as a new one is against all.
            let left_out = |it: &WeightedReply| {
                let usual = (pairs - 2.0 * with_others(it)) / ((n - 1.0) * (n - 2.0));
                if n < 3.0 { 0.0 } else { straying(with_others(it) / (n - 1.0), usual, foreign) }
            };
            let before = Vec::from_iter(golden.iter().map(|it| (left_out(it), it.count)));
            let after = weighted(task, 1, &weights).into_iter();
            let after = Vec::from_iter(
                after.map(|it| (straying(own.likeness(&it) / n, usual, foreign), it.count)),
            );
            golden.iter().for_each(|it| own.clear(it));

            let sum = |scores: &[(f64, f64)], power| {
                scores.iter().map(|it| it.0.powi(power) * it.1).sum::<f64>()
            };
            let (old, new) = (sum(&before, 1), sum(&after, 1));
            let squares = sum(&before, 2) + sum(&after, 2) - (old + new).powi(2) / (n + j);
            noise.variance += squares.max(0.0) / (n + j - 1.0) * task.weight();
            noise.weight += task.weight();
            usually += old / n;
            by_task.push(new / j - old / n);
        }
        // A reply that strayed already cannot do so again.
        let left = (1.0 - usually / sides.all).max(0.1);
        let change = by_task.iter().sum::<f64>() / sides.all;
        let radius = noise.at_change(change.max(0.0)).radius() / left + sides.redrawn;
        Distance { by_task, size: change / left, radius, weights }
    }

    /// Whether the sides differ, with a chance of at most `level` of saying so when they do not.
    ///
    /// If nothing changed, the deal that was observed is any one of a task's deals with equal chance, in each
    /// task on its own. That gives the sum over tasks an exact tail, however small the level.
    pub fn rejects(&self, sides: &ProseSides, level: f64) -> bool {
        let (mut scratch, mut rng) = (Centroid::new(&self.weights), SeededRng::of_seed(0));
        let dealt =
            Vec::from_iter(sides.tasks.iter().map(|task| deals(task, &mut scratch, &mut rng)));
        (0..2).any(|statistic| {
            let all = || dealt.iter().map(|it| &it[statistic]);
            let least = |own: &[f64]| own.iter().copied().fold(f64::MAX, f64::min);
            let range = |own: &Vec<f64>| own.iter().copied().fold(f64::MIN, f64::max) - least(own);
            let step = all().map(range).fold(1e-3, f64::max) / STEPS;
            let (mut observed, mut parts) = (0, Vec::new());
            for own in all() {
                let (least, mut chances) = (least(own), vec![0.0; STEPS as usize + 1]);
                let rounded = |value: f64| ((value - least) / step).round() as usize;
                own.iter().for_each(|it| chances[rounded(*it)] += 1.0 / DEALS as f64);
                observed += rounded(own[0]);
                parts.push(chances);
            }
            chance_of_reaching(observed, parts.into_iter()) <= level / 2.0
        })
    }
}

/// Two statistics of each deal, the observed one first. One is the energy distance between the sides, squared,
/// which sees a few tasks move far. The other is how unlike the rest the later side is, which sees a few replies in many tasks.
fn deals(task: &ProseTask, scratch: &mut Centroid, rng: &mut SeededRng) -> [Vec<f64>; 2] {
    let [before, after] = [0, 1].map(|side| {
        let replies = weighted(task, side, scratch.weights).into_iter();
        let mut all =
            Vec::from_iter(replies.flat_map(|it| std::iter::repeat_n(it, it.count as usize)));
        while all.len() > MOST_SAMPLES {
            all.swap_remove(rng.below(all.len()));
        }
        all
    });
    let (later, pool) = (after.len(), [after, before].concat());
    let size = pool.len();
    let (mut cosines, j, n) = (vec![0.0; size * size], later as f64, (size - later) as f64);
    for (a, reply) in pool.iter().enumerate() {
        scratch.add(reply, 1.0);
        for (b, other) in pool[..a].iter().enumerate() {
            cosines[a * size + b] = scratch.likeness(other);
            cosines[b * size + a] = cosines[a * size + b];
        }
        scratch.clear(reply);
    }
    let rows = Vec::from_iter(cosines.chunks(size).map(|row| row.iter().sum::<f64>()));
    let total: f64 = rows.iter().sum();
    let usual = (total / ((n + j) * (n + j - 1.0))).max(LEAST_FALL);
    let unlikeness =
        Vec::from_iter(rows.iter().map(|row| (1.0 - row / (n + j - 1.0) / usual).max(0.0).powi(2)));
    let (mut order, mut dealt) = (Vec::from_iter(0..size), [Vec::new(), Vec::new()]);
    for _ in 0..DEALS {
        let (mut within, mut with_all, mut unlike) = (0.0, 0.0, 0.0);
        for (at, &a) in order[..later].iter().enumerate() {
            let row = &cosines[a * size..];
            within += 2.0 * order[..at].iter().map(|&b| row[b]).sum::<f64>();
            (with_all, unlike) = (with_all + rows[a], unlike + unlikeness[a]);
        }
        let between = with_all - within;
        let sides =
            [(within, j), (total - within - 2.0 * between, n)].into_iter().filter(|it| it.1 > 1.0);
        let (sum, count) =
            sides.fold((0.0, 0.0), |sum, (it, k)| (sum.0 + it / (k * (k - 1.0)), sum.1 + 1.0));
        let energy = (sum / f64::max(count, 1.0) - between / (n * j)).max(0.0) / usual;
        dealt[0].push(energy * energy);
        dealt[1].push(unlike);
        (0..later).for_each(|at| order.swap(at, at + rng.below(size - at)));
    }
    dealt
}
