//! Which tools are called, in what order and with what arguments.

use crate::project::*;
use crate::server::{Answer, Call, Server};
use crate::values::{gate, not_compared};
use roledrift::benched::Reading;
use roledrift::role::{Contract, ModelCall, Reply, Scorer, Settings, Tally, ToolCall};
use roledrift::stats::{DecisionRule, Look, Pair, compare};
use serde_json::{Value, json};

/// A recorded role of 30 tasks, whose verdicts no edit moves. `calls` is given a task's number and
/// the word that the prompt ends in, and each call gets a fresh request id.
fn recorded(
    prepare: fn(&Project),
    calls: fn(usize, &str) -> Vec<(String, Value)>,
) -> (Server, Project) {
    let server = Server::start(move |call: &Call| {
        let edit = call.system().split_whitespace().last().unwrap_or_default();
        let written = |(name, mut arguments): (String, Value)| {
            arguments["request_id"] = format!("req-{}", call.number).into();
            json!({"id": "c", "type": "function", "function": {"name": name, "arguments": arguments.to_string()}})
        };
        let calls: Vec<Value> = calls(task_number(call), edit).into_iter().map(written).collect();
        let message = json!({"role": "assistant", "content": verdict(call), "tool_calls": calls});
        Answer::json(200, json!({"choices": [{"message": message, "finish_reason": "tool_calls"}]}))
    });
    let project = Project::reviewer(&server, 30);
    project.edit(CONFIG, "samples = 20", "samples = 8");
    prepare(&project);
    project.run("record").exits(0);
    (server, project)
}

fn refunds(task: usize, edit: &str) -> Vec<(String, Value)> {
    let edit = if task.is_multiple_of(5) { edit } else { "" };
    let amount = 50 + usize::from(edit == "amount");
    let mut calls =
        vec![("check_policy".into(), json!({})), ("refund".into(), json!({"amount": amount}))];
    match edit {
        "skip" => drop(calls.remove(0)),
        "twice" => calls.push(calls[1].clone()),
        "force" => calls[1].1["force"] = true.into(),
        "reversed" => calls.reverse(),
        _ => {}
    }
    calls
}

