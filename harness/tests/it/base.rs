//! `check --base`, in a scratch git repository.

use crate::project::*;
use crate::server::Server;
use std::process::Command;

#[track_caller]
pub fn git(project: &Project, line: &str) {
    let mut git = Command::new("git");
    git.args([
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "commit.gpgsign=false",
    ]);
    Ran::of(git.args(line.split_whitespace()).current_dir(project.path(""))).exits(0);
}

/// A recorded role on `main`, and a branch to change it on.
pub fn branched(server: &Server) -> Project {
    let project = Project::reviewer(server, 50);
    project.edit(CONFIG, "samples = 20", "samples = 5");
    project.run("record").exits(0);
    for line in ["init -b main", "add .", "commit -m Start", "switch -c change"] {
        git(&project, line);
    }
    server.take();
    project
}

fn rename(project: &Project) {
    git(project, "mv suites/reviewer.toml suites/critic.toml");
    git(project, "rm -r golden");
}

fn run_all(project: &Project, lines: &[&str]) {
    lines.iter().for_each(|line| drop(project.run(line).exits(0)));
}

type Change = fn(&Project);

#[test]
fn each_way_round_the_gate_passes_alone_and_fails_against_the_base() {
    let ways: [(Change, &[&str], &str); 11] = [
        (|_| {}, &["record --force"], "golden-rewritten"),
        (|it| git(it, "rm -r golden"), &["record"], "golden-rewritten"),
        (|it| it.edit(SUITE, "1.0.0", "1.0.1"), &["record --force"], "golden-rewritten"),
        (|it| it.write(TASKS, tasks_csv(8..50)), &[], "suite-weakened"),
        (|it| it.write(TASKS, tasks_csv(8..50)), &["record", "accept"], "suite-weakened"),
        (
            |it| {
                (0..8).for_each(|n| it.edit(TASKS, &format!("diff {n},"), &format!("diff 10{n},")))
            },
            &["record"],
            "suite-weakened",
        ),
        (|it| it.write(TASKS, tasks_csv(0..200)), &["record", "accept"], "suite-weakened"),
        (|it| it.edit(CONFIG, "[gate]", "[gate]\nmargin = 0.6"), &["accept"], "suite-weakened"),
        (|it| it.append(SUITE, "[gate]\nmargin = 0.6\n"), &[], "suite-weakened"),
        (rename, &["record"], "unbumped-shift"),
        (
            |it| {
                rename(it);
                it.write(TASKS, tasks_csv(8..200).replace("t0", "new-"));
            },
            &["record"],
            "suite-weakened",
        ),
    ];
    let server = steady_model();
    for (change, commands, rule) in ways {
        let project = branched(&server);
        project.append(PROMPT, "flip-8\n");
        change(&project);
        run_all(&project, commands);
        project.run("check").exits(0);
        assert_eq!(findings(&project.result("check --base main", 1)), [format!("error[{rule}]")]);
    }
}

#[cfg(unix)]
#[test]
fn a_scorer_that_sees_nothing_is_overruled_by_the_bases_own_script() {
    let server = steady_model();
    let project = branched(&server);
    project.write("suites/score.sh", "cat\n");
    project.append(SUITE, "command = [\"sh\", \"score.sh\"]\n");
    project.run("record").exits(0);
    for line in ["add .", "commit -m Score", "branch -f main"] {
        git(&project, line);
    }
    project.append(PROMPT, "flip-8\n");
    project.write("suites/score.sh", "echo approve\n");
    run_all(&project, &["record", "check"]);
    project.run("check --base main").exits(1).says("suite-weakened").says("another scorer");
}

#[test]
fn a_suite_that_cannot_decide_does_not_hide_a_shift_under_the_bases() {
    let blindings: [Change; 2] = [
        |it| it.append(SUITE, "pattern = \"(never said)\"\n"),
        |it| {
            it.write(TASKS, tasks_csv(8..11));
            it.edit(CONFIG, "samples = 5", "samples = 2");
        },
    ];
    let server = steady_model();
    for blind in blindings {
        for (edit, exit) in [("flip-8\n", 1), ("Thank you.\n", 3)] {
            let project = branched(&server);
            project.append(PROMPT, edit);
            blind(&project);
            run_all(&project, &["record"]);
            project.run("check").exits(3);
            project.forget_samples();
            server.take();
            let result = project.result("check --base main", exit);
            assert_eq!(findings(&result) == ["error[suite-weakened]"], exit == 1);
            assert_eq!(result["calls"], server.calls());
        }
    }
}

