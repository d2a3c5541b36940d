//! The permutation test: could assigning each task's samples anew between the sides give this?
//!
//! Each `Statistic` takes an equal part of the test's level.

use super::Look;
use super::excess::Excess;
use super::rng::SeededRng;
use super::statistic::Statistic;
use super::surprise::Surprise;
use super::table::{Tables, TaskTable};

/// The most steps that one statistic's draws may take. It is a count and not a time, so that
/// every machine decides alike.
const STEPS: f64 = 4e7;
/// Draws for each one that may be as extreme as the data, times the level.
const HITS: f64 = 6.0;
/// With no later look to catch a close case, it should not hang on the draws.
const DRAWS_AT_ONLY_LOOK: f64 = 100_000.0;
/// The part of a level that goes to the tail bound, which spares clear cases the draws.
const BOUND_PART: f64 = 0.05;

/// Whether the sides differ, with a chance of at most `level` of saying so when they do not.
pub fn rejects(tables: &Tables, level: f64, look: Look) -> bool {
    rejects_by(tables, level, look, |varied| {
        vec![Box::new(Excess::of(varied, tables.outcomes.len())), Box::new(Surprise::of(varied))]
    })
}

/// The same for the mean of a number, whose cells have these `scores`.
pub fn rejects_mean(tables: &Tables, scores: &[f64], level: f64, look: Look) -> bool {
    rejects_by(tables, level, look, |varied| vec![Box::new(Excess::of_scores(varied, scores))])
}

fn rejects_by(
    tables: &Tables,
    level: f64,
    look: Look,
    statistics: impl FnOnce(&[&TaskTable]) -> Vec<Box<dyn Statistic>>,
) -> bool {
    // Every permutation of a unanimous task is the same.
    let varied: Vec<&TaskTable> =
        tables.tasks.iter().filter(|table| !table.is_unanimous()).collect();
    if varied.is_empty() {
        return false;
    }
    let statistics = statistics(&varied);
    let level = level / statistics.len() as f64;
    let drawn_level = level * (1.0 - BOUND_PART);
    let draws = draws(&varied, drawn_level, look);
    // p = (hits + 1) / (draws + 1) is within the level while the hits are fewer than this.
    let too_many = (drawn_level * (draws + 1) as f64) as u64;
    let bound_level = if too_many == 0 { level } else { level * BOUND_PART };
    if statistics.iter().any(|statistic| statistic.tail_is_below(bound_level)) {
        return true;
    }
    if too_many == 0 {
        return false;
    }

    let mut permuter = Permuter::of(&varied, SeededRng::seeded_by(&tables.tasks));
    let mut hits = vec![0; statistics.len()];
    for _ in 0..draws {
        let assigned = permuter.permute();
        for (statistic, hits) in statistics.iter().zip(&mut hits) {
            if *hits < too_many && statistic.is_as_extreme(assigned) {
                *hits += 1;
            }
        }
        if hits.iter().all(|&hits| hits >= too_many) {
            return false;
        }
    }
    true
}

/// It depends on the pooled counts alone, which no permutation changes, so the test stays exact.
fn draws(tables: &[&TaskTable], level: f64, look: Look) -> u64 {
    let steps = |table: &&TaskTable| f64::from(table.smaller_side()) + table.cells.len() as f64;
    let affordable = STEPS / tables.iter().map(steps).sum::<f64>();
    let fewest = if look == Look::Only { DRAWS_AT_ONLY_LOOK } else { 0.0 };
    (HITS / level).max(fewest).min(affordable).ceil() as u64
}

struct Permuter {
    pools: Vec<PooledSamples>,
    assigned: Vec<u32>,
    rng: SeededRng,
}

/// One task's samples of both sides.
struct PooledSamples {
    /// For each sample, the place of its cell in a permutation.
    cell_places: Vec<usize>,
    side_size: usize,
}

impl Permuter {
    fn of(tables: &[&TaskTable], rng: SeededRng) -> Self {
        let mut pools = Vec::new();
        let mut place = 0;
        for table in tables {
            let mut cell_places = Vec::new();
            for cell in &table.cells {
                cell_places.extend(std::iter::repeat_n(place, cell.pooled() as usize));
                place += 1;
            }
            pools.push(PooledSamples { cell_places, side_size: table.smaller_side() as usize });
        }
        Permuter { pools, assigned: vec![0; place], rng }
    }

    fn permute(&mut self) -> &[u32] {
        let assigned = self.assigned.as_mut_slice();
        assigned.fill(0);
        for pool in &mut self.pools {
            let (cell_places, mut taken) = (pool.cell_places.as_mut_slice(), 0);
            // Unoptimized, `swap` and a range here would be most of what the simulated tests spend.
            while taken < pool.side_size {
                let drawn = taken + self.rng.below(cell_places.len() - taken);
                (cell_places[taken], cell_places[drawn]) = (cell_places[drawn], cell_places[taken]);
                assigned[cell_places[taken]] += 1;
                taken += 1;
            }
        }
        assigned
    }
}
