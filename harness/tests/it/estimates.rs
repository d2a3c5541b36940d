//! What `--dry-run` says that a run will cost, against what it then costs.

use crate::project::{CONFIG, PROMPT, Project, task_number, verdict};
use crate::server::{Answer, Call, Server};
use serde_json::{Value, json};

fn billed(call: &Call, usage: Value) -> Answer {
    let choice = json!({"message": {"role": "assistant", "content": verdict(call)}, "finish_reason": "stop"});
    Answer::json(200, json!({"choices": [choice], "usage": usage}))
}

/// A project of 20 tasks and 3 samples. Each call reads 3,000 tokens, of which all but the first find `cached` in a cache.
fn priced(cached: u64, output: u64) -> (Project, Server) {
    let server = Server::start(move |call| {
        let usage = json!({
            "prompt_tokens": 3000,
            "completion_tokens": output + call.number as u64 % 7,
            "prompt_tokens_details": {"cached_tokens": if call.number == 0 { 0 } else { cached }},
        });
        billed(call, usage)
    });
    let project = Project::reviewer(&server, 20);
    project.edit(CONFIG, "samples = 20", "samples = \"auto\"");
    project.append(CONFIG, "prices = { input = 3, cached_input = 0.3, output = 15 }\n");
    project.append(PROMPT, &"Mind the tests. ".repeat(700));
    (project, server)
}

fn dollars(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no cost"))
}

#[test]
fn a_range_holds_the_cost_and_ten_replies_bring_the_estimate_within_a_quarter() {
    for (cached, output) in [(2900, 2), (0, 1500)] {
        let (project, _server) = priced(cached, output);
        project.run("record --dry-run").exits(0).says("until some replies are stored");
        let range = project.result("record --dry-run", 0)["expected"]["cost_range"].take();
        let first = dollars(&project.result("record --max-calls 10", 4)["cost"]);
        let expected = project.result("record --dry-run", 0)["expected"].take();
        assert_eq!((&expected["calls"], &expected["cost_range"]), (&json!(50), &Value::Null));
        let rest = dollars(&project.result("record", 0)["cost"]);
        assert!((dollars(&expected["cost"]) / rest - 1.0).abs() < 0.25, "{expected} for {rest}");
        assert!((dollars(&range[0])..dollars(&range[1])).contains(&(first + rest)), "{range}");

        // The golden measures a check, even in a fresh clone.
        project.forget_samples();
        project.append(PROMPT, "Thank you.\n");
        let (expected, checked) =
            (project.result("check --dry-run", 0)["expected"].take(), project.result("check", 0));
        let each = |it: &Value| dollars(&it["cost"]) / dollars(&it["calls"]);
        assert!((each(&expected) / each(&checked) - 1.0).abs() < 0.25, "{expected} for {checked}");
    }
}

#[test]
fn ten_replies_stand_for_a_suite_whose_long_tasks_come_last() {
    let server = Server::start(|call| {
        let output = if task_number(call) < 30 { 2 } else { 900 };
        billed(call, json!({"prompt_tokens": 40, "completion_tokens": output}))
    });
    let project = Project::reviewer(&server, 60);
    project.edit(CONFIG, "samples = 20", "samples = \"auto\"");
    project.append(CONFIG, "prices = { input = 3, output = 15 }\n");
    project.run("record --max-calls 10").exits(4);
    let expected = dollars(&project.result("record --dry-run", 0)["expected"]["cost"]);
    let cost = dollars(&project.result("record", 0)["cost"]);
    assert!((expected / cost - 1.0).abs() < 0.25, "{expected} for {cost}");
}
