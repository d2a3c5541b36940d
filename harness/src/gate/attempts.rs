//! What to say of calls that gave no usable reply: lost attempts, empty replies and refusals.

use super::finding::{Finding, command, listed, plural};
use super::rules::{EMPTY_REPLIES, LOST_ATTEMPTS};
use crate::role::{Lost, REFUSED, Role};
use crate::stats::LostAttempts;
use std::collections::BTreeMap;

const WHAT: &str = "timed out or broke off";
const RAISE: &str = "raise the carrier's timeout, or lower its concurrency";

/// For a comparison.
pub fn lost_attempts(role: &Role, lost: LostAttempts) -> Finding {
    let [before, after] = [lost.before, lost.after].map(|it| it.attempts);
    let whose = match (before, after) {
        (0, _) => plural(after, "attempt"),
        (_, 0) => format!("{} for the golden", plural(before, "attempt")),
        _ => format!("{}, and {before} for the golden,", plural(after, "attempt")),
    };
    let mut finding = LOST_ATTEMPTS.finding(format!(
        "{whose} {WHAT}. Those replies may differ from the rest, so `same` allows for the worst"
    ));
    if after > 0 {
        let folder = format!("delete .roledrift/samples/{}/", role.name);
        finding = finding.next("too slow?", RAISE, "the next run then draws anew").next(
            "a bad hour?",
            folder,
            "and run it again",
        );
    }
    if before > 0 {
        let anew = format!("{} --bump minor", command("accept", &role.name));
        finding = finding.next("the golden:", anew, "records a new one, once no attempt is lost");
    }
    finding
}

/// For a golden.
pub(super) fn lost_in_golden(role: &Role, lost: Lost) -> Option<Finding> {
    let message = format!(
        "{} {WHAT}. Those replies may differ from the rest, which leaves each check less room for `same`",
        plural(lost.attempts, "attempt")
    );
    let fix = format!("{RAISE}, then {} --force", command("record", &role.name));
    (lost.attempts > 0).then(|| LOST_ATTEMPTS.finding(message).next("fix:", fix, ""))
}

pub fn empty_replies(role: &Role, share: f64) -> Finding {
    let message = format!(
        "{:.0}% of the replies were empty, which may be an outage, so they will not be reused",
        100.0 * share
    );
    EMPTY_REPLIES
        .finding(message)
        .next("an outage?", command("check", &role.name), "draws anew")
        .next("intended?", format!("{} --force", command("accept", &role.name)), "")
}

/// The tasks that had a refusal, given the outcomes of each.
pub(super) fn refused_tasks<'a>(
    tasks: impl Iterator<Item = (&'a str, &'a BTreeMap<String, u32>)>,
) -> String {
    listed(tasks.filter(|(_, outcomes)| outcomes.contains_key(REFUSED)).map(|(task, _)| task))
}
