//! The tasks that seem to carry a shift, on which a few pairs may settle whose it is.

use super::{Comparison, Decision, Pair};
use std::collections::BTreeSet;

/// More would cost calls and tell nothing new.
pub const MOST_SUSPECTS: usize = 30;

/// Their places among `pairs`, rising. There are none where many tasks lean a little.
pub fn of(pairs: &[Pair], shift: &Comparison) -> Vec<usize> {
    let moved = shift.moved.iter().map(|it| it.task.as_str());
    let parts = shift.evidence.measures.iter().flat_map(|it| &it.parts);
    let parts = parts.filter(|it| it.behavior == Some(Decision::Shifted));
    let in_parts = parts.flat_map(|it| &it.tasks).map(|it| it.task.as_str());
    let gone = shift.evidence.rates.iter().filter(|it| it.after == 0.0);
    let gone: Vec<&String> = gone.map(|it| &it.name).collect();
    let had_gone = |pair: &&Pair| gone.iter().any(|it| pair.before.outcomes.contains_key(*it));
    let lost_a_label = pairs.iter().filter(had_gone).map(|it| it.task);

    let mut chosen = BTreeSet::new();
    for task in in_parts.chain(moved).chain(lost_a_label) {
        if chosen.len() < MOST_SUSPECTS {
            chosen.insert(task);
        }
    }
    (0..pairs.len()).filter(|&at| chosen.contains(pairs[at].task)).collect()
}
