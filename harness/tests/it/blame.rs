//! Whether a shift is the edit's doing or the carrier's.

use crate::project::*;
use crate::server::{Answer, Server};
use serde_json::json;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

#[test]
fn an_edit_is_blamed_after_one_more_call_for_each_moved_task() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    project.append(PROMPT, "flip-8\n");
    let result = project.result("check", 1);
    assert_eq!((&result["golden_replay"]["found"], &result["calls"]), (&json!("held"), &json!(58)));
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
