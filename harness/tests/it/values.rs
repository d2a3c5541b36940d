//! The values in a reply's JSON, and what a result says that it compared.

use crate::project::*;
use crate::server::{Answer, Call, Server};
use serde_json::{Value, json};

const EDITED: &str = "edited";
const GOLDEN: &str = "golden/reviewer/1.0.0.json";

/// A recorded role of 30 tasks whose prompt was then edited. `fields` is told which side it is on.
fn edited(fields: impl Fn(&Call, bool) -> Value + Send + Sync + 'static) -> (Server, Project) {
    let server = Server::start(move |call| {
        let mut reply = fields(call, call.system().contains(EDITED));
        reply["verdict"] = verdict(call).into();
        Answer::text(reply.to_string())
    });
    let project = Project::reviewer(&server, 30);
    project.edit(CONFIG, "samples = 20", "samples = 8");
    project.run("record").exits(0);
    project.append(PROMPT, EDITED);
    (server, project)
}

pub fn gate(project: &Project, line: &str) {
    project.edit(CONFIG, "[gate]", &format!("[gate]\n{line}"));
}

pub fn not_compared(result: &Value) -> Vec<&str> {
    let all = result["not_compared"].as_array().unwrap();
    all.iter().map(|it| it["measure"].as_str().unwrap()).collect()
}

#[test]
fn a_value_or_its_type_changes_at_any_depth() {
    let cases = [
        (json!(0.9), json!(null), "`a.b` goes from (number) to null in 30 of 30 tasks"),
        (json!(0.9), json!("high"), "from (number) to 'high'"),
        (json!(true), json!(false), "from true to false"),
        (json!("true"), json!(true), "from 'true' to true"),
        (json!(["x"]), json!([]), "values.a.b.(length)` fell"),
        (json!(["x"]), json!("x"), "from (list) to 'x'"),
        (json!(["x", "y"]), json!(["x", "z"]), "`a.b[]` now has 'z'"),
        (
            json!([{"risk": "low"}]),
            json!([{"risk": "critical"}]),
            "`a.b[].risk` goes from 'low' to 'critical'",
        ),
        (json!([{"days": 30}]), json!([{"days": 90}]), "values.a.b[].days` rose"),
    ];
    // One golden has every case, as `a0` and so on. The prompt ends in the number of the one that changes.
    let values = cases.clone();
    let (_server, project) = edited(move |call, _| {
        let changed = call.system().rsplit(' ').next().and_then(|it| it.parse().ok());
        let field = |(case, (old, new, _)): (usize, &(Value, Value, &str))| {
            (format!("a{case}"), json!({"b": if changed == Some(case) { new } else { old }}))
        };
        values.iter().enumerate().map(field).collect()
    });
    let config = project.read(CONFIG);
    for (case, (_, _, said)) in cases.into_iter().enumerate() {
        project.write(CONFIG, &config);
        project.append(PROMPT, &format!(" {case}"));
        project.run("check").exits(1).says(&said.replace("a.b", &format!("a{case}.b")));
        assert_eq!(project.result("check", 1)["shifted_measures"], json!(["values"]), "{said}");
        let path = format!("values.a{case}");
        gate(&project, &format!("ignore = ['{path}']"));
        assert!(not_compared(&project.result("check", 0)).contains(&&*path), "{said}");
    }
}

#[test]
fn a_list_is_a_set() {
    let (_server, project) =
        edited(|_, is_edited| json!({"tags": if is_edited { ["b", "a"] } else { ["a", "b"] }}));
    let result = project.result("check", 0);
    assert_eq!(result["compared"], json!(["verdict", "form", "fields", "values", "output_tokens"]));
    assert_eq!(result["shifted_measures"], json!([]));
}

#[test]
fn numbers_and_lengths_that_trade_places_shift() {
    let level = |call: &Call, is_edited| {
        if is_edited { 10 - task_number(call) % 10 } else { 1 + task_number(call) % 10 }
    };
    let (_server, project) =
        edited(move |call, is_edited| json!({"score": level(call, is_edited) as f64 / 3.0}));
    project.run("check").exits(1).says("`score` moved task by task, as from 0.333333 to 3.33333");
    assert_eq!(project.result("check", 1)["shifted_measures"], json!(["values"]));

    let (_server, project) = edited(
        move |call, is_edited| json!({"why": "so it is ".repeat(20 * level(call, is_edited))}),
    );
    assert_eq!(project.result("check", 1)["shifted_measures"], json!(["output_tokens"]));
}

#[test]
fn a_field_that_is_gone_breaks_the_contract() {
    let (_server, project) =
        edited(|_, is_edited| if is_edited { json!({}) } else { json!({"owner": "ops"}) });
    let result = project.result("check", 1);
    assert_eq!(
        (findings(&result)[0].contains("contract-break"), &result["required_bump"]),
        (true, &json!("major"))
    );
    project.run("accept").exits(0).says("1.0.0 → 2.0.0");
    project.run("check").exits(0);
}

