//! What a permutation test needs of a statistic.

use super::table::TaskTable;

/// A sum over tasks that is large when the sides differ.
pub trait Statistic {
    /// Whether an inequality proves that a permutation is as extreme as the data with at most this chance.
    fn tail_is_below(&self, level: f64) -> bool;

    /// Whether a permutation is at least as extreme as the data. `assigned` has, for each cell of each
    /// table in turn, the count on the table's smaller side.
    fn is_as_extreme(&self, assigned: &[u32]) -> bool;
}

/// The data in the form of a permutation.
pub fn observed(tables: &[&TaskTable]) -> Vec<u32> {
    let mut assigned = Vec::new();
    for table in tables {
        let after_is_smaller = table.after == table.smaller_side();
        assigned
            .extend(table.cells.iter().map(|c| if after_is_smaller { c.after } else { c.before }));
    }
    assigned
}
