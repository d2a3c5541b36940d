//! A network that fails, runs that are stopped, and budgets.

use crate::project::*;
use crate::server::{Answer, Server};
use serde_json::json;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

fn failure(status: u16) -> Answer {
    Answer::json(status, json!({"error": {"message": "not now"}})).header("retry-after-ms", "1")
}

/// Answers as the steady model does, but under a prompt that says `faulty`, `fault` has the first word.
fn faulty(
    fault: impl Fn(&crate::server::Call) -> Option<Answer> + Send + Sync + 'static,
) -> (Server, Project) {
    let server = Server::start(move |call| {
        let fault = call.system().contains("faulty").then(|| fault(call));
        fault.flatten().unwrap_or_else(|| Answer::text(verdict(call)))
    });
    let project = Project::recorded(&server, 50);
    project.append(PROMPT, "faulty\n");
    (server, project)
}

#[test]
fn a_tenth_of_calls_failing_changes_no_decision() {
    let (_server, project) = faulty(|call| {
        let faults = [
            failure(500),
            failure(429),
            Answer::hang_up(),
            Answer::json(200, json!({"choices": []})),
            Answer::json(200, json!({"error": {"code": 502, "message": "upstream"}})),
        ];
        faults.into_iter().nth(fastrand::Rng::with_seed(call.number as u64).usize(..50))
    });
    let harmless = project.result("check", 0);
    assert_eq!((&harmless["behavior"], &harmless["calls"]), (&json!("same"), &json!(50)));
    assert_eq!(harmless["evidence"]["size"], 0.0);
    project.append(PROMPT, "flip-8\n");
    assert_eq!(moved(&project.result("check", 1)).len(), 8);
}

#[test]
fn one_task_that_always_fails_is_no_pass() {
    let (_server, project) = faulty(|call| (task_number(call) == 17).then(|| failure(500)));
    project.run("check").exits(4).says("task `t017`");
    project.run("accept").exits(4);
    assert!(project.read(SUITE).contains("1.0.0"));
}

#[test]
fn a_carrier_that_fails_every_call_is_given_up_early() {
    let quota = json!({"error": {"type": "insufficient_quota", "message": "spent"}});
    for (answer, most_calls) in [
        (failure(503), 50),
        (failure(400), 4),
        (failure(401), 4),
        (failure(404), 4),
        (Answer::json(429, quota), 4),
        (Answer::json(429, json!({})).header("retry-after", "80000"), 4),
    ] {
        let (server, project) = faulty(move |_| Some(answer.clone()));
        project.append(CONFIG, "concurrency = 4\n");
        let golden = project.read(GOLDEN);
        assert_eq!(project.result("check", 4)["behavior"], "undecided");
        assert!(server.calls() <= most_calls, "{} calls", server.calls());
        assert_eq!(project.read(GOLDEN), golden);
    }
}

#[test]
fn a_rate_limit_is_waited_out_for_one_sample() {
    let server = Server::start(|call| match call.number {
        0 => Answer::json(429, json!({})).header("retry-after", "1"),
        _ => Answer::text("approve"),
    });
    let result = Project::reviewer(&server, 1).result("record --samples 1", 0);
    assert_eq!((&result["recorded"]["samples"], server.calls()), (&json!(1), 2));
    assert!(result["seconds"].as_f64().unwrap() >= 1.0, "it did not wait as told");
}

#[test]
fn fewer_calls_are_sent_at_once_under_rate_limits() {
    let busy = AtomicUsize::new(0);
    let server = Server::start(move |call| {
        let has_room = busy.fetch_add(1, SeqCst) < 2;
        std::thread::sleep(Duration::from_millis(if has_room { 5 } else { 0 }));
        busy.fetch_sub(1, SeqCst);
        if has_room { Answer::text(verdict(call)) } else { failure(429) }
    });
    let project = Project::reviewer(&server, 50);
    project.append(CONFIG, "concurrency = 32\n");
    project.run("record --samples 4").exits(0);
    assert!(server.calls() < 2 * 200, "{} calls for 200 samples", server.calls());
}

