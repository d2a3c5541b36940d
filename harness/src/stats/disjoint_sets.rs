//! Sets of indices that are joined pair by pair.

/// The index that stands for the set of `at`. It flattens `parents` on the way.
pub fn root(parents: &mut [usize], mut at: usize) -> usize {
    while parents[at] != at {
        parents[at] = parents[parents[at]];
        at = parents[at];
    }
    at
}
