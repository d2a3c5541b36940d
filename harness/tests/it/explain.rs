//! `explain`: which part of a change moved behavior.

use crate::pipelines::{FAN_OUT, SHIP, ship, team};
use crate::project::*;
use crate::server::{Answer, Call, Server};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

/// Eight rules with a line between each two. `edited` rewords them all, and adds `words` to some.
fn rules(edited: bool, words: &[(usize, &str)]) -> String {
    let rule = |at: usize| {
        let word = words.iter().find(|it| it.0 == at).map_or("", |it| it.1);
        format!("Section {at}.\n{} rule {at}. {word}\n", if edited { "New" } else { "Old" })
    };
    (0..8).map(rule).collect()
}

fn recorded(server: &Server) -> Project {
    let project = Project::reviewer(server, 50);
    project.write(PROMPT, rules(false, &[]));
    project.run("record").exits(0);
    server.take();
    project
}

/// A model that reverses the tasks for which `flips` is true.
fn flipping(flips: impl Fn(&Call, usize) -> bool + Send + Sync + 'static) -> Server {
    Server::start(move |call| {
        let task = task_number(call);
        Answer::text(["approve", "reject"][(task + usize::from(flips(call, task))) % 2])
    })
}

fn of_cause(result: &Value, field: &str) -> Value {
    result["cause"].as_array().unwrap().iter().map(|it| it[field].clone()).collect()
}

#[test]
fn one_guilty_hunk_of_eight_is_named_in_nineteen_of_twenty_trials_for_less_than_a_golden() {
    let trial = Arc::new(AtomicU64::new(0));
    let (seed, asked) = (Arc::clone(&trial), Mutex::new(HashMap::<String, u64>::new()));
    // A fifth of the tasks waver, and eight others mostly flip. A draw hangs on its request and how
    // often that was made, so the order in which calls arrive has no say.
    let server = flipping(move |call, task| {
        let request = format!("{}{task}/{}", call.system(), seed.load(Ordering::SeqCst));
        let times =
            *asked.lock().unwrap().entry(request.clone()).and_modify(|it| *it += 1).or_default();
        let seed =
            request.bytes().fold(times, |sum, byte| sum.wrapping_mul(1_000_003) ^ u64::from(byte));
        let chance = match task {
            0..8 if call.system().contains("strict") => 0.85,
            40.. => 0.1 + 0.08 * (task - 40) as f64,
            _ => 0.0,
        };
        fastrand::Rng::with_seed(seed).f64() < chance
    });
    let project = recorded(&server);
    let (mut named, mut calls) = (0, Vec::new());
    for at in 0..20 {
        trial.store(at as u64 + 1, Ordering::SeqCst);
        project.forget_samples();
        project.write(PROMPT, rules(true, &[(at % 8, "Be strict.")]));
        let result = &project.run("explain reviewer --format json").json()["results"][0];
        named += usize::from(
            of_cause(result, "after") == json!([format!("New rule {}. Be strict.", at % 8)]),
        );
        calls.push(server.take().len());
        assert_eq!(result["calls"], calls[at]);
    }
    println!("named in {named} of 20, for {calls:?} calls");
    assert!(named >= 19 && calls.iter().all(|it| *it <= 50 * 20), "{named} for {calls:?}");
}

#[test]
fn it_shows_the_hunk_and_replies_and_a_rerun_is_free() {
    let server = steady_model();
    let project = recorded(&server);
    project.write(PROMPT, rules(true, &[(5, "flip-8")]));
    project.run("check").exits(1).says("roledrift explain reviewer");
    server.take();
    assert_eq!(project.result("explain reviewer --dry-run", 0)["expected"]["most_calls"], 950);
    project.run("explain reviewer --max-calls 40").exits(4);
    let result = project.result("explain reviewer", 0);
    let hunk = json!({"part": "prompt", "before": "Old rule 5. ", "after": "New rule 5. flip-8", "file": PROMPT, "line": 12});
    assert_eq!((&result["behavior"], &result["cause"]), (&json!("shifted"), &json!([hunk])));
    assert!(server.take().iter().all(|call| task_number(call) < 8));
    let text = project.run("explain reviewer").exits(0);
    assert_eq!(server.calls(), 0);
    insta::assert_snapshot!("cause", text.stdout);

    project.run("accept").exits(0);
    project.run("explain reviewer").exits(0).says("--since");
    assert_eq!(project.result("explain reviewer --since 1.0.0", 0)["cause"], result["cause"]);
}

