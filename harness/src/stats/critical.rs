//! Critical tasks, whose flip alone is a shift.

use super::moved::chance_alone;
use super::table::{OutcomeCounts, Tables, TaskTable};
use super::unseen::shares;
use statrs::distribution::{Binomial, DiscreteCDF};
use statrs::function::factorial::ln_binomial;
use std::cmp::Reverse;

/// The fall in the share of a task's usual outcome that is a flip, once it is proven.
const FLIP: f64 = 0.5;
/// The fall that passes with a chance of at most `MISSES`.
const CLEAR_FLIP: f64 = 0.75;
const MISSES: f64 = 0.05;

pub fn tasks<'a>(tables: &'a Tables) -> impl Iterator<Item = &'a TaskTable<'a>> {
    tables.tasks.iter().filter(|table| table.is_critical)
}

/// The golden's commonest outcome. Of several, the one that the candidate gives least.
pub fn usual<'a>(table: &'a TaskTable) -> &'a OutcomeCounts {
    let usual = table.cells.iter().max_by_key(|cell| (cell.before, Reverse(cell.after)));
    usual.expect("a table has samples")
}

fn looks_flipped(table: &TaskTable) -> bool {
    -table.change(usual(table)) >= FLIP - 1e-9
}

pub fn has_flipped(table: &TaskTable, level: f64) -> bool {
    let unseen: f64 = shares(table).iter().sum();
    -table.change(usual(table)) - unseen >= FLIP - 1e-9 && chance_alone(table) <= level
}

/// Whether a flip is ruled out.
pub fn is_stable(table: &TaskTable) -> bool {
    let usual = usual(table);
    let if_flipped = f64::from(usual.before) / f64::from(table.before) - CLEAR_FLIP;
    // A lost attempt may have been one that flipped.
    let kept = u64::from(usual.after.saturating_sub(table.redrawn[1]));
    let is_too_many = |seen: Binomial| kept > 0 && seen.sf(kept - 1) <= MISSES;
    !looks_flipped(table)
        && (if_flipped <= 0.0
            || Binomial::new(if_flipped, table.after.into()).is_ok_and(is_too_many))
}

/// Whether the whole flip of a steady task can be proven at `level` with these samples.
pub fn is_provable(before: u32, after: u32, level: f64) -> bool {
    // Twice the chance of the one permutation, since its mirror image may be as extreme.
    2f64.ln() - ln_binomial(u64::from(before) + u64::from(after), after.into()) <= level.ln()
}
