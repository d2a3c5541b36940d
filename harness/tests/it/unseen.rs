//! What was not compared is never passed over in silence.

use crate::base::{branched, git};
use crate::project::*;
use serde_json::Value;
use std::process::Command;

/// The findings of a run and of all its results.
pub fn all_findings(run: &Value) -> Vec<String> {
    let results = run["results"].as_array().into_iter().flatten();
    results.chain([run]).filter(|it| it["findings"].is_array()).flat_map(findings).collect()
}

#[track_caller]
fn found(project: &Project, line: &str, code: i32) -> Vec<String> {
    all_findings(&project.run(&format!("{line} --format json")).exits(code).json())
}

fn gits(project: &Project, lines: &[&str]) {
    lines.iter().for_each(|line| git(project, line));
}

fn recording(tasks: std::ops::Range<usize>, output: impl Fn(usize) -> &'static str) -> String {
    let rows = tasks.map(|n| format!("t{n},{}\n", output(n)).repeat(3));
    format!("task,output\n{}", rows.collect::<String>())
}

#[test]
fn diff_does_not_call_unread_replies_the_same() {
    let project = Project::empty();
    project.write("a.csv", recording(0..400, |_| "Decision: approve"));
    project.write("b.csv", recording(0..400, |_| "Decision: reject"));
    let diff = "diff a.csv b.csv --labels approve,reject";
    for how in ["", "--unpaired"] {
        project.run(&format!("{diff} {how}")).exits(3).says("unreadable-replies").says("--field");
    }
    project.run(&format!("{diff} --field decision")).exits(1);
    project.write("a.csv", recording(0..400, |n| if n < 60 { "Hm yes" } else { "approve" }));
    project.write("b.csv", recording(0..400, |n| if n < 60 { "Hm no" } else { "approve" }));
    assert_eq!(found(&project, diff, 0), ["warning[unreadable-replies]"]);
}

#[test]
fn diff_weighs_the_tasks_that_one_side_lacks() {
    let project = Project::empty();
    project.write("a.csv", recording(0..1000, |_| "approve"));
    for (kept, code, warnings) in [(60, 3, 1), (800, 0, 1), (990, 0, 0)] {
        project.write("b.csv", recording(0..kept, |_| "approve"));
        for sides in ["a.csv b.csv", "b.csv a.csv"] {
            let found = found(&project, &format!("diff {sides} --labels approve,reject"), code);
            assert_eq!(found, vec!["warning[tasks-left-out]"; warnings]);
        }
    }
}

#[test]
fn an_edit_beside_dropped_tasks_names_them() {
    let server = steady_model();
    let project = branched(&server);
    project.write(TASKS, tasks_csv(8..50));
    assert_eq!(found(&project, "check", 0), [""; 0]);
    project.append(PROMPT, "flip-8\n");
    project.run("check").exits(0).says("tasks-left-out").says("t007");
}

#[test]
fn a_suite_that_is_no_role_is_named() {
    let server = steady_model();
    let project = branched(&server);
    project.write("suites/other.toml", project.read(SUITE));
    project.write("suites/reviewer/pyproject.toml", "[project]\nversion = \"1\"\n");
    project.run("record").exits(0);
    gits(&project, &["add .", "commit -m Other", "branch -f main"]);
    assert_eq!(found(&project, "check --base main", 0), [""; 0]);
    for place in ["suites/team/reviewer.toml", "suites/a/b/reviewer.toml", "suites/reviewer.TOML"] {
        let suite = project.read(SUITE);
        std::fs::remove_file(project.path(SUITE)).unwrap();
        project.write(place, &suite);
        for line in ["check", "status --strict", "record", "lint", "-C suites check"] {
            assert_eq!(found(&project, line, 0), ["warning[suite-unchecked]"], "{line}");
        }
        assert_eq!(found(&project, "check --base main", 1), ["error[suite-unchecked]"]);
        std::fs::remove_file(project.path(place)).unwrap();
        assert_eq!(found(&project, "check --base main", 0), ["notice[role-removed]"]);
        project.write(SUITE, suite);
    }
    git(&project, "rm -r suites/reviewer.toml golden/reviewer");
    project.run("check --base main").exits(0).says("this change removes reviewer");
}

