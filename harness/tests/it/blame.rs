//! Whether a shift is the edit's doing or the carrier's.

use crate::project::*;
use crate::server::{Answer, Server};
use serde_json::json;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

#[test]
fn an_edit_is_blamed_after_two_pairs_of_each_moved_task() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    project.append(PROMPT, "flip-8\n");
    let result = project.result("check", 1);
    assert_eq!(
        (&result["golden_replay"]["found"], &result["calls"]),
        (&json!("held"), &json!(50 + 8 * 4))
    );
    let replies = &result["replies"][0];
    assert_eq!(
        [&replies["input"], &replies["before"]["text"], &replies["after"]["text"]],
        ["diff 0", "approve", "reject"]
    );
    assert_eq!(project.result("check", 1)["calls"], 0);
}

#[test]
fn a_carrier_that_moved_is_blamed_instead() {
    let drifted = Arc::new(AtomicBool::new(false));
    let server = Server::start({
        let drifted = drifted.clone();
        move |call| {
            Answer::text(if drifted.load(SeqCst) && task_number(call) < 16 {
                "reject"
            } else {
                verdict(call)
            })
        }
    });
    let project = Project::recorded(&server, 50);
    drifted.store(true, SeqCst);
    assert_eq!(findings(&project.result("check --replay", 1)), ["error[carrier-drifted]"]);
    project.append(PROMPT, "Thank you.\n");
    project.run("check").exits(1).says("error[carrier-drifted]").says("the edit may be innocent");
    // 50 calls find the shift, and two pairs of each moved task clear the edit.
    assert_eq!(project.result("check", 1)["reused"], 50 + 8 * 4);
    project.append(PROMPT, "flip-30\n");
    assert_eq!(findings(&project.result("check", 1))[0], "error[unbumped-shift]");
}

/// A project whose carrier rejects everything in the calls after the golden's that `is_bad` picks by their numbers.
fn with_bad_calls(is_bad: fn(usize) -> bool) -> (Project, Server) {
    let server = Server::start(move |call| {
        Answer::text(if call.number.checked_sub(1000).is_some_and(is_bad) {
            "reject"
        } else {
            verdict(call)
        })
    });
    let project = Project::recorded(&server, 50);
    project.append(PROMPT, "Thank you.\n");
    (project, server)
}

#[test]
fn a_bad_hour_is_not_blamed_on_the_edit() {
    let (project, _server) = with_bad_calls(|call| call % 5 == 0);
    assert_eq!(findings(&project.result("check", 1)), ["error[carrier-drifted]"]);
    assert_eq!(project.result("check", 1)["calls"], 0);
}

#[test]
fn a_bad_round_that_is_over_leaves_the_edit_the_same() {
    let (project, _server) = with_bad_calls(|call| call < 50);
    assert_eq!(project.result("check", 0)["behavior"], "same");
    assert_eq!(project.result("accept", 0)["version"], "1.0.1");
    project.forget_samples();
    assert_eq!(project.result("check", 0)["behavior"], "untouched");
}

#[test]
fn a_limit_that_leaves_no_room_for_pairs_blames_nothing() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    project.append(PROMPT, "flip-8\n");
    assert!(findings(&project.result("check --max-calls 55", 4)).is_empty());
    assert_eq!(project.result("check", 1)["calls"], 27);
}

#[test]
fn where_the_goldens_model_is_gone_the_edit_stays_blamed_and_it_says_so() {
    let server = Server::start(|call| match (call.number >= 1000, call.model()) {
        (true, "steady") => Answer::json(404, json!({"error": {"message": "model not found"}})),
        _ => Answer::text(verdict(call)),
    });
    let project = Project::recorded(&server, 50);
    project.edit(CONFIG, "steady", "flip-8");
    project.run("check").exits(1).says("error[unbumped-shift]").says("could not be replayed");
}

#[test]
fn the_moved_tasks_are_not_judged_by_the_whole_suites_numeric_margin() {
    // The replies of the eight tasks that the edit flips have grown by a fifth on their own.
    let server = Server::start(|call| {
        let words = if call.number >= 1000 && task_number(call) < 8 { 120 } else { 100 };
        Answer::text(format!("{}\nVerdict: {}", "hm ".repeat(words), verdict(call)))
    });
    let project = Project::recorded(&server, 50);
    project.append(PROMPT, "flip-8\n");
    let result = project.result("check", 1);
    assert_eq!(result["golden_replay"]["found"], "held");
}
