//! Which tasks moved, each judged on its own samples.

use super::table::{OutcomeCounts, Tables, TaskTable};
use super::{Decision, Moved};
use statrs::function::factorial::ln_binomial;
use std::collections::BTreeMap;

/// A task that still gives some of its old outcomes is listed if its samples are this unusual.
const UNUSUAL: f64 = 0.05;
/// Or, in a shift, if this share of them changed. Any lower, and tasks that only waver crowd the list.
const NEAR_FLIP: f64 = 0.85;

struct Suspect<'a> {
    table: &'a TaskTable<'a>,
    p: f64,
    /// The share of its samples that would have to change outcome to make the sides alike.
    distance: f64,
}

/// Strongest evidence first. The chance that any task is wrongly `proven` is at most `level`.
pub fn moved(tables: &Tables, level: f64, decision: Decision) -> Vec<Moved> {
    let mut suspects = Vec::new();
    for table in tables.tasks.iter().filter(|table| !table.is_unanimous()) {
        let distance = table.cells.iter().map(|cell| table.change(cell).abs()).sum::<f64>() / 2.0;
        suspects.push(Suspect { table, p: chance_alone(table), distance });
    }
    suspects.sort_by(|a, b| {
        let by_evidence = a.p.total_cmp(&b.p).then(b.distance.total_cmp(&a.distance));
        by_evidence.then(a.table.task.cmp(b.table.task))
    });

    // With a sample or two a side nothing is unusual, yet a whole flip is worth a look. Once the
    // suite has shifted, so is the flip of a task that gave its new outcome now and then before.
    let flip = if decision == Decision::Shifted { NEAR_FLIP } else { 1.0 };
    let mut moved = Vec::new();
    let mut proven = true;
    for (rank, Suspect { table, p, distance }) in suspects.into_iter().enumerate() {
        proven &= p * (tables.tasks.len() - rank) as f64 <= level;
        if proven || distance >= flip - 1e-9 || p <= UNUSUAL {
            let counts = |side: fn(&OutcomeCounts) -> u32| -> BTreeMap<String, u32> {
                let cells = table.cells.iter().filter(|cell| side(cell) > 0);
                cells.map(|cell| (tables.outcomes[cell.outcome].to_owned(), side(cell))).collect()
            };
            let (before, after) = (counts(|cell| cell.before), counts(|cell| cell.after));
            moved.push(Moved { task: table.task.to_owned(), before, after, p, proven });
        }
    }
    moved
}

/// Fisher's exact test. With more than two outcomes, of each against the rest, by Bonferroni.
pub fn chance_alone(table: &TaskTable) -> f64 {
    let tests = if table.cells.len() == 2 { &table.cells[..1] } else { &table.cells[..] };
    let least = tests.iter().map(|cell| fisher(table, cell)).fold(1.0, f64::min);
    (least * tests.len() as f64).min(1.0)
}

fn fisher(table: &TaskTable, cell: &OutcomeCounts) -> f64 {
    // Mirror images are summed alike, so that equal evidence gives equal bits and ties by name.
    let (side_size, others) = (u64::from(table.after), table.pooled() - cell.pooled());
    let own = (cell.pooled(), u64::from(cell.after));
    let (rare, seen) = own.min((others, side_size - u64::from(cell.after)));
    let common = table.pooled() - rare;
    let ways = |assigned| ln_binomial(rare, assigned) + ln_binomial(common, side_size - assigned);
    let (limit, all_ways) = (ways(seen) + 1e-7, ln_binomial(table.pooled(), side_size));
    let permutations = (side_size.saturating_sub(common)..=rare.min(side_size)).map(ways);
    permutations.filter(|&ways| ways <= limit).map(|ways| (ways - all_ways).exp()).sum()
}
