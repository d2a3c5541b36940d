//! What is gated beside the verdicts' rates: form, length, numbers, critical tasks, rare labels.

use crate::project::*;
use crate::server::{Answer, Call, Server};
use serde_json::json;
use std::sync::atomic::{AtomicUsize, Ordering};

const EDITED: &str = "edited";

/// A recorded role whose prompt was then edited. `reply` is told which side it is on.
fn edited(prepare: fn(&Project), reply: fn(&Call, bool) -> String) -> (Server, Project) {
    let server =
        Server::start(move |call| Answer::text(reply(call, call.system().contains(EDITED))));
    let project = Project::reviewer(&server, 50);
    project.edit(CONFIG, "samples = 20", "samples = 8");
    prepare(&project);
    project.run("record").exits(0);
    project.append(PROMPT, EDITED);
    (server, project)
}

fn with_column(project: &Project, column: &str, cell: fn(usize) -> &'static str) {
    let rows: String = (0..50).map(|n| format!("t{n:03},diff {n},{}\n", cell(n))).collect();
    project.write(TASKS, format!("id,input,{column}\n{rows}"));
}

#[test]
fn a_planner_whose_verdicts_stay_and_whose_format_moves() {
    let (_server, project) = edited(
        |_| {},
        |call, is_edited| match is_edited {
            false => json!({"verdict": verdict(call), "steps": [{"title": "a"}]}).to_string(),
            true => format!(
                "```json\n{}\n```",
                json!({"verdict": verdict(call), "steps": [{"name": "a"}]})
            ),
        },
    );
    let advice = r#"ignore = ["form", "fields"]"#;
    project
        .run("check")
        .exits(1)
        .says("form           bare JSON → fenced JSON")
        .says("fields         +steps[].name −steps[].title")
        .says(advice);
    assert!(moved(&project.result("check", 1)).is_empty());

    project.edit(CONFIG, "[gate]", &format!("[gate]\n{advice}"));
    project.run("check").exits(0).says("−steps[].title, not gated");
}

#[test]
fn a_role_with_no_labels_whose_length_doubles() {
    let no_labels = |project: &Project| {
        project.edit(SUITE, "[verdict]\nlabels = [\"approve\", \"reject\"]\n", "");
        with_column(project, "tags", |n| if n < 25 { "long" } else { "" });
    };
    let (_server, project) =
        edited(no_labels, |_, is_edited| "abc ".repeat(20 << u8::from(is_edited)));
    project
        .run("check")
        .exits(1)
        .says("output_tokens  20.0 → 40.0  +100%")
        .says("long, 25 tasks: output_tokens 20.0 → 40.0");
    project.edit(PROMPT, EDITED, "Thank you.");
    assert_eq!(project.result("check", 0)["calls"], 50);
}

fn first_is_critical(project: &Project) {
    with_column(project, "critical", |n| if n == 0 { "yes" } else { "" })
}

#[test]
fn one_critical_task_flips() {
    let (_server, project) = edited(first_is_critical, |call, _| verdict(call).into());
    assert_eq!(project.result("check", 0)["behavior"], "same");
    project.append(PROMPT, " flip-1");
    project.run("check").exits(1).says("the critical task `t000` flipped from `approve`");
    with_column(&project, "critical", |_| "");
    assert_eq!(project.result("check", 0)["behavior"], "same");
}

#[test]
fn a_rare_label_vanishes() {
    let three_labels =
        |project: &Project| project.edit(SUITE, "\"reject\"", "\"reject\", \"escalate\"");
    let (_server, project) = edited(three_labels, |call, is_edited| {
        if task_number(call) == 7 && !is_edited { "escalate" } else { verdict(call) }.into()
    });
    project.run("check").exits(1).says("`escalate` has vanished, from 2% of the samples");
}

