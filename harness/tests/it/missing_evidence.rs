//! Lost attempts, outages, drifts and uncounted tokens: none may pass for behavior, or enter a golden.

use crate::project::*;
use crate::server::{Answer, Call, Server};
use serde_json::{Value, json};
use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// A steady model, in which `fault` has the first word while the switch is on.
fn switched(
    fault: impl Fn(&Call) -> Option<Answer> + Send + Sync + 'static,
) -> (Server, Arc<AtomicBool>) {
    let switch = Arc::new(AtomicBool::new(false));
    let is_on = switch.clone();
    let server = Server::start(move |call| {
        let fault = is_on.load(SeqCst).then(|| fault(call)).flatten();
        fault.unwrap_or_else(|| Answer::text(verdict(call)))
    });
    (server, switch)
}

/// Eight samples a task decide all that is asked here.
fn shallow(server: &Server, tasks: usize) -> Project {
    let project = Project::reviewer(server, tasks);
    project.edit(CONFIG, "samples = 20", "samples = 8");
    project
}

fn recorded(server: &Server, tasks: usize) -> Project {
    let project = shallow(server, tasks);
    project.run("record").exits(0);
    server.take();
    project
}

fn flipped(call: &Call) -> Answer {
    Answer::text(if verdict(call) == "approve" { "reject" } else { "approve" })
}

fn completion(text: &str, finish_reason: Value, usage: Value) -> Answer {
    let choice = json!({"message": {"content": text}, "finish_reason": finish_reason});
    Answer::json(200, json!({"choices": [choice], "usage": usage}))
}

/// True at the first call for each of the first `tasks` tasks.
fn once_each(tasks: usize) -> impl Fn(&Call) -> bool {
    let seen = Mutex::new(HashSet::new());
    move |call| task_number(call) < tasks && seen.lock().unwrap().insert(task_number(call))
}

#[test]
fn replies_that_time_out_are_no_pass_until_a_longer_timeout_shows_them() {
    let (is_slow, may_wait) = (once_each(15), Arc::new(AtomicBool::new(false)));
    let waits = may_wait.clone();
    let (server, switch) = switched(move |call| match waits.load(SeqCst) {
        _ if !call.system().contains("brief") => None,
        true => (task_number(call) < 15).then(|| flipped(call)),
        false => is_slow(call).then(|| flipped(call).delay(Duration::from_secs(30))),
    });
    let project = recorded(&server, 50);
    project.append(CONFIG, "concurrency = 16\ntimeout = 2\n");
    project.append(PROMPT, "Be brief.\n");
    switch.store(true, SeqCst);
    project.run("check").exits(3).says("15 attempts timed out").says("65 calls").says("timeout");
    assert_eq!(server.take().len(), 65);

    let again = project.result("check", 3);
    assert_eq!(findings(&again), ["warning[undecided]", "warning[lost-attempts]"]);
    assert_eq!((&again["evidence"]["lost"]["after"]["attempts"], server.calls()), (&json!(15), 0));

    may_wait.store(true, SeqCst);
    project.edit(CONFIG, "timeout = 2", "timeout = 60");
    assert_eq!(moved(&project.result("check", 1)).len(), 15);
}

#[test]
fn every_way_to_lose_a_reply_counts_and_no_way_to_be_turned_away_does() {
    let error = |status, message| Answer::json(status, json!({"error": {"message": message}}));
    let cases = [
        (completion("appr", Value::Null, Value::Null), 3),
        (Answer::raw(200, "{").header("content-length", "9"), 3),
        (error(500, "error parsing tool call: raw='{'"), 3),
        (error(504, "upstream timed out"), 3),
        (error(503, "overloaded"), 0),
        (error(402, "too many in flight").header("retry-after-ms", "1"), 0),
    ];
    let faults = cases.clone().map(|(answer, _)| (answer, once_each(15)));
    // The prompt ends in the number of its case.
    let (server, switch) = switched(move |call| {
        let (answer, is_first) = &faults[call.system().lines().last()?.parse::<usize>().ok()?];
        is_first(call).then(|| answer.clone())
    });
    let project = recorded(&server, 50);
    switch.store(true, SeqCst);
    for (case, (_, code)) in cases.into_iter().enumerate() {
        project.append(PROMPT, &format!("{case}\n"));
        project.run("check").exits(code).says("65 calls");
    }
}

