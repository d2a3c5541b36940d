//! Samples that were drawn together, as a recording's `run` and `group` columns tell.

use super::recording::{Recording, Sides};
use super::rules::INDEPENDENCE_ASSUMED;
use crate::gate::{Behavior, RoleResult, plural, rules::UNDECIDED};
use crate::role::{Bump, MEANING, Settings, WORDING};
use crate::stats::{self, Batch};
use std::collections::{BTreeMap, BTreeSet};

/// Lets a shift stand only if it also shows when whole runs, or else whole groups of tasks, are dealt between the sides.
/// Gives a note on what the result assumes, where no finding says it.
pub fn confirm(sides: &Sides, settings: &Settings, result: &mut RoleResult) -> Option<String> {
    let by_run = batches(sides, false).filter(|it| it.iter().any(|it| it.samples.len() > 1))?;
    let tasks = sides.before.tasks.iter().chain(&sides.after.tasks);
    let critical: BTreeSet<&str> =
        tasks.filter(|it| it.1.critical).map(|it| it.0.as_str()).collect();
    let by_group = batches(sides, true).unwrap_or_default();
    let dealt = [("runs", &by_run), ("groups of tasks", &by_group)];
    let dealt = dealt.into_iter().find(|(_, it)| stats::can_be_dealt(it, settings));
    let Some((what, batches)) = dealt else {
        let counts =
            [false, true].map(|side| by_run.iter().filter(|it| it.is_after == side).count());
        let message = format!(
            "{} against {} are too few to test as wholes, so this assumes that every sample is an independent draw",
            plural(counts[0], "run"),
            counts[1]
        );
        if result.behavior != Behavior::Shifted {
            return Some(format!("Note: {message}."));
        }
        let fix =
            "record more runs (5 a side reach 1%), or name each call's tasks in a `group` column";
        result.findings.push(INDEPENDENCE_ASSUMED.finding(message).next(
            "did one call label many tasks?",
            fix,
            "",
        ));
        return None;
    };
    // Prose is not among what is dealt.
    let is_prose = result.shifted_measures.iter().any(|it| it == WORDING || it == MEANING);
    if result.behavior == Behavior::Shifted
        && !is_prose
        && !stats::batches_differ(batches, &critical, settings)
    {
        (result.behavior, result.required_bump) = (Behavior::Undecided, Bump::None);
        result.shifted_measures.clear();
        result.fields_gone.clear();
        result.moved.iter_mut().for_each(|it| it.proven = false);
        for measured in result.evidence.iter_mut().flat_map(|it| &mut it.measures) {
            let parts = measured.parts.iter_mut().map(|it| &mut it.behavior);
            for behavior in parts
                .chain([&mut measured.behavior])
                .filter(|it| **it == Some(stats::Decision::Shifted))
            {
                *behavior = Some(stats::Decision::Undecided);
            }
        }
        let message =
            format!("the sides differ, but no more than whole {what} of one side may by chance");
        result.findings.push(UNDECIDED.finding(message).next(
            "settle it:",
            "record more runs of each side",
            "",
        ));
    }
    None
}

/// Each run of each side, or under `by_group` each run's samples of each group, less the tasks that one side lacks.
/// `None` unless every row says how it was drawn.
fn batches(Sides { before, after }: &Sides, by_group: bool) -> Option<Vec<Batch<'_>>> {
    let mut all: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let is_told = |it: &Recording| {
        it.rows.len() as u64
            == it.tasks.values().map(|it| u64::from(it.tally.samples())).sum::<u64>()
    };
    if !is_told(before) || !is_told(after) {
        return None;
    }
    for (is_after, side, other) in [(false, before, after), (true, after, before)] {
        for row in side.rows.iter().filter(|it| other.tasks.contains_key(&*it.task)) {
            let key = (is_after, &row.run, row.group.as_ref().filter(|_| by_group));
            all.entry(key).or_default().push((&*row.task, &*row.observation));
        }
    }
    Some(all.into_iter().map(|((is_after, ..), samples)| Batch { is_after, samples }).collect())
}
