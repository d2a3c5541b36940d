//! The distance test: what share of the replies are about something else?
//!
//! A reply *strays* as its likeness to its task's golden replies falls from what those have among
//! themselves to what other tasks' replies have with them. Words measure likeness for `wording`, and embeddings for `meaning`.

use super::tail::chance_of_reaching;
use crate::stats::bounds::Noise;
use crate::stats::comparison::{Decision, Pair};
use crate::stats::rng::SeededRng;

/// How far along that fall a reply begins to count, and where it counts wholly. Other words for the same thing stay short of the first.
const STRAYS_FROM: f64 = 0.45;
const STRAYS_WHOLLY: f64 = 0.75;
/// Replies that share less than this have no subject to stray from.
const LEAST_FALL: f64 = 0.03;
/// Deals of each task, the one that was observed included.
const DEALS: usize = 256;
/// The steps to which a task's statistic is rounded, so that their sum has an exact tail.
const STEPS: f64 = 32.0;
/// The test takes an even part of a deeper task, whose work would grow with the square of its samples.
const MOST_SAMPLES: usize = 64;

/// A way to tell how alike two replies are, from 0 to 1. It gives its tasks in one order.
pub trait ReplySpace {
    /// Replies that never vary cannot show how far other words for the same thing lie, so no task counts as steadier than this.
    const MOST_USUAL: f64;

    fn likenesses(&self) -> impl Iterator<Item = TaskLikeness>;

    fn pools(&self, rng: &mut SeededRng) -> impl Iterator<Item = TaskPool>;
}

pub struct TaskLikeness {
    /// For each distinct reply of each side, the sum of its likenesses with the golden's samples, and its count.
    pub sides: [Vec<(f64, f64)>; 2],
    /// The likeness of other tasks' golden replies with this task's.
    pub foreign: f64,
}

/// The likeness of each two of a task's samples. Those of the later side come first.
pub struct TaskPool {
    likenesses: Vec<f64>,
    later: usize,
    size: usize,
}

impl TaskPool {
    pub fn of(earlier: usize, later: usize) -> TaskPool {
        let size = earlier + later;
        TaskPool { likenesses: vec![0.0; size * size], later, size }
    }

    pub fn set(&mut self, a: usize, b: usize, likeness: f64) {
        self.likenesses[a * self.size + b] = likeness;
        self.likenesses[b * self.size + a] = likeness;
    }
}

/// The samples of one side that the test takes.
pub fn at_most<T: Clone>(counts: impl Iterator<Item = (T, u32)>, rng: &mut SeededRng) -> Vec<T> {
    let mut all = Vec::from_iter(counts.flat_map(|it| std::iter::repeat_n(it.0, it.1 as usize)));
    while all.len() > MOST_SAMPLES {
        all.swap_remove(rng.below(all.len()));
    }
    all
}

/// What every size is measured against.
#[derive(Clone, Copy)]
pub struct SuiteSize {
    /// Every size is a share of these, whether or not they have prose.
    pub tasks: f64,
    /// The share of the samples that stand in for lost attempts, and so might have been anything.
    pub redrawn: f64,
}

impl SuiteSize {
    pub fn of(pairs: &[Pair]) -> SuiteSize {
        let tallies = pairs.iter().flat_map(|it| [it.before, it.after]);
        let shares = tallies.map(|it| f64::from(it.lost.samples) / f64::from(it.samples().max(1)));
        SuiteSize { tasks: pairs.len() as f64, redrawn: shares.sum::<f64>() / pairs.len() as f64 }
    }
}

pub struct Distance {
    /// For each task, the share of its replies that stray, after less before.
    pub by_task: Vec<f64>,
    /// As if this share of all replies were about something else.
    pub size: f64,
    pub radius: f64,
    redrawn: f64,
}

/// `usual` is the likeness of a task's golden replies, and `foreign` that of other tasks' with them.
fn straying(likeness: f64, usual: f64, foreign: f64) -> f64 {
    // Where all tasks get much the same reply, one other word would be most of the way to another task.
    let fall = (usual - foreign).max(usual / 2.0).max(LEAST_FALL);
    (((usual - likeness) / fall - STRAYS_FROM) / (STRAYS_WHOLLY - STRAYS_FROM)).clamp(0.0, 1.0)
}