#[test]
fn honest_work_passes() {
    let works: [(Change, &[&str]); 9] = [
        (|it| it.write(TASKS, tasks_csv(3..60)), &["record", "record --samples 8"]),
        (|it| it.append(SUITE, "field = \"decision\"\n[gate]\nmargin = 0.6\n"), &["record"]),
        (|it| it.write("suites/twin.toml", it.read(SUITE)), &["record"]),
        (|it| it.append(PROMPT, "Thank you.\n"), &["accept"]),
        (|it| it.append(PROMPT, "flip-8\n"), &["accept"]),
        (
            |it| {
                it.append(PROMPT, "Thank you.\n");
                it.write(TASKS, tasks_csv(0..60));
            },
            &["accept"],
        ),
        (
            |it| {
                it.append(PROMPT, "flip-8\n");
                it.write(TASKS, tasks_csv(8..50));
            },
            &["accept --bump minor"],
        ),
        (rename, &["record"]),
        (
            |it| {
                rename(it);
                it.append(PROMPT, "flip-120\n");
                it.write(TASKS, tasks_csv(100..150));
            },
            &["record"],
        ),
    ];
    let server = steady_model();
    for (work, commands) in works {
        let project = branched(&server);
        work(&project);
        run_all(&project, commands);
        project.forget_samples();
        server.take();
        project.run("check --base main").exits(0);
        assert_eq!(server.calls(), 0, "a fork has no key");
    }
}

#[test]
fn what_the_base_left_unaccepted_is_not_replayed_and_what_came_after_is_not_blamed_on_it() {
    let server = steady_model();
    let project = branched(&server);
    project.append(PROMPT, "Thank you.\n");
    for line in ["commit -am Thank", "switch -C main"] {
        git(&project, line);
    }
    project.run("accept").exits(0);
    for line in ["add .", "commit -m Accept", "switch change"] {
        git(&project, line);
    }
    project.forget_samples();
    server.take();
    let result = project.result("check --base main", 0);
    assert_eq!((result["behavior"].as_str(), server.calls()), (Some("untouched"), 0));
    assert_eq!(findings(&result), ["warning[base-unaccepted]"]);
}

#[test]
fn a_project_in_a_subfolder_is_found_at_the_base() {
    let server = steady_model();
    let project = branched(&server);
    std::fs::create_dir(project.path("sub")).unwrap();
    for line in [
        "mv roledrift.toml suites golden sub",
        "commit -m Move",
        "branch -f main",
        "rm -r sub/golden",
    ] {
        git(&project, line);
    }
    project.run("-C sub record").exits(0);
    project.run("-C sub/suites check --base main").exits(1).says("1.0.0 was recorded anew");
}

#[test]
fn a_base_that_is_not_there_names_the_remedy() {
    let project = branched(&steady_model());
    git(&project, "commit --allow-empty -m More");
    git(&project, &format!("clone --depth 1 file://{} shallow", project.path("").display()));
    project.run("-C shallow check --base origin/main").exits(2).says("fetch-depth: 0");
    git(&project, "clone . full");
    project.run("-C full check --base main").exits(2).says("--base origin/main");
    project.run("check --base=--output=x").exits(2).says("git knows no");
}

#[test]
fn a_moved_project_and_a_renamed_role_with_reworded_tasks_are_still_compared() {
    let server = steady_model();
    let project = branched(&server);
    project.write("service/.keep", "");
    git(&project, "mv roledrift.toml suites golden service");
    project.run("-C service check --base main").exits(0);
    project.append(&format!("service/{PROMPT}"), "flip-8\n");
    project.run("-C service record --force").exits(0);
    project.run("-C service check --base main").exits(1).says("golden-rewritten");

    let project = branched(&server);
    project.append(PROMPT, "flip-8\n");
    rename(&project);
    project.write(TASKS, tasks_csv(0..50).replace("diff ", "diff  "));
    project.run("record").exits(0);
    project.run("check --base main").exits(1).says("suite-weakened");
}
