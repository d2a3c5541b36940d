//! Where in the project a result's finding stands.

use crate::gate::rules::{
    CONTRACT_ADDITION, CONTRACT_BREAK, GOLDEN_MISSING, GOLDEN_REWRITTEN, SUITE_WEAKENED,
    VERSION_REGRESSED,
};
use crate::gate::{Change, Finding, RoleResult};
use std::ops::RangeInclusive;

/// Lines of a file, whose path is from the project's root.
pub struct Span {
    pub file: String,
    pub lines: Option<RangeInclusive<usize>>,
}

/// The edited lines of the prompt, or else the suite.
pub fn of_finding(result: &RoleResult, finding: &Finding) -> Vec<Span> {
    let about_the_suite = [
        GOLDEN_MISSING,
        GOLDEN_REWRITTEN,
        SUITE_WEAKENED,
        VERSION_REGRESSED,
        CONTRACT_BREAK,
        CONTRACT_ADDITION,
    ];
    match about_the_suite.into_iter().any(|it| finding.is(it)) {
        true => suite(result),
        false => of_result(result),
    }
}

pub fn of_result(result: &RoleResult) -> Vec<Span> {
    let edited: Vec<Span> = result.changes.iter().flat_map(edits).collect();
    if edited.is_empty() { suite(result) } else { edited }
}

/// Recordings have no version, and no suite.
fn suite(result: &RoleResult) -> Vec<Span> {
    let span = Span { file: format!("suites/{}.toml", result.role), lines: None };
    if result.version.is_empty() { Vec::new() } else { vec![span] }
}

fn edits(change: &Change) -> Vec<Span> {
    let Some(file) = &change.file else { return Vec::new() };
    let span = |lines| Span { file: file.clone(), lines };
    // With no line, the diff is of the whole prompt, and not of this file.
    let diff = change.diff.as_deref().filter(|_| change.line.is_some());
    let runs = changed_lines(diff.unwrap_or_default());
    match runs.is_empty() {
        true => vec![span(change.line.map(|it| it..=it))],
        false => runs.into_iter().map(|it| span(Some(it))).collect(),
    }
}

/// Each run of new lines in a unified diff. A deletion stands on the line after it, or at the end on the last.
fn changed_lines(diff: &str) -> Vec<RangeInclusive<usize>> {
    let (mut runs, mut next, mut first) = (Vec::new(), 1usize, None);
    // A last header ends the last run.
    for line in diff.split(['\n', '\r']).filter(|it| !it.is_empty()).chain(["@@"]) {
        if line.starts_with(['+', '-']) {
            first = first.or(Some(next));
        } else if let Some(first) = first.take() {
            let last = next.saturating_sub(1).max(1);
            runs.push(if line.starts_with(' ') {
                first..=last.max(first)
            } else {
                first.min(last)..=last
            });
        }
        if line.starts_with("@@") {
            let start = line.split('+').nth(1).and_then(|it| it.split([',', ' ']).next());
            next = start.and_then(|it| it.parse().ok()).unwrap_or(1).max(1);
        } else if !line.starts_with('-') {
            next = next.saturating_add(1);
        }
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::changed_lines;

    #[test]
    fn a_diff_gives_lines_that_the_new_file_has() {
        let lines = |letters: &str| letters.chars().flat_map(|it| [it, '\n']).collect::<String>();
        for (new, runs) in [
            ("abcdefghijkl", vec![]),
            ("Xabcdefghijkl", vec![(1, 1)]),
            ("aXYZdefghijkl", vec![(2, 4)]),
            ("acdefghijk", vec![(2, 2), (10, 10)]),
            ("aXc+-@efghijklY", vec![(2, 2), (4, 6), (15, 15)]),
            ("", vec![(1, 1)]),
        ] {
            let (old, text) = (lines("abcdefghijkl"), lines(new));
            let diff = similar::TextDiff::from_lines(&old, &text).unified_diff().to_string();
            let found: Vec<_> =
                changed_lines(&diff).into_iter().map(|it| it.into_inner()).collect();
            assert_eq!(found, runs, "{new}");
        }
    }
}