impl Distance {
    pub fn of<Space: ReplySpace>(space: &Space, suite: SuiteSize) -> Distance {
        let (mut by_task, mut noise, mut usually) =
            (Vec::new(), Noise::over(suite.tasks, 0.0, 0.0), 0.0);
        let sum = |scores: &[(f64, f64)], power| {
            scores.iter().map(|it| it.0.powi(power) * it.1).sum::<f64>()
        };
        for TaskLikeness { sides: [golden, later], foreign } in space.likenesses() {
            let straying =
                |likeness, usual: f64| straying(likeness, usual.min(Space::MOST_USUAL), foreign);
            let (n, j) = (sum(&golden, 0), sum(&later, 0));
            let with_others = |it: &(f64, f64)| (it.0 - 1.0).max(0.0);
            let pairs: f64 = golden.iter().map(|it| it.1 * with_others(it)).sum();
            // One sample cannot show how much a task varies, so it is taken to be steady.
            let usual = if n < 2.0 { golden[0].0 } else { pairs / (n * (n - 1.0)) };
            // A golden reply is scored against the others, as a new one is against all.
            let left_out = |it: &(f64, f64)| {
                let usual = (pairs - 2.0 * with_others(it)) / ((n - 1.0) * (n - 2.0));
                if n < 3.0 { 0.0 } else { straying(with_others(it) / (n - 1.0), usual) }
            };
            let before = Vec::from_iter(golden.iter().map(|it| (left_out(it), it.1)));
            let after = Vec::from_iter(later.iter().map(|it| (straying(it.0 / n, usual), it.1)));
            let (old, new, weight) = (sum(&before, 1), sum(&after, 1), 1.0 / n + 1.0 / j);
            let squares = sum(&before, 2) + sum(&after, 2) - (old + new).powi(2) / (n + j);
            noise.variance += squares.max(0.0) / (n + j - 1.0) * weight;
            noise.weight += weight;
            usually += old / n;
            by_task.push(new / j - old / n);
        }
        // A reply that strayed already cannot do so again.
        let left = (1.0 - usually / suite.tasks).max(0.1);
        let change = by_task.iter().sum::<f64>() / suite.tasks;
        let radius = noise.at_change(change.max(0.0)).radius() / left + suite.redrawn;
        Distance { by_task, size: change / left, radius, redrawn: suite.redrawn }
    }

    pub fn decide(
        &self,
        space: &impl ReplySpace,
        margin: f64,
        level: f64,
        is_last: bool,
    ) -> Decision {
        let is_large = self.size - self.redrawn >= margin / 2.0 - 1e-9;
        match () {
            _ if is_large && rejects(space, level) => Decision::Shifted,
            _ if self.size + self.radius >= margin || is_large && !is_last => Decision::Undecided,
            _ => Decision::Same,
        }
    }

    /// Whether replies have strayed at all. Where none have, that has a chance of at most `level`.
    pub fn is_proven(&self, space: &impl ReplySpace, level: f64) -> bool {
        self.size > self.radius / 2.0 && rejects(space, level)
    }

    /// The size, and its upper bound.
    pub fn range(&self) -> (f64, f64) {
        (self.size.max(0.0), self.size.max(0.0) + self.radius)
    }

    /// About the square of the size in standard errors.
    pub fn contrast(&self) -> f64 {
        (2.0 * self.size.max(0.0) / self.radius).powi(2)
    }
}

/// Whether the sides differ, with a chance of at most `level` of saying so when they do not.
///
/// If nothing changed, the deal that was observed is any one of a task's deals with equal chance, in each
/// task on its own. That gives the sum over tasks an exact tail, however small the level.
fn rejects(space: &impl ReplySpace, level: f64) -> bool {
    let (mut taking, mut dealing) = (SeededRng::of_seed(1), SeededRng::of_seed(0));
    let dealt = Vec::from_iter(space.pools(&mut taking).map(|pool| deals(pool, &mut dealing)));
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

/// Two statistics of each deal, the observed one first. One is the energy distance between the sides, squared,
/// which sees a few tasks move far. The other is how unlike the rest the later side is, which sees a few replies in many tasks.
fn deals(pool: TaskPool, rng: &mut SeededRng) -> [Vec<f64>; 2] {
    let TaskPool { likenesses, later, size } = pool;
    let (j, n) = (later as f64, (size - later) as f64);
    let rows = Vec::from_iter(likenesses.chunks(size).map(|row| row.iter().sum::<f64>()));
    let total: f64 = rows.iter().sum();
    let usual = (total / ((n + j) * (n + j - 1.0))).max(LEAST_FALL);
    let unlikeness =
        Vec::from_iter(rows.iter().map(|row| (1.0 - row / (n + j - 1.0) / usual).max(0.0).powi(2)));
    let (mut order, mut dealt) = (Vec::from_iter(0..size), [Vec::new(), Vec::new()]);
    for _ in 0..DEALS {
        let (mut within, mut with_all, mut unlike) = (0.0, 0.0, 0.0);
        for (at, &a) in order[..later].iter().enumerate() {
            let row = &likenesses[a * size..];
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
