//! A sampler's counts and replies, beside a baseline's.

use super::sampler::Sampler;
use crate::gate::{Replies, pairs};
use crate::role::CarrierRecord;
use crate::stats::{self, Pair};

pub fn replies(sampler: &Sampler, moved: &[stats::Moved]) -> Vec<Replies> {
    const MOST_REPLIES: usize = 30;
    let replies = |moved: &stats::Moved| {
        let input = sampler.input(&moved.task)?;
        Some(Replies {
            task: moved.task.clone(),
            input,
            before: None,
            after: sampler.typical_reply(&moved.task),
        })
    };
    moved.iter().take(MOST_REPLIES).filter_map(replies).collect()
}

pub fn paired<'a>(sampler: &'a Sampler, baseline: &'a CarrierRecord) -> Vec<Pair<'a>> {
    pairs(sampler.tasks.iter().copied(), baseline, |at, _| Some(&sampler.tallies[at]))
}
