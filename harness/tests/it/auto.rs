//! `samples = "auto"`, and going on from `undecided`.

use crate::project::{
    CONFIG, GOLDEN, PROMPT, Project, SUITE, TASKS, findings, steady_model, task_number, verdict,
};
use crate::server::{Answer, Server};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

fn auto(server: &Server, tasks: usize) -> Project {
    let project = Project::reviewer(server, tasks);
    project.edit(CONFIG, "samples = 20", "samples = \"auto\"");
    project
}

/// Each task says `reject` every third time that it is sent with one prompt. Once it is `gone`, the first prompt is refused.
fn wavering_model(gone: Arc<AtomicBool>) -> Server {
    let counts = Mutex::new(std::collections::HashMap::<(String, usize), u32>::new());
    Server::start(move |call| {
        if gone.load(SeqCst) && !call.system().contains("Thank") {
            return Answer::json(400, json!({"error": {"message": "no longer allowed"}}));
        }
        let mut counts = counts.lock().unwrap();
        let count = counts.entry((call.system().into(), task_number(call))).or_default();
        *count += 1;
        Answer::text(if count.is_multiple_of(3) { "reject" } else { "approve" })
    })
}

fn depths(project: &Project) -> Vec<u64> {
    let golden: Value = serde_json::from_str(&project.read(GOLDEN)).unwrap();
    let samples = |task: &Value| {
        task["outcomes"].as_object().unwrap().values().filter_map(Value::as_u64).sum()
    };
    golden["carriers"][0]["tasks"].as_array().unwrap().iter().map(samples).collect()
}

#[test]
fn a_golden_has_three_samples_a_task_and_a_steady_check_takes_one_round() {
    let server = steady_model();
    let project = auto(&server, 50);
    assert_eq!(project.result("record", 0)["calls"], 150);
    project.append(PROMPT, "Thank you.\n");
    let result = project.result("check", 0);
    assert_eq!((&result["behavior"], &result["calls"]), (&json!("same"), &json!(50)));
    project.append(PROMPT, "flip-8\n");
    assert_eq!(findings(&project.result("check", 1)), ["error[unbumped-shift]"]);
    let accepted = project.result("accept", 0);
    assert_eq!((&accepted["version"], &accepted["calls"]), (&json!("1.1.0"), &json!(150)));
}

#[test]
fn a_small_noisy_suite_is_deepened_on_both_sides_and_its_patch_stands_with_no_sample() {
    let server = wavering_model(Arc::default());
    let project = auto(&server, 10);
    project.run("record").exits(0);
    server.take();
    project.append(PROMPT, "Thank you.\n");
    assert_eq!(project.result("check", 0)["behavior"], "same");
    let calls = server.take();
    let old = calls.iter().filter(|it| !it.system().contains("Thank")).count();
    assert!(old > 200 && calls.len() == 2 * old + 30, "{old} of {}", calls.len());
    assert_eq!(project.result("check", 0)["calls"], 0);
    assert_eq!(project.result("accept", 0)["version"], "1.0.1");
    project.forget_samples();
    assert_eq!(project.result("check", 0)["behavior"], "untouched");
    assert_eq!(server.calls(), 0);
}

#[test]
fn where_the_old_definition_is_refused_the_golden_alone_decides_and_it_says_so() {
    let gone = Arc::new(AtomicBool::new(false));
    let server = wavering_model(gone.clone());
    let project = auto(&server, 10);
    project.run("record").exits(0);
    gone.store(true, SeqCst);
    project.append(PROMPT, "Thank you.\n");
    let result = project.result("check", 3);
    assert_eq!(findings(&result), ["warning[undecided]", "warning[golden-alone]"]);
    assert_eq!(result["spent"]["samples"], 200);
}

#[test]
fn record_says_when_a_deep_golden_pays_and_new_tasks_then_get_its_depth() {
    let server = steady_model();
    let project = auto(&server, 10);
    project
        .run("record")
        .exits(0)
        .says("roledrift record reviewer --samples 20 takes 170 more calls");
    assert_eq!(project.result("record --samples 20", 0)["calls"], 170);
    project.append(TASKS, "t010,diff 10,approve\n");
    project.run("record").exits(0);
    assert_eq!(depths(&project), [20; 11]);
}