#[test]
fn a_numeric_field_falls() {
    let (_server, project) = edited(
        |_| {},
        |call, is_edited| {
            json!({"verdict": verdict(call), "confidence": if is_edited { 0.6 } else { 0.9 }})
                .to_string()
        },
    );
    project.run("check").exits(1).says("0.900 → 0.600  −33%").says(r#"ignore = ["confidence"]"#);
    let measure = &project.result("check", 1)["evidence"]["measures"][0];
    assert_eq!((&measure["name"], &measure["behavior"]), (&json!("confidence"), &json!("shifted")));

    project.edit(CONFIG, "[gate]", "[gate]\nnumeric_margin = 25");
    project.run("check").exits(2).says("write 0.25 for 25%");
    project.edit(CONFIG, "numeric_margin = 25", "numeric_margin = 2.0");
    project.run("check").exits(0);
}

#[test]
fn replies_that_stop_fitting_the_schema() {
    let schema = |project: &Project| {
        project.append(SUITE, "schema = { properties = { risk = { enum = [\"low\"] } } }\n")
    };
    let (_server, project) = edited(schema, |call, is_edited| {
        let risk = if is_edited && task_number(call) < 10 { "Low" } else { "low" };
        json!({"verdict": verdict(call), "risk": risk}).to_string()
    });
    project.run("check").exits(1).says("valid → invalid  +20 points");
    project.run("accept").exits(0).says("1.1.0");
    assert!(project.read("CHANGELOG/agents/reviewer.md").contains("that shifted: `schema`"));
}

#[test]
fn a_patch_is_decided_again_from_its_stored_measures() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let (server, project) = edited(first_is_critical, |call, _| {
        let nth = CALLS.fetch_add(1, Ordering::Relaxed);
        let cost = 1.0 + (nth % 7) as f64 / 70.0;
        json!({"verdict": verdict(call), "cost": cost, "why": "word ".repeat(60 + nth % 5)})
            .to_string()
    });
    let checked = project.result("check", 0);
    assert_eq!(checked["evidence"]["measures"].as_array().unwrap().len(), 3);
    project.run("accept").exits(0).says("1.0.1");
    project.forget_samples();
    server.take();
    assert_eq!(project.result("check", 0)["behavior"], "untouched");
    let stored = project.result("diff reviewer@1.0.0 reviewer@1.0.1", 0);
    assert_eq!((&stored["evidence"], server.calls()), (&checked["evidence"], 0));

    // The numbers are read, and not only the verdicts.
    let file = "golden/reviewer/1.0.1.json";
    let patch = project.read(file);
    project.write(file, patch.replace("\"1.0", "\"3.0").replace("\"3.0.", "\"1.0."));
    project.run("check").exits(1).says("`cost` rose");

    project.write(file, patch);
    project.edit(CONFIG, "[gate]", "[gate]\nnumeric_margin = 0.5");
    assert_eq!(project.result("status", 0)["needs_replay"], true);
}

#[test]
fn a_task_that_becomes_critical_is_recorded_deeper() {
    let server = steady_model();
    let project = Project::reviewer(&server, 50);
    project.edit(CONFIG, "samples = 20", "samples = 2");
    project.run("record").exits(0);
    first_is_critical(&project);
    project.run("check").exits(1).says("too few samples of 1 critical task: t000");
    server.take();
    project.run("record").exits(0);
    assert!(server.take().iter().all(|call| task_number(call) == 0));
    project.append(PROMPT, "flip-1");
    project.run("check").exits(1).says("the critical task `t000` flipped");
}

#[test]
fn a_shift_has_a_direction_in_each_tag() {
    let tagged = |project: &Project| {
        with_column(project, "tags", |n| if n < 8 { ["security", "style"][n % 2] } else { "docs" })
    };
    let (_server, project) = edited(tagged, |call, _| verdict(call).into());
    project.append(PROMPT, " flip-8");
    project
        .run("check")
        .exits(1)
        .says("security, 4 tasks: reject 0% → 100%")
        .says("style, 4 tasks: approve 0% → 100%")
        .says("docs, 42 tasks: no net change");
    let security = &project.result("check", 1)["evidence"]["tags"][1];
    assert_eq!(
        (&security["tag"], &security["rates"][0]["change"]),
        (&json!("security"), &json!(-1.0))
    );
}

#[test]
fn diff_warns_where_one_run_is_unlike_the_rest() {
    let recording = |odd_run: fn(usize) -> usize| {
        let row = |(run, task): (usize, usize)| {
            let is_odd = task < 15 && run == odd_run(task);
            format!("t{task},{run},{}\n", if is_odd { "no" } else { "yes" })
        };
        let rows = (0..5).flat_map(|run| (0..100).map(move |task| (run, task))).map(row);
        format!("task,run,verdict\n{}", rows.collect::<String>())
    };
    let project = Project::empty();
    project.write("even.csv", recording(|task| task % 5));
    project.write("odd.csv", recording(|_| 0));
    assert!(findings(&project.result("diff even.csv even.csv", 0)).is_empty());
    project
        .run("diff even.csv odd.csv")
        .exits(0)
        .says("warning[runs-move-together]: the runs of the later side");
}