#[test]
fn a_run_that_stops_on_a_lost_attempt_does_not_hide_it_from_the_next() {
    let (server, switch) = switched(|call| (task_number(call) == 7).then(|| Answer::raw(504, "")));
    let project = recorded(&server, 50);
    project.append(CONFIG, "retries = 0\n");
    project.append(PROMPT, "Be brief.\n");
    switch.store(true, SeqCst);
    project.run("check").exits(4);
    switch.store(false, SeqCst);
    assert_eq!(project.result("check", 0)["evidence"]["lost"]["after"]["attempts"], 1);
}

#[test]
fn what_the_golden_lost_counts_too() {
    let (server, switch) = switched(|call| {
        let is_lost = fastrand::Rng::with_seed(call.number as u64).u8(..6) == 0;
        is_lost.then(|| Answer::raw(504, "").header("retry-after-ms", "0"))
    });
    let project = shallow(&server, 50);
    project.append(CONFIG, "retries = 20\n");
    switch.store(true, SeqCst);
    assert_eq!(findings(&project.result("record", 0)), ["warning[lost-attempts]"]);
    switch.store(false, SeqCst);
    project.forget_samples();
    project.append(PROMPT, "Be brief.\n");
    project.run("check").exits(3).says("for the golden");
}

#[test]
fn an_outage_becomes_no_golden_and_is_not_reused() {
    let (server, switch) = switched(|_| Some(Answer::text("")));
    let project = recorded(&server, 50);
    project.append(PROMPT, "Be brief.\n");
    switch.store(true, SeqCst);
    project.run("check").exits(1).says("empty-replies");
    project.run("accept").exits(1).says("empty-replies");
    project.run("accept --bump minor").exits(4).says("were empty");
    assert_eq!(project.files("golden").len(), 1);

    switch.store(false, SeqCst);
    assert_eq!(project.result("accept", 0)["version"], "1.0.1");
    let mix = project.result("accept --bump minor", 0)["recorded"]["mix"].take();
    assert_eq!(mix.as_array().unwrap().len(), 2, "{mix}");

    switch.store(true, SeqCst);
    project.write(TASKS, tasks_csv(0..55));
    project.run("record").exits(4).says("were empty");
    switch.store(false, SeqCst);
    assert_eq!(project.result("record", 0)["calls"], 40);
}

#[test]
fn a_version_with_no_verdicts_is_recorded_only_by_force() {
    let (server, switch) = switched(|_| Some(Answer::text("Hm.")));
    let project = recorded(&server, 20);
    switch.store(true, SeqCst);
    project.run("accept --bump minor").exits(4).says("no verdict").says("--force");
    assert!(project.read(SUITE).contains("1.0.0"));
    assert_eq!(project.result("accept --bump minor --force", 0)["version"], "1.1.0");
}

#[test]
fn upkeep_does_not_record_a_drift() {
    let (server, switch) = switched(|call| (task_number(call) < 25).then(|| flipped(call)));
    let project = recorded(&server, 50);
    let golden = project.read(GOLDEN);
    project.forget_samples();
    switch.store(true, SeqCst);
    // With no history of drift, the golden's own counts show it.
    project.append(SUITE, "field = \"decision\"\n");
    project.run("record").exits(1).says("has drifted");
    assert_eq!(project.read(GOLDEN), golden);
    project.edit(SUITE, "field = \"decision\"\n", "");

    project.run("drift").exits(1);
    project.run("status").exits(0).says("the carrier of reviewer has drifted since");
    project.write(TASKS, tasks_csv(0..51));
    project.run("record").exits(1).says("has drifted since");
    project.write(TASKS, tasks_csv(0..50).replace("\nt0", "\nnew0"));
    assert_eq!(project.result("record", 0)["calls"], 0);
    project.run("drift").exits(1);

    switch.store(false, SeqCst);
    std::fs::remove_dir_all(project.path("reports/drift")).unwrap();
    project.append(SUITE, "field = \"decision\"\n");
    project.run("record").exits(0);
}

#[test]
fn depth_that_a_drifted_carrier_gives_is_not_added() {
    let (server, switch) = switched(|call| (task_number(call) < 25).then(|| flipped(call)));
    let project = recorded(&server, 50);
    let golden = project.read(GOLDEN);
    switch.store(true, SeqCst);
    project.run("record --samples 12").exits(1).says("has drifted");
    assert_eq!(project.read(GOLDEN), golden);
    switch.store(false, SeqCst);
    project.run("record --samples 12").exits(0).says("600 samples");
}