#[test]
fn a_cause_may_take_two_parts() {
    let server = flipping(|call, task| {
        let has = |word| call.system().contains(word);
        task < 6 && (has("fuel") && has("spark") || has("early")) || task >= 44 && has("late")
    });
    let project = recorded(&server);
    for (words, lines) in
        [([(1, "fuel"), (6, "spark")], [4, 14]), ([(2, "early"), (3, "late")], [6, 8])]
    {
        project.write(PROMPT, rules(true, &words));
        assert_eq!(of_cause(&project.result("explain reviewer", 0), "line"), json!(lines));
        project.run("explain reviewer").says("2 of the change's 8 parts together");
    }
}

#[test]
fn the_examples_the_model_and_each_parameter_are_parts() {
    let guilty = Arc::new(Mutex::new(""));
    let server = flipping({
        let guilty = Arc::clone(&guilty);
        move |call, task| task < 8 && call.body.to_string().contains(*guilty.lock().unwrap())
    });
    *guilty.lock().unwrap() = "nothing";
    let project = recorded(&server);
    project.write(PROMPT, rules(true, &[]));
    project.edit(
        SUITE,
        "[verdict]",
        "examples = [{ user = \"typo\", assistant = \"approve\" }]\n[verdict]",
    );
    project.edit(
        CONFIG,
        "\"steady\"",
        "\"successor\"\ntemperature = 0.25\ntop_p = 0.5\nextra = { effort = \"low\" }",
    );
    for (word, part, before, after) in [
        ("typo", "examples", json!([]), json!([{"user": "typo", "assistant": "approve"}])),
        ("successor", "model", json!("steady"), json!("successor")),
        ("temperature", "temperature", Value::Null, json!(0.25)),
        ("effort", "extra.effort", Value::Null, json!("low")),
    ] {
        *guilty.lock().unwrap() = word;
        project.forget_samples();
        let result = project.result("explain reviewer", 0);
        assert_eq!(result["cause"], json!([{"part": part, "before": before, "after": after}]));
        assert_eq!(result["explanation"]["parts"], 13);
    }
}

#[test]
fn parts_that_cannot_be_replayed_apart_are_named_together() {
    let server = Server::start(|call| match (call.model(), call.body.get("temperature")) {
        ("flip-8", Some(_)) => Answer::json(400, json!({"error": {"message": "no temperature"}})),
        _ => Answer::text(verdict(call)),
    });
    let project = Project::reviewer(&server, 50);
    project.append(CONFIG, "temperature = 0.5\n");
    project.edit(SUITE, "[verdict]", "template = true\n[verdict]");
    project.write(PROMPT, rules(false, &[]));
    project.run("record").exits(0);
    project.write(PROMPT, rules(true, &[(1, "{% if true %} flip-8"), (6, "{% endif %}")]));
    assert_eq!(of_cause(&project.result("explain reviewer", 0), "line"), json!([4, 14]));

    project.write(PROMPT, rules(true, &[]));
    project.edit(CONFIG, "temperature = 0.5\n", "");
    project.edit(CONFIG, "steady", "flip-8");
    assert_eq!(
        of_cause(&project.result("explain reviewer", 0), "part"),
        json!(["model", "temperature"])
    );
}

#[test]
fn a_shift_in_form_or_length_is_explained_too() {
    let server = Server::start(|call| {
        let reason =
            "It reads well. ".repeat(if call.system().contains("wordy") { 60 } else { 20 });
        let reply = json!({"verdict": verdict(call), "reason": reason});
        let is_fenced = call.system().contains("fence");
        Answer::text(if is_fenced { format!("```json\n{reply}\n```") } else { reply.to_string() })
    });
    let project = recorded(&server);
    for (word, measure) in [("fence", "form"), ("wordy", "output_tokens")] {
        project.write(PROMPT, rules(true, &[(3, word)]));
        let result = project.result("explain reviewer", 0);
        assert_eq!(of_cause(&result, "line"), json!([8]));
        assert_eq!(result["explanation"]["measure"], measure);
    }
}

