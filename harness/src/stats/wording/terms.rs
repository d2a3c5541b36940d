//! The term test: has the share of replies that use some word or phrase moved?

use super::sides::{ProseSides, ProseTask};
use super::tail::chance_of_reaching;
use crate::role::TermId;
use crate::stats::bounds::{Noise, widening};
use statrs::function::factorial::ln_binomial;

/// A term in one task alone is that task's subject, and a matter for the distance.
const FEWEST_TASKS: u32 = 2;
/// Terms are tested from the clearest down, and no more than so many. Fewer tests only err towards caution.
const MOST_TESTED: usize = 24;

/// Sums over tasks.
#[derive(Clone, Copy, Default)]
struct TermSums {
    shares: [f64; 2],
    variance: f64,
    /// Of the chance that two golden samples differ in having it.
    wavering: f64,
    /// Of the most that a deal could move it.
    reach: f64,
    /// Of its rise where no golden sample has it, and of its fall where all do.
    where_steady: [f64; 2],
    tasks: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct TermMove {
    pub term: TermId,
    /// Of the replies before and after.
    pub shares: [f64; 2],
    /// How much of the change lies in tasks whose golden samples all agree in it.
    pub where_steady: f64,
    /// The change and its upper bound, on the scale of the usual margin.
    pub size: f64,
    pub bound: f64,
    /// The change in standard errors.
    pub clarity: f64,
}

impl TermMove {
    pub fn rose(&self) -> bool {
        self.shares[1] > self.shares[0]
    }
}

pub struct TermMoves {
    /// Those that some deal could move by half the margin, the clearest first. That depends on the pooled
    /// samples alone, so they can share a level.
    pub all: Vec<TermMove>,
    half_margin: f64,
}

impl TermMoves {
    pub fn of(sides: &ProseSides, margin: f64) -> TermMoves {
        // Each term's place in `terms`, from 1.
        let mut places = vec![0u32; TermId::ALL];
        let mut terms: Vec<(TermId, TermSums)> = Vec::new();
        let (mut counts, mut used) = (vec![[0u32; 2]; TermId::ALL], Vec::new());
        for task in &sides.tasks {
            for (side, prose) in task.sides.iter().enumerate() {
                for (set, &count) in prose.counts.iter().filter(|it| *it.1 > 0) {
                    for &term in set.all() {
                        let own = &mut counts[term.index()];
                        if own[0] == 0 && own[1] == 0 {
                            used.push(term);
                        }
                        own[side] += count;
                    }
                }
            }
            for term in used.drain(..) {
                let place = &mut places[term.index()];
                if *place == 0 {
                    terms.push((term, TermSums::default()));
                    *place = terms.len() as u32;
                }
                terms[*place as usize - 1].1.add(task, std::mem::take(&mut counts[term.index()]));
            }
        }
        let (weight, half_margin) =
            (sides.tasks.iter().map(ProseTask::weight).sum(), margin / 2.0 - 1e-9);
        terms.retain(|(term, it)| {
            it.tasks >= FEWEST_TASKS
                && it.reach >= half_margin * sides.suite.tasks
                && !sides.ignores(*term)
        });
        let moved = |(term, sums): (TermId, TermSums)| {
            let shares = sums.shares.map(|it| it / sides.suite.tasks);
            let change = (shares[1] - shares[0]).abs();
            let radius =
                Noise::over(sides.suite.tasks, sums.variance, weight).at_change(change).radius();
            let wider = 1.0 + widening(sums.wavering / sides.suite.tasks);
            let clarity = change * sides.suite.tasks / sums.variance.sqrt().max(1e-9);
            TermMove {
                term,
                shares,
                where_steady: sums.where_steady[usize::from(shares[1] < shares[0])]
                    / sides.suite.tasks,
                size: (change - sides.suite.redrawn) / wider,
                bound: (change + radius + sides.suite.redrawn) / wider,
                clarity,
            }
        };
        let mut all = Vec::from_iter(terms.into_iter().map(moved));
        all.sort_by(|a, b| b.clarity.total_cmp(&a.clarity).then(a.term.cmp(&b.term)));
        TermMoves { all, half_margin }
    }

    pub fn is_large(&self, moved: &TermMove) -> bool {
        moved.size >= self.half_margin
    }

    /// Those of `among` that moved by half their margin. If nothing changed, the chance that there is any is at most `level`.
    pub fn proven(&self, among: &[TermMove], sides: &ProseSides, level: f64) -> Vec<TermMove> {
        let level = level / (2 * self.all.len()) as f64;
        let large = among.iter().filter(|it| self.is_large(it) && it.clarity > 2.0);
        large.take(MOST_TESTED).take_while(|it| chance(sides, it) <= level).copied().collect()
    }
}

impl TermSums {
    fn add(&mut self, task: &ProseTask, counts: [u32; 2]) {
        let ([before, after], [n, j]) = ([f64::from(counts[0]), f64::from(counts[1])], task.sizes);
        let pooled = before + after;
        self.shares = [self.shares[0] + before / n, self.shares[1] + after / j];
        self.variance += pooled * (n + j - pooled) / ((n + j) * (n + j - 1.0)) * task.weight();
        self.wavering += 2.0 * before * (n - before) / (n * (n - 1.0)).max(1.0);
        self.reach += (pooled.min(n + j - pooled) / n.min(j)).min(1.0);
        self.where_steady[0] += if before == 0.0 { after / j } else { 0.0 };
        self.where_steady[1] += if before == n { 1.0 - after / j } else { 0.0 };
        self.tasks += 1;
    }
}

/// The exact Cochran–Mantel–Haenszel test, on the side that the term leans to.
fn chance(sides: &ProseSides, moved: &TermMove) -> f64 {
    let side = usize::from(moved.rose());
    let (mut observed, mut parts) = (0, Vec::new());
    for task in &sides.tasks {
        let counts = task.sides.map(|it| u64::from(it.having(moved.term)));
        let (own, other) = (task.sizes[side] as u64, task.sizes[1 - side] as u64);
        let pooled = counts[0] + counts[1];
        let (least, deals) = (pooled.saturating_sub(other), ln_binomial(own + other, pooled));
        let chance =
            |count| (ln_binomial(own, count) + ln_binomial(other, pooled - count) - deals).exp();
        observed += (counts[side] - least) as usize;
        parts.push(Vec::from_iter((least..=pooled.min(own)).map(chance)));
    }
    chance_of_reaching(observed, parts.into_iter().filter(|it| it.len() > 1))
}
