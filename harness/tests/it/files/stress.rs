//! Kills, full disks, few open files, and runs that overlap.

use crate::project::*;
use crate::server::{Answer, Server};
use serde_json::Value;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

const RUN: &str = "run reviewer --tasks suites/reviewer/tasks.csv --output log.jsonl";

/// A steady model, on which the calls that `stalls` picks hang while the flag is set.
fn stalling(stalls: fn(&crate::server::Call) -> bool) -> (Server, Arc<AtomicBool>) {
    let is_on = Arc::new(AtomicBool::new(false));
    let flag = is_on.clone();
    let server = Server::start(move |call| {
        let seconds = if flag.load(SeqCst) && stalls(call) { 100 } else { 0 };
        Answer::text(verdict(call)).delay(Duration::from_secs(seconds))
    });
    (server, is_on)
}

fn logged_tasks(project: &Project) -> Vec<String> {
    let task = |line: &str| serde_json::from_str::<Value>(line).unwrap()["task"].to_string();
    let mut tasks: Vec<String> = project.read("log.jsonl").lines().map(task).collect();
    tasks.sort();
    tasks
}

#[test]
fn a_killed_run_loses_only_the_call_in_flight() {
    let (server, is_slow) = stalling(|call| task_number(call) == 0);
    let project = Project::recorded(&server, 2);
    project.append(CONFIG, "concurrency = 4\n");
    is_slow.store(true, SeqCst);
    // The first call to a carrier goes alone, so the slow task is the second.
    project.write(
        TASKS,
        tasks_csv(0..40)
            .replace("t000,diff 0", "t000,diff 2")
            .replace("t001,diff 1,", "t001,diff 0,"),
    );
    let mut child = project.command(RUN.split(' ')).stderr(Stdio::null()).spawn().unwrap();
    let lines = |folder| {
        project.files(folder).into_iter().flat_map(|it| it.1).filter(|it| *it == b'\n').count()
    };
    let logged =
        || std::fs::read_to_string(project.path("log.jsonl")).unwrap_or_default().lines().count();
    wait_until(|| lines(".roledrift/waiting") == 38 && logged() == 1);
    child.kill().unwrap();
    child.wait().unwrap();

    is_slow.store(false, SeqCst);
    server.take();
    project.run(&format!("{RUN} --resume log.jsonl")).exits(0);
    assert_eq!(server.calls(), 1);
    let mut tasks = logged_tasks(&project);
    assert_eq!(tasks.len(), 40);
    tasks.dedup();
    assert_eq!(tasks.len(), 40);
    assert!(project.files(".roledrift/waiting").is_empty());
}

#[test]
fn what_a_full_disk_cut_short_is_mended_by_the_next_run() {
    let server = steady_model();
    let project = Project::recorded(&server, 3);
    project.write(TASKS, tasks_csv(0..3).replace("t002", "tâche"));
    project.run(RUN).exits(0);
    let (whole, tasks) = (project.read("log.jsonl"), logged_tasks(&project));
    let last = whole.trim_end().rfind('\n').unwrap() + 1;
    for end in [last + 1, last + 12, whole.find('â').unwrap() + 1, whole.len() - 2] {
        project.write("log.jsonl", &whole.as_bytes()[..end]);
        project.write(".roledrift/.gitignore", "");
        server.take();
        project.run(&format!("{RUN} --resume log.jsonl")).exits(0);
        assert_eq!((server.calls(), &logged_tasks(&project)), (1, &tasks));
        assert_eq!(project.read(".roledrift/.gitignore"), "*\n");
    }
    // Another program may have added to the file since.
    project.write("log.jsonl", format!("{}\n{whole}", &whole[..30]));
    project.run(&format!("{RUN} --resume log.jsonl")).exits(0);
    project.write("log.jsonl", format!("{{\"id\":\"a\" oops\n{whole}"));
    project.run(&format!("{RUN} --resume log.jsonl")).exits(2).says("this is no artifact");
}

#[test]
fn more_roles_than_open_files_can_be_recorded_and_accepted() {
    let server = steady_model();
    let project = Project::reviewer(&server, 2);
    project.edit(CONFIG, "samples = 20", "samples = 2");
    for at in 0..80 {
        project.write(&format!("suites/r{at}.toml"), project.read(SUITE));
    }
    let limited = |line: &str| {
        let script = format!("ulimit -n 64 && exec \"$0\" {line}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_roledrift")]).env_clear();
        Ran::of(shell.current_dir(project.path("")))
    };
    limited("record").exits(0);
    project.append(PROMPT, "flip-2\n");
    limited("accept --bump minor").exits(0);
    limited("check").exits(0);
    assert_eq!(project.files("golden").len(), 2 * 81);
}

#[test]
fn a_drift_that_is_stopped_keeps_the_nights_that_it_finished() {
    let (server, is_slow) = stalling(|call| call.system().contains("Slowly"));
    let project = Project::reviewer(&server, 50);
    project.edit(CONFIG, "samples = 20", "samples = 3");
    project.write("suites/slow.toml", project.read(SUITE).replace("reviewer/prompt.md", "slow.md"));
    project.write("suites/slow.md", "Slowly.\n");
    project.run("record").exits(0);
    is_slow.store(true, SeqCst);
    let mut child = project.command(["drift"]).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| project.path("reports/drift/reviewer.jsonl").exists());
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(project.files("reports").len(), 1);

    is_slow.store(false, SeqCst);
    assert_eq!(project.result("drift", 0)["drift"]["nights"].as_array().unwrap().len(), 2);
}

#[test]
fn a_check_reads_the_goldens_that_the_run_before_it_wrote() {
    let server = steady_model();
    let [project, accepted] = [(); 2].map(|()| Project::recorded(&server, 50));
    [&project, &accepted].into_iter().for_each(|it| it.append(PROMPT, "flip-20\n"));
    accepted.run("accept").exits(0);
    server.take();

    let lock = std::fs::File::open(project.path(".roledrift/locks/reviewer.lock")).unwrap();
    lock.lock().unwrap();
    let mut check = project.command(["check"]);
    let mut child = check.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(said.next().unwrap().unwrap().contains("waiting for another run"));
    for file in [SUITE, "golden/reviewer/1.1.0.json"] {
        project.write(file, accepted.read(file));
    }
    drop(lock);
    assert!(child.wait().unwrap().success());
    assert_eq!(server.calls(), 0);
}

#[test]
fn the_library_refuses_a_version_that_was_retired_after_its_first_use() {
    let server = steady_model();
    let scratch = Project::recorded(&server, 2);
    let project = roledrift::Project::open(scratch.path("")).unwrap();
    project.version("reviewer", "1.0.0").unwrap();
    let ending = "[roles.reviewer.\"1.0.0\"]\ndeprecated = 2020-01-01\nretired = 2020-02-01\n";
    scratch.write("lifecycle.toml", ending);
    assert!(project.version("reviewer", "1.0.0").unwrap_err().to_string().contains("retired"));
}
