//! `diff` of samples that were drawn together.

use crate::project::{Project, findings};

/// 60 tasks in `groups` groups, and `runs` runs a side. `says_yes` is given the side, the run and the group.
fn recording(
    runs: usize,
    groups: usize,
    says_yes: impl Fn(usize, usize, usize) -> bool,
) -> Project {
    let mut text = String::from("side,run,group,task,verdict\n");
    for (side, run, task) in (0..2 * runs * 60).map(|it| (it / 60 / runs, it / 60 % runs, it % 60))
    {
        let group = task % groups;
        text += &format!(
            "{side},{run},{group},t{task},{}\n",
            if says_yes(side, run, group) { "yes" } else { "no" }
        );
    }
    let project = Project::empty();
    project.write("runs.csv", text);
    project
}

const DIFF: &str = "diff runs.csv --by side --before 0 --after 1";

#[test]
fn one_odd_run_among_enough_is_no_shift_and_a_shift_in_every_run_is() {
    let odd = recording(5, 1, |side, run, _| side == 1 && run < 2).result(DIFF, 3);
    assert!(findings(&odd).contains(&"warning[undecided]".into()), "{odd}");
    assert_eq!(odd["shifted_measures"], serde_json::json!([]));
    assert!(findings(&recording(5, 1, |side, _, _| side == 1).result(DIFF, 1)).is_empty());
}

#[test]
fn groups_are_dealt_where_runs_are_too_few() {
    recording(2, 10, |side, run, group| side == 1 && run == 0 && group < 6).result(DIFF, 3);
    assert!(findings(&recording(1, 10, |side, _, _| side == 1).result(DIFF, 1)).is_empty());
}

#[test]
fn with_too_few_of_either_it_says_what_it_assumes() {
    let shifted = recording(3, 1, |side, _, _| side == 1).result(DIFF, 1);
    assert_eq!(findings(&shifted), ["notice[independence-assumed]"]);
    recording(3, 1, |_, _, _| true)
        .run(DIFF)
        .exits(0)
        .says("assumes that every sample is an independent draw");
}