#[test]
fn an_edit_of_a_fifth_of_the_calls_is_named() {
    let (_server, project) = recorded(|_| {}, refunds);
    let cases = [
        ("skip", "tools", "`check_policy` is no longer called in 6 of 30 tasks"),
        ("twice", "tools", "`refund` is now called 2 times or more in 6 of 30 tasks"),
        ("amount", "arguments", "`refund.amount` goes from 50 to 51 in 6 of 30 tasks"),
        ("force", "arguments", "`refund.force` goes from (absent) to true in 6 of 30 tasks"),
    ];
    for (edit, measure, said) in cases {
        project.append(PROMPT, &format!(" {edit}"));
        assert_eq!(project.run("check").exits(1).stdout.matches(said).count(), 1, "{edit}");
        assert_eq!(project.result("check", 1)["shifted_measures"], json!([measure]), "{edit}");
    }
    project.run("check").says(r#"ignore = ["arguments.refund.force"]"#);
    gate(&project, "ignore = ['arguments.refund.force', 'tools.check_policy']");
    project.run("check").exits(0).says("to true in 6 of 30 tasks, not gated");
    project.append(PROMPT, " skip");
    project.run("check").exits(0);
}

#[test]
fn the_changelog_names_the_tool_that_moved() {
    let (_server, project) = recorded(|_| {}, refunds);
    project.append(PROMPT, " skip");
    project.run("accept").exits(0);
    let entry = project.read("CHANGELOG/agents/reviewer.md");
    assert!(entry.contains("parts that shifted: `tools.check_policy`"), "{entry}");
}

#[test]
fn a_pass_names_an_argument_that_changed_in_too_few_tasks() {
    let (_server, project) = recorded(
        |project| gate(project, "margin = 0.2"),
        |task, edit| refunds(task, if task < 10 { edit } else { "" }),
    );
    project.append(PROMPT, " amount");
    let said = "`refund.amount` goes from 50 to 51 in 2 of 30 tasks, which is within the margin";
    project.run("check").exits(0).says(said);
}

#[test]
fn a_rewording_passes_and_calls_in_one_reply_have_no_order() {
    let (_server, project) = recorded(|_| {}, refunds);
    for edit in [" Thanks.", " reversed"] {
        project.append(PROMPT, edit);
        let result = project.result("check", 0);
        assert!(not_compared(&result).contains(&"arguments.refund.request_id"));
        assert!(result["compared"].as_array().unwrap().contains(&json!("arguments")));
    }
    assert!(!project.read("golden/reviewer/1.0.0.json").contains("req-"));
}

#[test]
fn a_page_and_explain_show_the_steps_before_and_after() {
    let (_server, project) = recorded(|_| {}, refunds);
    project.append(PROMPT, " skip");
    let page = project.run("check --format html").exits(1);
    page.says("<mark>check_policy + refund</mark>").says("<mark>refund</mark>");
    project.run("explain reviewer").exits(0).says("check_policy + refund");
}

#[test]
fn tasks_that_each_skip_another_tool_add_up() {
    let (_server, project) = recorded(
        |_| {},
        |task, edit| {
            let own = (edit != "skip" || !task.is_multiple_of(5)).then(|| format!("tool_{task}"));
            own.into_iter().chain(["log".into()]).map(|name| (name, json!({}))).collect()
        },
    );
    project.append(PROMPT, " skip");
    project
        .run("check")
        .exits(1)
        .says("`tool_10` is no longer called in 1 of 30 tasks")
        .says("`tools` moved in 6 or more of 30 tasks");
}

#[test]
fn an_outcome_names_every_tool_of_its_reply() {
    let by_tool = |project: &Project| {
        project.write(
            TASKS,
            format!(
                "id,input\n{}",
                String::from_iter((0..30).map(|n| format!("t{n:03},diff {n}\n")))
            ),
        );
        project.edit(
            SUITE,
            "[\"approve\", \"reject\"]",
            "[\"check_policy\", \"refund\", \"none\"]\ntool = true",
        )
    };
    let (_server, project) = recorded(by_tool, refunds);
    project.append(PROMPT, " reversed");
    assert_eq!(project.result("check", 0)["evidence"]["rates"][0]["name"], "check_policy + refund");
    project.append(PROMPT, " skip");
    assert_eq!(project.result("check", 1)["shifted_measures"], json!(["verdict", "tools"]));
    assert!(!project.run("check").stdout.contains("ignore"));
}

#[test]
fn a_run_that_swaps_two_steps_or_loops_is_named() {
    let run = |tools: &[&str]| {
        let step = |name: &&str| ModelCall {
            sent: None,
            reply: Reply {
                tool_calls: vec![ToolCall { name: (*name).into(), arguments: json!({}) }],
                ..Reply::default()
            },
        };
        Reply { model_calls: tools.iter().map(step).collect(), ..Reply::text("Done.") }
    };
    let (scorer, contract, settings) =
        (Scorer::default(), Contract::default(), Settings::default());
    let reading = Reading::new(&scorer, &contract).unwrap();
    let tally = |tools: &[&str], samples| {
        let mut tally = Tally::default();
        (0..samples).for_each(|_| tally.add(reading.observe(&run(tools))));
        tally
    };
    let usual = tally(&["check_policy", "refund"], 20);
    let names: Vec<String> = (0..30).map(|task| format!("t{task}")).collect();
    let evidence = |changed: &Tally| {
        let pair = |task: usize| Pair {
            task: &names[task],
            before: &usual,
            after: if task < 6 { changed } else { &usual },
            expected: None,
            critical: false,
            tags: &[],
        };
        let rule = DecisionRule { settings: &settings, comparisons: 1 };
        compare(&Vec::from_iter((0..30).map(pair)), rule, Look::Only).evidence
    };
    let swapped = evidence(&tally(&["refund", "check_policy"], 2));
    assert_eq!(swapped.coverage.shifted, ["tool_order"]);
    assert_eq!(swapped.reasons, ["`refund` now comes before `check_policy` in 6 of 30 tasks"]);
    let looped = evidence(&tally(&["check_policy", "refund"].repeat(5), 2));
    assert_eq!(looped.coverage.shifted, ["tools", "model_calls"]);
}
