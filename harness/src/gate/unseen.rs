//! What a comparison could not see, and when that is too much for `same`.

use super::finding::{Finding, command, listed, plural};
use super::plan::Plan;
use super::result::{Behavior, RoleResult};
use super::rules::{TASKS_LEFT_OUT, UNREADABLE_REPLIES};
use crate::role::{Bump, OVERSIZED, Settings, TRUNCATED, UNREADABLE};

/// Whether a share of the evidence that went unseen is worth naming: it comes to the margin, or to a fifth.
pub fn could_hide_a_shift(share: f64, settings: &Settings) -> bool {
    // A sum of shares may fall just short of its true value.
    share + 1e-9 >= settings.margin.min(0.2)
}

fn withhold_same(result: &mut RoleResult) {
    if result.behavior == Behavior::Same {
        (result.behavior, result.required_bump) = (Behavior::Undecided, Bump::None);
    }
}

/// For two recordings. Replies that nobody could read are not known to agree.
pub fn unreadable_replies(settings: &Settings, result: &mut RoleResult) {
    let rates = result.evidence.iter().flat_map(|evidence| &evidence.rates);
    let unread = rates.filter(|it| [UNREADABLE, TRUNCATED, OVERSIZED].contains(&it.name.as_str()));
    let (before, after) = unread.fold((0.0, 0.0), |sum, it| (sum.0 + it.before, sum.1 + it.after));
    let share = f64::max(before, after);
    if share > 1.0 - settings.margin {
        withhold_same(result);
    }
    if could_hide_a_shift(share, settings) {
        let message = format!(
            "{:.0}% of one side's replies have no verdict, and a move among those cannot be seen",
            100.0 * share
        );
        let action = "name the verdict's line or JSON field with --field, or give --pattern";
        result.findings.push(UNREADABLE_REPLIES.finding(message).next("fix:", action, ""));
    }
}

/// `lone` are the tasks that only one side has, of `all` that either has.
pub fn lone_tasks(lone: &[&String], all: usize, settings: &Settings, result: &mut RoleResult) {
    if 2 * lone.len() > all {
        withhold_same(result);
    }
    if could_hide_a_shift(lone.len() as f64 / all as f64, settings) {
        let message = format!(
            "only one side has {} of {}, so those were not compared: {}",
            lone.len(),
            plural(all, "task"),
            listed(lone)
        );
        let action = "give both sides the same tasks, under the same ids";
        result.findings.push(TASKS_LEFT_OUT.finding(message).next("fix:", action, ""));
    }
}

/// Names the golden's tasks that an edited role's suite has dropped, since the edit is not tested on them.
pub fn dropped_tasks(plan: &Plan) -> Option<Finding> {
    let (role, recorded) = (plan.role, &plan.golden?.carriers[0].tasks);
    let ids = recorded.iter().map(|it| &it.id);
    let dropped: Vec<&String> =
        ids.filter(|id| role.tasks.binary_search_by(|task| task.id.cmp(id)).is_err()).collect();
    let message = format!(
        "the suite has dropped {} of the golden's {}, so the edit was not compared on: {}",
        dropped.len(),
        plural(recorded.len(), "task"),
        listed(&dropped)
    );
    let action = format!("{} --base REF", command("check", &role.name));
    let finding =
        TASKS_LEFT_OUT.finding(message).next("to compare:", action, "reads them from git");
    (plan.edited && !dropped.is_empty()).then_some(finding)
}