#[test]
fn a_pipelines_members_are_swapped_one_at_a_time() {
    let server = Server::start(team);
    let project = ship(&server, 40, FAN_OUT);
    project.run("record").exits(0);
    project.append("suites/auditor.md", "Take care.\n");
    project.append(PROMPT, "flip-16\n");
    project.run("accept reviewer").exits(0);
    let result = project.result("explain ship", 0);
    assert_eq!(
        (of_cause(&result, "step"), &result["explanation"]["parts"]),
        (json!(["reviewer"]), &json!(2))
    );
    let text = project.run("explain ship").says("step reviewer: reviewer 1.0.0 → reviewer 1.1.0");
    text.says("roledrift explain reviewer --since 1.0.0");

    project.edit(PROMPT, "flip-16", "Thanks.");
    project.edit(
        SHIP,
        "worst_of = [\"approve\", \"reject\"]",
        "worst_of = [\"reject\", \"approve\"]",
    );
    let result = project.result("explain ship", 0);
    assert_eq!(
        (of_cause(&result, "part"), &result["explanation"]["parts"]),
        (json!(["wiring"]), &json!(3))
    );
    project.run("explain ship").says(r#"+ merge: {"worst_of":["reject","approve"]}"#);
}

#[test]
fn no_part_is_blamed_without_proof() {
    let has_drifted = Arc::new(AtomicBool::new(false));
    let server = flipping({
        let has_drifted = Arc::clone(&has_drifted);
        move |call, task| {
            task < 8 && (has_drifted.load(Ordering::SeqCst) || call.system().contains("strict"))
        }
    });
    let project = recorded(&server);
    let blames_nothing = |line: &str, code, words: &str| {
        assert_eq!(project.result(line, code)["cause"], json!([]));
        project.run(line).says(words);
    };
    blames_nothing("explain reviewer", 0, "Nothing has changed");
    assert_eq!(server.calls(), 0);
    project.write(PROMPT, rules(true, &[]));
    blames_nothing("explain reviewer", 0, "no shift to explain");
    project.write(PROMPT, rules(true, &[(7, "strict")]));
    blames_nothing("explain reviewer --samples 1", 3, "explain reviewer --samples 3");

    project.write(PROMPT, rules(true, &[(0, "Thanks.")]));
    has_drifted.store(true, Ordering::SeqCst);
    server.take();
    blames_nothing("explain reviewer", 0, "the carrier has drifted");
    assert!(server.calls() < 250, "{} calls", server.calls());
    // Only the check's samples moved, as in a false alarm.
    project.write(PROMPT, rules(true, &[(0, "Please.")]));
    project.run("check --max-calls 50").exits(4);
    has_drifted.store(false, Ordering::SeqCst);
    blames_nothing("explain reviewer", 0, "no shift to explain");
}

#[test]
fn a_mistake_costs_no_call() {
    let server = steady_model();
    let project = Project::reviewer(&server, 4);
    for (line, message) in [
        ("reviewer", "roledrift record reviewer"),
        ("reviewr", "did you mean `reviewer`?"),
        ("reviewer --since 2.0.0", "no recorded version 2.0.0"),
    ] {
        project.run(&format!("explain {line}")).exits(2).says(message);
    }
    assert_eq!(server.calls(), 0);
}

#[test]
fn after_a_patch_the_change_is_split_from_the_accepted_text() {
    let server = steady_model();
    let project = Project::recorded(&server, 24);
    project.append(PROMPT, "Be kind.\n");
    project.run("accept").exits(0).says("1.0.1");
    project.append(PROMPT, "flip-12\n");
    let ran = project.run("explain reviewer --format json").says("\"flip-12\"");
    assert!(
        !ran.stdout.contains("+Be kind.") && !ran.stdout.contains("\"Be kind."),
        "{}",
        ran.stdout
    );
}
