//! How far a golden covers a suite.

use super::result::RoleResult;
use crate::error::Result;
use crate::role::{CarrierRecord, Record, Renderer, Role, Tally, Task};
use crate::stats::{self, Pair};
use std::collections::BTreeSet;

/// What a suite has that its golden lacks. Upkeep fills it in.
#[derive(Debug, Default)]
pub struct Gaps<'a> {
    pub new_scorer: bool,
    /// Tasks that are new or reworded.
    pub unrecorded: Vec<&'a str>,
    /// Critical tasks with too few samples for a flip to be provable.
    pub shallow: Vec<&'a str>,
}

impl<'a> Gaps<'a> {
    pub fn between(role: &'a Role, golden: &Record) -> Result<Self> {
        let renderer = Renderer::new(&golden.definition)?;
        let critical_depth = stats::golden_depth(true, role.tasks.len(), &role.settings);
        let mut gaps =
            Gaps { new_scorer: role.scorer.hash() != golden.scorer_hash, ..Gaps::default() };
        for task in &role.tasks {
            let hash = renderer.task_hash(task, &golden.scorer);
            let depth = |carrier_record: &CarrierRecord| {
                carrier_record
                    .task(&task.id)
                    .filter(|it| it.hash == hash)
                    .map(|it| it.tally.samples())
            };
            match golden.carriers.iter().map(depth).min().flatten() {
                None => gaps.unrecorded.push(&task.id),
                Some(depth) if task.critical && depth < critical_depth => {
                    gaps.shallow.push(&task.id)
                }
                Some(_) => {}
            }
        }
        Ok(gaps)
    }
}

/// Whether a golden has every task of the suite, read by the suite's scorer.
pub fn covers(golden: &Record, role: &Role) -> Result<bool> {
    let gaps = Gaps::between(role, golden)?;
    Ok(!gaps.new_scorer && gaps.unrecorded.is_empty() && gaps.shallow.is_empty())
}

/// Each task's counts in `before`, beside those that `after` gives for it. A task that either lacks is left out.
pub fn pairs<'a>(
    tasks: impl IntoIterator<Item = &'a Task>,
    before: &'a CarrierRecord,
    after: impl Fn(usize, &'a Task) -> Option<&'a Tally>,
) -> Vec<Pair<'a>> {
    let pair = |(index, task): (usize, &'a Task)| {
        Some(Pair {
            task: &task.id,
            before: &before.task(&task.id)?.tally,
            after: after(index, task)?,
            expected: task.expected.as_deref(),
            critical: task.critical,
            tags: &task.tags,
        })
    };
    tasks.into_iter().enumerate().filter_map(pair).collect()
}

/// The tasks with the counts of `record` on both sides, to plan by before anything is drawn.
pub fn recorded_pairs<'a>(
    tasks: impl IntoIterator<Item = &'a Task>,
    record: &'a CarrierRecord,
) -> Vec<Pair<'a>> {
    pairs(tasks, record, |_, task| Some(&record.task(&task.id)?.tally))
}

/// The tasks that [stayed steady](crate::stats::stayed_steady) in the last golden's `replays`, on every carrier.
pub fn steady_tasks(replays: &[RoleResult]) -> BTreeSet<&str> {
    fn of_one(replay: &RoleResult) -> BTreeSet<&str> {
        let tasks = replay.tasks.iter().map(|it| (it.task.as_str(), &it.before, &it.after));
        crate::stats::stayed_steady(tasks)
    }
    replays.iter().map(of_one).reduce(|all, one| &all & &one).unwrap_or_default()
}
