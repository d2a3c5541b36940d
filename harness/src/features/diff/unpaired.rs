//! Comparing the two arms of a canary.

use super::recording::{READ_REPLIES, RecordedTask, Sides};
use super::rules::{FAILED_CALLS, RATES_ONLY};
use crate::error::{Error, Result};
use crate::gate::rules::UNDECIDED;
use crate::gate::{Behavior, RoleResult, plural, unseen};
use crate::role::{Bump, Settings};
use crate::stats::{Served, Unpaired, compare_unpaired};

fn served(task: &RecordedTask) -> Served<'_> {
    Served { tally: &task.tally, expected: task.expected.as_deref() }
}

pub fn arms(Sides { before, after }: &Sides, settings: &Settings) -> Result<RoleResult> {
    let sides = [before, after];
    let [old, new] = sides.map(|side| side.tasks.values().map(served).collect::<Vec<_>>());
    if old.is_empty() || new.is_empty() {
        return Err(Error::input("one side has no answered task, so there is nothing to compare"));
    }
    // Free text is compared task by task. Its rates alone would pass any change of what is said.
    if before.has_free_text || after.has_free_text {
        return Err(Error::input("--unpaired compares verdicts, and these replies come with none")
            .remedy(READ_REPLIES));
    }
    let Unpaired { comparison, tasks_to_settle } = compare_unpaired([&old, &new], settings);
    let bound = comparison.evidence.bound;
    let mut result = RoleResult::default();
    result.set_comparison(comparison);

    let message = format!(
        "compared rates over {} and {}. Flips that cancel in the rates cannot be seen",
        old.len(),
        plural(new.len(), "task")
    );
    let mut notice = RATES_ONLY.finding(message);
    let shared = after.tasks.keys().filter(|id| before.tasks.contains_key(*id)).count();
    if shared > 0 {
        let effect = format!("compares the {} that both sides have", plural(shared, "task"));
        notice = notice.next("to see them:", "leave out --unpaired", effect);
    }
    result.findings.push(notice);

    let failed = before.failed_calls + after.failed_calls;
    if failed > 0 {
        let mut message =
            format!("left out {}, since a failed call is no sample", plural(failed, "row"));
        // Each unanswered task might have gone either way.
        let unknown = sides
            .map(|it| it.unanswered.len() as f64 / (it.unanswered.len() + it.tasks.len()) as f64);
        if result.behavior == Behavior::Same && bound + unknown[0] + unknown[1] >= settings.margin {
            (result.behavior, result.required_bump) = (Behavior::Undecided, Bump::None);
            message += "; enough tasks have no answer to hide a shift";
        }
        result.findings.push(FAILED_CALLS.finding(message));
    }
    if let Some([old, new]) = tasks_to_settle {
        let message = "these are too few tasks to tell whether behavior shifted";
        let action = format!("let it run to about {old} and {new} tasks");
        result.findings.push(UNDECIDED.finding(message).next("settle it:", action, ""));
    }
    unseen::unreadable_replies(settings, &mut result);
    Ok(result)
}