#[test]
fn critical_tasks_free_text_and_programs_are_recorded_deeper() {
    let server = steady_model();
    let project = auto(&server, 2);
    project.write(TASKS, "id,input,critical\na,diff 0,true\nb,diff 1,\n");
    project.run("record").exits(0);
    assert_eq!(depths(&project), [20, 3]);

    let project = auto(&server, 2);
    project.write(TASKS, "id,input\na,diff 0\nb,diff 1\n");
    project.edit(SUITE, "[verdict]\nlabels = [\"approve\", \"reject\"]\n", "");
    project.run("record").exits(0);
    assert_eq!(depths(&project), [7, 7]);

    let project = auto(&server, 2);
    let program = "[carriers.local]\napi = \"command\"\ncommand = [\"echo\", \"approve\"]\n";
    project.write(CONFIG, format!("[gate]\nsamples = \"auto\"\n{program}"));
    assert_eq!(project.result("record --dry-run", 0)["expected"]["calls"], 40);
}

#[test]
fn drift_draws_the_depth_that_a_shallow_golden_lacks_and_never_records_a_drift_as_its_baseline() {
    let drifted = Arc::new(AtomicBool::new(true));
    let server = Server::start({
        let drifted = drifted.clone();
        move |call| {
            Answer::text(if drifted.load(SeqCst) && call.number >= 90 {
                "reject"
            } else {
                verdict(call)
            })
        }
    });
    let project = auto(&server, 30);
    project.run("record").exits(0);
    let night = project.result("drift", 1);
    assert_eq!(
        (findings(&night), &night["calls"]),
        (vec!["error[carrier-drifted]".into()], &json!(90))
    );
    drifted.store(false, SeqCst);
    assert_eq!(findings(&project.result("drift", 0)), ["notice[own-baseline]"]);
    assert_eq!(project.result("drift", 0)["calls"], 150);
    drifted.store(true, SeqCst);
    project.run("drift").exits(1);
}

#[test]
fn a_baseline_that_may_hold_a_drift_is_never_a_pass() {
    // After the golden, one reply in so many of each task is wrong. With no task to show it plainly, that is hard to prove.
    let nights = |tasks: usize, one_in: u32| {
        let counts = Mutex::new(vec![0u32; tasks]);
        let server = Server::start(move |call| {
            let count = &mut counts.lock().unwrap()[task_number(call)];
            *count += 1;
            let is_wrong = *count > 3 && (*count + task_number(call) as u32).is_multiple_of(one_in);
            Answer::text(if is_wrong { "reject" } else { "approve" })
        });
        let project = auto(&server, tasks);
        project.run("record").exits(0);
        let first = project.run("drift").says("the golden is too shallow to show that");
        [first.code, project.run("drift").code]
    };
    assert_eq!(nights(24, 9), [3, 3]);
    // Nothing points to a drift here, but so few tasks cannot rule one out.
    assert_eq!(nights(10, u32::MAX), [3, 0]);
}

#[test]
fn undecided_says_what_going_on_costs_and_one_flag_goes_on() {
    let server = wavering_model(Arc::default());
    let project = Project::reviewer(&server, 10);
    project.edit(CONFIG, "samples = 20", "samples = 6");
    project.append(CONFIG, "prices = { input = 1000, output = 1000 }\n");
    project.run("record").exits(0);
    project.append(PROMPT, "Thank you.\n");
    let going_on = project.result("check", 3)["going_on"].take();
    let line = format!("check reviewer --samples {}", going_on["samples"]);
    project
        .run("check")
        .exits(3)
        .says(&line)
        .says(&format!("{} more calls (about $", going_on["calls"]));
    let expected = project.result(&format!("{line} --dry-run"), 0)["expected"].take();
    assert_eq!(expected["calls"], going_on["calls"]);
    let result = project.result(&line, 0);
    assert!(
        result["calls"].as_u64() <= going_on["calls"].as_u64() && result["reused"] == 60,
        "{result}"
    );
    assert!(result["cost"].as_f64().unwrap() <= 1.1 * going_on["cost"].as_f64().unwrap());
    // What was paid for serves with no flag.
    assert_eq!(project.result("accept", 0)["calls"], 0);
    project.forget_samples();
    assert_eq!(project.result("check", 0)["calls"], 0);
}

#[test]
fn a_program_that_could_not_start_leaves_no_lost_attempts_in_the_golden() {
    let project = auto(&steady_model(), 2);
    let program = "api = \"command\"\ncommand = [\"cat\", \"reply\"]\nretries = 0\n";
    project.write(CONFIG, format!("[carriers.local]\n{program}"));
    project.run("record").exits(4);
    project.write("reply", "approve");
    assert_eq!(findings(&project.result("record", 0)), [""; 0]);
    assert!(!project.read(GOLDEN).contains("lost"));
}

#[test]
fn samples_is_a_number_or_auto() {
    let project = auto(&steady_model(), 2);
    project.edit(CONFIG, "\"auto\"", "\"many\"");
    project.run("status").exits(2).says("roledrift.toml:2").says("or \"auto\"");
}