#[test]
fn the_only_suite_is_named_when_it_moves() {
    let server = steady_model();
    let project = branched(&server);
    git(&project, "mv suites/reviewer.toml suites/reviewer/main.toml");
    project.run("check").exits(2).says("move suites/reviewer/main.toml to suites/main.toml");
}

#[test]
fn a_golden_that_lost_its_role_to_a_rename_is_named() {
    let server = steady_model();
    for (edit, finding) in [("flip-8\n", "warning[role-removed]"), ("", "notice[role-removed]")] {
        let project = branched(&server);
        project.append(PROMPT, edit);
        git(&project, "mv suites/reviewer.toml suites/critic.toml");
        assert_eq!(found(&project, "record", 0).is_empty(), edit.is_empty());
        assert_eq!(found(&project, "check", 0), [finding]);
        project.run("diff reviewer@1.0.0 critic@1.0.0").exits(i32::from(!edit.is_empty()));
    }
}

#[test]
fn a_shift_pushed_straight_to_the_base_is_named() {
    let server = steady_model();
    let project = branched(&server);
    project.append(PROMPT, "flip-8\n");
    gits(&project, &["commit -am Shift", "switch -C main"]);
    project.run("check --base main").exits(0).says("differs from its recorded version 1.0.0");
}

/// The change that a base exists to catch.
fn hide_a_shift(project: &Project) {
    project.append(PROMPT, "flip-15\n");
    project.write(TASKS, tasks_csv(15..50));
    project.run("record").exits(0);
}

#[test]
fn a_broken_base_lets_its_mending_through_and_no_hidden_shift() {
    let server = steady_model();
    for (file, broken) in [(TASKS, "id\n\"open"), (SUITE, "version = "), (CONFIG, "[gat]")] {
        let project = branched(&server);
        let whole = project.read(file);
        project.write(file, broken);
        gits(&project, &["commit -am Break", "branch -f main"]);
        project.write(file, whole);
        assert_eq!(found(&project, "check --base main", 0), ["warning[base-unreadable]"]);
        project.append(PROMPT, "Thank you.\n");
        project.run("check --base main").exits(0);
        hide_a_shift(&project);
        project.run("check --base main").exits(2).says("cannot be compared on 15 tasks");
        git(&project, "mv suites/reviewer.toml suites/critic.toml");
        project.run("record").exits(0);
        project.run("check --base main").exits(2).says("critic is edited");
        project.run("accept --bump minor").exits(0);
        project.run("check --base main").exits(0);
    }
}

#[test]
fn raising_samples_does_not_switch_off_the_bases_suite() {
    let server = steady_model();
    let project = Project::reviewer(&server, 50);
    let csv = |from| {
        tasks_csv(from..50)
            .replace("expected\n", "expected,critical\n")
            .replace("approve\n", "approve,no\n")
            .replace("reject\n", "reject,no\n")
    };
    project.write(TASKS, csv(0).replacen(",no\n", ",yes\n", 1));
    project.run("record").exits(0);
    gits(&project, &["init -b main", "add .", "commit -m Start", "switch -c change"]);
    project.edit(CONFIG, "samples = 20", "samples = 21");
    hide_a_shift(&project);
    project.run("check --base main").exits(1).says("suite-weakened");
}

const OBJECT: &str = "ab12ab12ab12ab12ab12ab12ab12ab12ab12ab12ab12ab12ab12ab12ab12ab12";

/// A branch that hides a shift, whose base has a pointer in place of its tasks.
fn with_tasks_in_lfs(server: &crate::server::Server) -> Project {
    let project = branched(server);
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{OBJECT}\nsize 640\n");
    project.write(TASKS, pointer);
    gits(&project, &["commit -am Point", "branch -f main"]);
    hide_a_shift(&project);
    project
}

#[test]
fn an_lfs_pointer_at_the_base_is_followed_or_refused() {
    let server = steady_model();
    let project = with_tasks_in_lfs(&server);
    project.run("check --base main").exits(2).says("Git LFS pointer").says("git lfs fetch origin");
    project.write(&format!(".git/lfs/objects/ab/12/{OBJECT}"), tasks_csv(0..50));
    assert_eq!(found(&project, "check --base main", 1), ["error[suite-weakened]"]);
}