#[cfg(unix)]
#[test]
fn a_stopped_run_pays_again_only_for_calls_that_were_in_flight() {
    use rustix::process::{Pid, Signal, kill_process};
    for (signal, code) in [(Signal::KILL, None), (Signal::INT, Some(4)), (Signal::TERM, Some(4))] {
        let stalls = Arc::new(AtomicBool::new(true));
        let server = Server::start({
            let stalls = stalls.clone();
            move |call| {
                wait_until(|| call.number < 500 || !stalls.load(SeqCst));
                Answer::text(verdict(call))
            }
        });
        let project = Project::reviewer(&server, 50);
        project.append(CONFIG, "concurrency = 8\n");
        let mut first = project.command(["record"]).stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| server.calls() > 500);
        kill_process(Pid::from_child(&first), signal).unwrap();
        assert_eq!(first.wait().unwrap().code(), code);
        stalls.store(false, SeqCst);
        assert!(project.files("golden").is_empty());

        assert_eq!(project.result("record", 0)["recorded"]["samples"], 1000);
        assert!(server.calls() <= 1000 + 8, "{} calls", server.calls());
    }
}

#[test]
fn two_runs_at_once_pay_once_and_leave_a_sound_golden() {
    let server = steady_model();
    let project = Project::reviewer(&server, 20);
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| project.run("record").exits(0));
        }
    });
    assert_eq!(server.calls(), 400);
    assert_eq!(project.result("check", 0)["behavior"], "untouched");
}

#[test]
fn max_calls_keeps_what_was_paid_for_but_not_for_another_temperature() {
    let server = steady_model();
    let project = Project::reviewer(&server, 2);
    project.append(CONFIG, "temperature = 0.2\n");
    project.run("record --max-calls 15").exits(4).says("--max-calls");
    assert_eq!(server.take().len(), 15);
    project.edit(CONFIG, "0.2", "0.9");
    assert_eq!(project.result("record --dry-run", 0)["expected"]["calls"], 40);
    project.edit(CONFIG, "0.9", "0.2");
    assert_eq!(project.result("record", 0)["calls"], 25);
}

#[test]
fn max_cost_is_not_overspent_and_needs_prices() {
    let server = steady_model();
    let project = Project::reviewer(&server, 10);
    project.run("record --max-cost 1").exits(2).says("needs the prices");
    // A reply is two tokens, so a call costs a dollar.
    project.append(CONFIG, "prices = { input = 0, output = 500000 }\n");
    assert_eq!(project.result("record --max-cost 30.50", 4)["cost"], 30.0);
    assert_eq!(project.result("record", 0)["cost"], 170.0);
}

#[test]
fn a_dry_run_says_what_a_real_one_then_takes() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    project.append(CONFIG, "prices = { input = 0, output = 500000 }\n");
    project.append(PROMPT, "flip-8\n");
    let committed = (project.files("golden"), project.files("suites"));
    let bill =
        |command: &str| project.result(&format!("{command} --dry-run"), 0)["expected"].take();
    assert_eq!(
        bill("check"),
        json!({"calls": 50, "most_calls": 6200, "cost": 50.0, "most_cost": 6200.0})
    );
    assert_eq!(
        bill("accept"),
        json!({"calls": 50, "most_calls": 7200, "cost": 50.0, "most_cost": 7200.0})
    );
    assert_eq!(
        (&bill("record")["calls"], &bill("record --force")["calls"]),
        (&json!(0), &json!(1000))
    );
    assert_eq!(
        (server.calls(), (project.files("golden"), project.files("suites"))),
        (0, committed)
    );
    project.run("check").exits(1);
    assert_eq!(bill("accept")["calls"], 1000);
}

#[test]
fn a_seed_and_a_prompt_that_the_carrier_cut_are_warned_of() {
    let server = Server::start(|_| {
        let choice = json!({"message": {"content": "approve"}, "finish_reason": "stop"});
        Answer::json(
            200,
            json!({"choices": [choice], "usage": {"prompt_tokens": 2000, "completion_tokens": 1}}),
        )
    });
    let project = Project::reviewer(&server, 1);
    project.write(PROMPT, "Review it. ".repeat(800));
    assert_eq!(project.run("record").exits(0).stderr, "");
    project.write(PROMPT, "Review it. ".repeat(5500));
    project.append(CONFIG, "seed = 7\n");
    project.run("record --force").exits(0).says("cut the prompt").says("independent samples");
}