#[test]
fn lengths_are_compared_in_characters_where_tokens_are_unknown() {
    let zero = json!({"prompt_tokens": 0, "completion_tokens": 0});
    for (usage, in_golden_too, times, code) in [(zero, true, 15, 1), (Value::Null, false, 1, 0)] {
        let server = Server::start(move |call| {
            let is_edited = call.system().contains("more");
            let text = "word ".repeat(if is_edited { 4 * times } else { 4 });
            match is_edited || in_golden_too {
                true => completion(&text, json!("stop"), usage.clone()),
                false => Answer::text(text),
            }
        });
        let project = shallow(&server, 50);
        project.edit(SUITE, "[verdict]\nlabels = [\"approve\", \"reject\"]\n", "");
        project.write(
            TASKS,
            format!("input\n{}", (0..50).map(|n| format!("diff {n}\n")).collect::<String>()),
        );
        project.run("record").exits(0);
        project.append(PROMPT, "Say more.\n");
        let result = project.result("check", code);
        assert!(result["calls"].as_u64().unwrap() <= 150, "{}", result["calls"]);
    }
}

#[test]
fn a_policy_block_is_a_refusal_whose_tasks_are_named() {
    let (server, switch) = switched(|call| {
        let error = json!({"code": "invalid_prompt", "message": "Invalid prompt: flagged under our usage policy."});
        (task_number(call) == 3).then(|| Answer::json(400, json!({"error": error})))
    });
    switch.store(true, SeqCst);
    Project::reviewer(&server, 4).run("record").exits(0).says("refused tasks t003");
}

#[cfg(unix)]
fn on_program(prints: &str) -> Project {
    let project = Project::reviewer(&steady_model(), 4);
    project.write(CONFIG, "[gate]\nsamples = 3\n[carriers.local]\napi = \"command\"\ncommand = [\"cat\", \"reply\"]\n");
    project.write("reply", prints);
    project
}

#[cfg(unix)]
#[test]
fn a_programs_tokens_are_read_under_the_providers_names_and_are_never_taken_for_zero() {
    for (usage, says, samples) in [
        (json!({"prompt_tokens": 800, "completion_tokens": 100}), "stopped at --max-cost", 5),
        (json!({"input_tokens": 800, "output_tokens": 100}), "stopped at --max-cost", 5),
        (json!({"in": 800, "out": 100}), "reports no tokens", 1),
        (json!({"input": 800}), "reports no tokens", 1),
    ] {
        let project = on_program(&json!({"text": "approve", "usage": usage}).to_string());
        project.append(CONFIG, "prices = { input = 10, output = 10 }\n");
        let result = project.result("record --max-cost 0.05", 4);
        assert!(result["error"]["message"].as_str().unwrap().contains(says), "{result}");
        assert_eq!(result["calls"], samples);
    }
}

#[cfg(unix)]
#[test]
fn a_secret_that_is_part_of_a_label_spoils_no_verdict() {
    let mut project = on_program("Verdict: password_reset\nI used hunter2hunter2.");
    project.edit(SUITE, "\"reject\"", "\"reject\", \"password_reset\"");
    project.env.push(("POSTGRES_PASSWORD".into(), "password".into()));
    project.env.push(("OTHER_PASSWORD".into(), "hunter2hunter2".into()));
    assert_eq!(project.result("record", 0)["recorded"]["mix"][0]["name"], "password_reset");
    let kept = project.files(".roledrift/samples");
    assert!(
        !kept.is_empty()
            && kept.iter().all(|it| !String::from_utf8_lossy(&it.1).contains("hunter2"))
    );
}

#[test]
fn a_key_in_extra_or_command_is_refused_and_not_repeated() {
    let server = steady_model();
    let program =
        |arguments| format!("[carriers.local]\napi = \"command\"\ncommand = {arguments}\n");
    let hosted = |line| format!("{}{line}\n", carrier("local", "steady", &server));
    for config in [
        hosted("extra.api_key = \"abcd1234efgh\""),
        hosted("extra.auth = { accessToken = \"abcd1234efgh\" }"),
        program(r#"["agent", "--api-key", "abcd1234efgh"]"#),
        program(r#"["agent", "--token=abcd1234efgh"]"#),
        program(r#"["sh", "-c", "OPENAI_API_KEY='abcd1234efgh' agent"]"#),
    ] {
        let project = Project::reviewer(&server, 2);
        project.write(CONFIG, &config);
        let ran = project.run("record").exits(2).says("holds a credential");
        assert!(!format!("{ran:?}").contains("abcd1234"), "{ran:?}");
    }
    let project = Project::reviewer(&server, 2);
    project.append(
        CONFIG,
        "extra = { prompt_cache_key = \"reviewer-1\", eos_token = \"<|endoftext|>\" }\n",
    );
    project.run("record").exits(0);
}
