//! What the formats for CI share: plain lines for a finding or a failure, and what comes first.

use crate::error::Exit;
use crate::gate::{Advice, Failure, Finding, RoleResult, Run};

pub fn finding(finding: &Finding) -> Vec<String> {
    let advice =
        finding.next.iter().map(|Advice { when, action, effect }| match effect.is_empty() {
            true => format!("{when} {action}"),
            false => format!("{when} {action} ({effect})"),
        });
    [finding.message.clone()].into_iter().chain(advice).collect()
}

pub fn failure(failure: &Failure) -> Vec<String> {
    [&failure.message].into_iter().chain(&failure.remedy).cloned().collect()
}

/// For a view with little room: results that fail, then those with a finding, then the rest.
pub fn worst_first(run: &Run) -> Vec<&RoleResult> {
    let mut results: Vec<&RoleResult> = run.results.iter().collect();
    results.sort_by_key(|it| rank(run, it));
    results
}

/// The sort key of [`worst_first`].
pub fn rank(run: &Run, result: &RoleResult) -> (bool, bool) {
    (run.exit_of(result) == Exit::Passed, result.findings.is_empty())
}

/// What follows the command in a title, as in `: failed`. Only a gate has passed.
pub fn ending(run: &Run) -> &'static str {
    let is_a_gate = run.policy.is_gate
        && run.shard.is_none()
        && !run.results.is_empty()
        && run.results.iter().all(|it| it.expected.is_none());
    match run.exit() {
        Exit::Passed if is_a_gate => ": passed",
        Exit::Passed => "",
        Exit::RuleBroken => ": failed",
        Exit::BadInput => ": could not start",
        Exit::Undecided => ": undecided",
        Exit::Unfinished => ": could not finish",
    }
}
