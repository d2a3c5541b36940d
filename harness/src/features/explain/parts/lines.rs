//! The diff of two texts, by lines.

use similar::{DiffTag, TextDiff};
use std::ops::Range;
use std::time::Duration;

pub fn lines_of(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

pub fn diff(old: &str, new: &str) -> Vec<(DiffTag, Range<usize>, Range<usize>)> {
    let (old, new) = (lines_of(old), lines_of(new));
    // Past the deadline the diff is still right, only not the shortest.
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&old, &new);
    // An insertion's or a deletion's place on the side that lacks it is counted, not taken from the diff.
    let (mut old_at, mut new_at) = (0, 0);
    let counted = |op: &similar::DiffOp| {
        let (old_from, new_from) = (old_at, new_at);
        (old_at, new_at) = (old_at + op.old_range().len(), new_at + op.new_range().len());
        (op.tag(), old_from..old_at, new_from..new_at)
    };
    diff.ops().iter().map(counted).collect()
}
