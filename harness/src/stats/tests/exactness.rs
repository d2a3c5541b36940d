//! The permutation test against every possible permutation of small tables.

use super::{Tasks, tasks};
use crate::stats::Look;
use crate::stats::excess::Excess;
use crate::stats::permutation::rejects;
use crate::stats::statistic::{Statistic, observed};
use crate::stats::surprise::Surprise;
use crate::stats::table::{Tables, TaskTable};
use statrs::function::factorial::binomial;

struct Permutation {
    tasks: Tasks,
    chance: f64,
}

/// Every way to assign three uneven tasks, the last with the larger side after.
fn every_permutation() -> Vec<Permutation> {
    let mut permutations = vec![Permutation { tasks: Tasks::default(), chance: 1.0 }];
    for (pooled, side_size) in [([6u32, 6, 0], 5), ([4, 2, 2], 3), ([0, 5, 4], 6)] {
        let ways = |count: u32, assigned: u32| binomial(count.into(), assigned.into());
        let mut longer = Vec::new();
        for a in 0..=pooled[0].min(side_size) {
            for b in (0..=pooled[1].min(side_size - a)).filter(|b| side_size - a - b <= pooled[2]) {
                let after = [a, b, side_size - a - b];
                let before = [0, 1, 2].map(|cell| pooled[cell] - after[cell]);
                let chance = (0..3).map(|cell| ways(pooled[cell], after[cell])).product::<f64>()
                    / ways(pooled.iter().sum(), side_size);
                longer.extend(permutations.iter().map(|permutation| Permutation {
                    tasks: permutation.tasks.clone().and(1, &before, &after).expecting(1, "a"),
                    chance: permutation.chance * chance,
                }));
            }
        }
        permutations = longer;
    }
    permutations
}

fn by_name<'a>(tables: &'a Tables) -> Vec<&'a TaskTable<'a>> {
    let mut tables: Vec<&TaskTable> = tables.tasks.iter().collect();
    tables.sort_by_key(|table| table.task);
    tables
}

#[test]
fn tail_bounds_are_never_below_the_exact_tail() {
    let permutations = every_permutation();
    super::assert_near(permutations.iter().map(|permutation| permutation.chance).sum(), 1.0);
    let tables: Vec<Tables> =
        permutations.iter().map(|permutation| Tables::of(permutation.tasks.pairs())).collect();
    let assigned: Vec<Vec<u32>> = tables.iter().map(|tables| observed(&by_name(tables))).collect();
    let mut proofs = [0, 0];
    for (tables, own) in tables.iter().zip(&assigned) {
        let tables = by_name(tables);
        let statistics: [&dyn Statistic; 2] = [&Excess::of(&tables, 3), &Surprise::of(&tables)];
        for (statistic, proofs) in statistics.into_iter().zip(&mut proofs) {
            assert!(statistic.is_as_extreme(own));
            let extreme =
                permutations.iter().zip(&assigned).filter(|(_, d)| statistic.is_as_extreme(d));
            let exact: f64 = extreme.map(|(permutation, _)| permutation.chance).sum();
            assert!(!statistic.tail_is_below(exact * 0.999));
            *proofs += u32::from(statistic.tail_is_below(0.5));
        }
    }
    assert!(proofs.iter().all(|&proofs| proofs > 0), "{proofs:?}");
}

#[test]
fn the_test_keeps_its_level_and_uses_it() {
    let level = 0.05;
    let rejected = |permutation: &Permutation| {
        rejects(&Tables::of(permutation.tasks.pairs()), level, Look::After(1))
    };
    let chance: f64 = every_permutation()
        .into_iter()
        .filter(rejected)
        .map(|permutation| permutation.chance)
        .sum();
    assert!((level / 4.0..=level).contains(&chance), "{chance}");
}

#[test]
fn an_only_look_lands_on_the_right_side_of_a_close_case() {
    // One task flips: 1 in C(11, 4) = 330, against half the level.
    let flip = tasks(1, &[7], &[0, 4]);
    let tables = Tables::of(flip.pairs());
    assert!(rejects(&tables, 2.0 / 330.0 * 1.3, Look::Only));
    assert!(!rejects(&tables, 2.0 / 330.0 * 0.8, Look::Only));
}