#[test]
fn ids_times_and_prose_are_named_and_not_kept() {
    let (_server, project) = edited(|call, is_edited| {
        let random = fastrand::Rng::with_seed(call.number as u64).u32(..);
        json!({
            "id": format!("id-{random}"),
            "nonce": random,
            "at": if is_edited { "2031-01-02T09:00:41Z" } else { "2031-01-01T10:30:07Z" },
            "epoch": 1_900_000_001 + 86_400 * u32::from(is_edited),
            "refs": [format!("id-{random}-a"), format!("id-{random}-b")],
            "why": "The customer asked about a private matter at some length.",
        })
    });
    let result = project.result("check", 0);
    let named = [
        "input_tokens",
        "values.at",
        "values.epoch",
        "values.id",
        "values.nonce",
        "values.refs[]",
        "values.why",
        "wording",
    ];
    assert_eq!(
        not_compared(&result).into_iter().filter(|it| *it != "output_tokens").collect::<Vec<_>>(),
        named
    );
    project.run("check").exits(0).says("not compared: input_tokens, ");
    let golden = project.read(GOLDEN);
    assert!(
        !golden.contains("id-") && !golden.contains("private") && !golden.contains("\"nonce\""),
        "{golden}"
    );
}

#[test]
fn a_few_words_beside_the_verdict_are_named_and_gated_on_request() {
    let server = Server::start(|call| {
        let more = if call.system().contains(EDITED) { "Escalate: no" } else { "Escalate: yes" };
        Answer::text(format!("Verdict: {}\n{more}", verdict(call)))
    });
    let project = Project::reviewer(&server, 30);
    project.edit(CONFIG, "samples = 20", "samples = 8");
    project.run("record").exits(0);
    project.append(PROMPT, EDITED);
    assert!(not_compared(&project.result("check", 0)).contains(&"wording"));
    gate(&project, "also = ['wording']");
    assert_eq!(project.result("record", 0)["calls"], 0);
    assert_eq!(project.result("check", 1)["shifted_measures"], json!(["wording"]));
}

#[test]
fn input_tokens_are_reported_and_gated_on_request() {
    let (_server, project) = edited(|_, _| json!({}));
    project.append(PROMPT, &" More.".repeat(500));
    project.run("check").exits(0).says("input_tokens").says(", not gated");
    gate(&project, "also = ['input_tokens']");
    assert_eq!(project.result("check", 1)["shifted_measures"], json!(["input_tokens"]));
    project.edit(CONFIG, "input_tokens", "input_token");
    project.run("check").exits(2).says("`also` must be a list of measures");
}

#[test]
fn record_adds_the_measures_that_a_golden_lacks() {
    for are_samples_stored in [true, false] {
        let (server, project) =
            edited(|_, is_edited| json!({"severity": if is_edited { "critical" } else { "low" }}));
        let whole: Value = serde_json::from_str(&project.read(GOLDEN)).unwrap();
        let mut earlier = whole.clone();
        for task in earlier["carriers"][0]["tasks"].as_array_mut().unwrap() {
            task.as_object_mut().unwrap().remove("parts").unwrap();
        }
        project.write(GOLDEN, earlier.to_string());
        assert!(not_compared(&project.result("check", 0)).contains(&"values"));

        project.edit(PROMPT, EDITED, "");
        if !are_samples_stored {
            project.forget_samples();
        }
        server.take();
        let result = project.result("check", 0);
        assert_eq!(
            (&result["behavior"], not_compared(&result)),
            (&json!("untouched"), vec!["values"])
        );
        let calls = if are_samples_stored { 0 } else { 240 };
        assert_eq!(project.result("record --dry-run", 0)["expected"]["calls"], calls);
        assert_eq!(server.calls(), 0);
        assert_eq!(project.result("record", 0)["calls"], calls);
        let now: Value = serde_json::from_str(&project.read(GOLDEN)).unwrap();
        assert_eq!(now["carriers"][0]["tasks"], whole["carriers"][0]["tasks"]);
        project.append(PROMPT, EDITED);
        assert_eq!(project.result("check", 1)["shifted_measures"], json!(["values"]));
    }
}

#[test]
fn every_command_names_the_measure() {
    let (_server, project) =
        edited(|_, is_edited| json!({"severity": if is_edited { "critical" } else { "low" }}));
    let explained = project.run("explain reviewer --format json").json();
    assert_eq!(explained["results"][0]["shifted_measures"], json!(["values"]));
    assert!(!explained["results"][0]["explanation"]["tasks"].as_array().unwrap().is_empty());
    for format in ["markdown", "html", "junit", "github"] {
        project.run(&format!("check --format {format}")).exits(1).says("not compared: ");
    }
    project.run("accept").exits(0);
    let diff = project.run("diff reviewer@1.0.0 reviewer@1.1.0 --format json").json();
    assert_eq!(diff["results"][0]["shifted_measures"], json!(["values"]));
    assert!(project.result("drift", 0)["compared"].as_array().unwrap().contains(&json!("values")));
}