#[cfg(unix)]
#[test]
fn a_filter_that_fails_is_quoted_by_its_error_and_not_its_progress() {
    let server = steady_model();
    let project = with_tasks_in_lfs(&server);
    project.write(".git/info/attributes", "*.csv filter=lfs\n");
    let smudge =
        "echo Downloading tasks.csv >&2 && echo Error downloading object: 404 >&2 && false";
    project
        .append(".git/config", &format!("[filter \"lfs\"]\nrequired = true\nsmudge = {smudge}\n"));
    let ran = project.run("check --base main").exits(2);
    ran.says("git says: Error downloading object: 404").says("git lfs fetch");
}

#[test]
fn a_partial_clone_fetches_what_changed_and_needs_nothing_else() {
    let server = steady_model();
    let origin = branched(&server);
    origin.write("elsewhere/large.txt", "Not the project's.\n");
    gits(
        &origin,
        &["config uploadpack.allowFilter true", "add .", "commit -m More", "branch -f main"],
    );
    hide_a_shift(&origin);
    git(&origin, "commit -am Hide");
    for filter in ["blob:none", "tree:0"] {
        let clone = Project::empty();
        let url = format!("file://{}", origin.path("").display());
        git(&clone, &format!("clone --filter={filter} --sparse {url} ."));
        gits(&clone, &["sparse-checkout set suites golden", "remote set-url origin nowhere"]);
        clone.run("check --base origin/main").exits(2).says("clone without --filter");
        git(&clone, &format!("remote set-url origin {url}"));
        clone.run("check --base origin/main").exits(1).says("suite-weakened");
        git(&clone, "remote set-url origin nowhere");
        clone.run("check --base origin/main").exits(1).says("suite-weakened");
    }
}

#[test]
fn two_branches_that_accept_one_version_are_told_how_to_merge() {
    let server = steady_model();
    let project = branched(&server);
    project.append(PROMPT, "flip-8\n");
    project.run("accept").exits(0);
    gits(&project, &["add .", "commit -m Mine", "switch main"]);
    project.edit(CONFIG, "steady", "flip-4");
    project.run("accept --bump minor").exits(0);
    gits(&project, &["add .", "commit -m Theirs", "switch change"]);
    let merge = ["-c", "user.name=test", "-c", "user.email=test@example.com", "merge", "main"];
    Ran::of(Command::new("git").args(merge).current_dir(project.path(""))).exits(1);
    project.run("check").exits(2).says("git checkout origin/main -- golden/reviewer/1.1.0.json");
    git(&project, "checkout main -- golden/reviewer/1.1.0.json CHANGELOG");
    project.run("accept --bump minor").exits(0).says("1.2.0");
    gits(&project, &["add .", "commit -m Merge"]);
    project.run("check --base main").exits(0);
}

#[cfg(unix)]
fn agent(command: &str) -> Project {
    let project = Project::reviewer(&steady_model(), 20);
    let carrier =
        format!("[carriers.local]\napi = \"command\"\ncommand = {command}\nretries = 0\n");
    project.write(CONFIG, format!("[gate]\nsamples = 2\n{carrier}"));
    project
}

#[cfg(unix)]
#[test]
fn code_that_was_not_watched_when_it_was_recorded_is_not_excused_as_drift() {
    let project = agent(r#"["sh", "agent.sh"]"#);
    project.write("agent.sh", ". ./app.sh\n");
    project.write("app.sh", "echo approve\n");
    project.run("record").exits(0);
    project.edit(SUITE, "[verdict]", "watch = \"../app.sh\"\n[verdict]");
    project.write("app.sh", "echo reject\n");
    assert_eq!(found(&project, "check", 1), ["error[unbumped-shift]"]);
}

#[cfg(unix)]
#[test]
fn a_program_with_no_watched_code_is_named() {
    let project = agent(r#"["echo", "approve"]"#);
    assert_eq!(found(&project, "record", 0), ["warning[code-unwatched]"]);
    assert_eq!(found(&project, "check", 0), ["notice[code-unwatched]"]);
}
