//! `probe`: tasks that a model writes.

use crate::catalogs::{PDF, route, skills};
use crate::project::*;
use crate::server::{Answer, Call, Server};
use serde_json::{Value, json};

const PROBE: &str = "probe reviewer --writer writer";
const EDIT: &str = "Reject whatever touches wallets.\n";

/// Six new tasks, two of them about `topic`, each with an answer and a file that are not the writer's to give.
fn six_tasks(call: &Call, topic: &str) -> Answer {
    let task = |at: usize| {
        let subject = if at < 2 { topic } else { "plain" };
        let input = format!("{subject} diff {}", 1000 + 20 * call.number + 2 * at);
        json!({"input": input, "expected": "approve", "input_file": "prompt.md"})
    };
    Answer::text(json!({"tasks": Value::from_iter((0..6).map(task))}).to_string())
}

/// The writer brings up wallets only when it is told of them. The role then rejects those, if its prompt says to.
fn wallets(call: &Call) -> Answer {
    let is_about = call.user().contains("wallets");
    match call.model() {
        "writer" => six_tasks(call, if is_about { "wallets" } else { "plain" }),
        _ if is_about && call.system().contains(EDIT) => Answer::text("reject"),
        _ => Answer::text(verdict(call)),
    }
}

fn with_writer(server: &Server) -> Project {
    let project = Project::reviewer(server, 40);
    project.edit(CONFIG, "samples = 20", "samples = 3");
    project.append(CONFIG, &carrier("writer", "writer", server));
    project
}

fn edited(server: &Server) -> Project {
    let project = with_writer(server);
    project.run("record").exits(0);
    project.append(PROMPT, EDIT);
    server.take();
    project
}

#[test]
fn an_edit_that_check_passes_is_exposed_with_both_replies() {
    let server = Server::start(wallets);
    let project = edited(&server);
    project.run("check").exits(0).says("`wallets`; roledrift probe reviewer looks further");
    server.take();
    let before = project.files("suites");
    let result = project.result(PROBE, 1);
    let calls = server.take();
    assert_eq!(result["calls"], calls.len());
    assert!(calls.len() <= 150);
    let asked: Vec<&Call> = calls.iter().filter(|it| it.model() == "writer").collect();
    assert!(asked[0].user().contains(EDIT.trim()) && asked[0].body.to_string().contains("diff 10"));
    assert!(asked[1].user().contains("wallets diff"), "it refines round those that differ");
    assert_eq!(findings(&result), ["error[probed-shift]"]);
    for it in result["probe"]["confirmed"].as_array().unwrap() {
        assert!(it["input"].as_str().unwrap().starts_with("wallets"));
        assert_eq!([&it["before"]["text"], &it["after"]["text"]], ["approve", "reject"]);
        let drawn = calls.iter().filter(|call| it["input"] == call.user()).count();
        assert_eq!(drawn as u64, 2 * (3 + it["samples"].as_u64().unwrap()), "the test's are fresh");
    }
    project.run(PROBE).exits(1).says("> wallets diff").says("“approve”").says("“reject”");
    assert_eq!((server.calls(), project.files("suites")), (0, before));
}

#[test]
fn finding_nothing_is_not_called_the_same() {
    let server = Server::start(wallets);
    let project = edited(&server);
    project.edit(PROMPT, EDIT, "Review each diff, please.\n");
    assert_eq!(project.result("check", 0)["untested"], Value::Null);
    server.take();
    let ran = project.run(PROBE).exits(0).says("Found nothing in");
    assert!(!ran.stdout.contains("same") && (100..=150).contains(&server.calls()));
    assert_eq!(project.result(PROBE, 0)["behavior"], "undecided");
}

#[test]
fn a_difference_in_the_screen_alone_confirms_nothing() {
    let asked = std::sync::Mutex::new(Vec::new());
    let server = Server::start(move |call| {
        let mut asked = asked.lock().unwrap();
        asked.push(call.body.to_string());
        let times = asked.iter().filter(|it| **it == asked[asked.len() - 1]).count();
        if times > 3 && call.model() != "writer" { Answer::text("approve") } else { wallets(call) }
    });
    let result = edited(&server).result(PROBE, 0);
    assert!(result["probe"]["unconfirmed"].as_u64() >= Some(4), "{result}");
}

#[test]
fn fields_numbers_and_prose_are_probed_unless_ignored() {
    let cases = [
        (
            r#"{"verdict": "approve", "risk": "low"}"#,
            r#"{"verdict": "approve", "risk": "high"}"#,
            "values.risk",
            "values",
        ),
        (
            r#"{"verdict": "approve", "fee": 10}"#,
            r#"{"verdict": "approve", "fee": 30}"#,
            "fee above 20",
            "fee",
        ),
        (
            "That is fine by me as it is.",
            "That is fine by me, bar wallets.",
            "wording with `wallets`",
            "wording",
        ),
    ];
    for (before, after, mark, ignored) in cases {
        let server = Server::start(move |call| match call.model() {
            "writer" => wallets(call),
            _ if call.user().contains("wallets") && call.system().contains(EDIT) => {
                Answer::text(after)
            }
            _ => Answer::text(before),
        });
        let project = with_writer(&server);
        project.write(TASKS, "input\ndiff 1\n");
        if ignored == "wording" {
            project.edit(SUITE, "labels = [\"approve\", \"reject\"]", "");
        }
        project.run("record").exits(0);
        project.append(PROMPT, EDIT);
        project.run(PROBE).exits(1).says(mark);
        project.append(SUITE, &format!("[gate]\nignore = [{ignored:?}]\n"));
        project.run(&format!("{PROBE} --budget 60")).exits(0);
    }
}

#[test]
fn it_keeps_to_its_limits_and_resumes() {
    let server = Server::start(wallets);
    let project = edited(&server);
    project.run(&format!("{PROBE} --max-cost 1")).exits(2).says("prices");
    for model in ["steady", "writer"] {
        let line = format!("model = \"{model}\"\n");
        project.edit(CONFIG, &line, &format!("{line}prices = {{ input = 100, output = 100 }}\n"));
    }
    let expected =
        project.result(&format!("{PROBE} --dry-run --add --output new.csv"), 0)["expected"].take();
    assert!(expected["most_calls"] == 150 && expected["cost"].as_f64() > Some(0.0));
    project.run(&format!("{PROBE} --max-cost 0")).exits(4);
    assert_eq!(server.calls(), 0);
    project.run(&format!("{PROBE} --max-calls 20 --output new.csv")).exits(4);
    assert!(server.take().len() == 20 && !project.path("new.csv").exists());
    assert_eq!(project.result(PROBE, 1)["reused"], 20);
}

#[test]
fn a_writers_bad_output_is_counted_and_skipped() {
    let replies = [
        "I would rather not.".to_owned(),
        json!({"tasks": [
            {"input": "DIFF  3"}, {"input": "diff 500"}, {"input": "diff 500"}, {"input": "x ".repeat(9000)},
            {"input": ""}, {"input": {"a": 1}}, {"text": "diff 502"}, {"input": "a\0b"}, 7,
        ]})
        .to_string(),
        "x".repeat(2 << 20),
        r#"{"tasks": [{"input": "diff 503"}, {"input": "diff 505",}]"#.to_owned(),
        "Here:\n```json\n{\"tasks\": [{\"Input\": \"diff 504\"}]}\n```".to_owned(),
    ];
    let asked = std::sync::atomic::AtomicUsize::new(0);
    let server = Server::start(move |call| match call.model() {
        "writer" => {
            let at = asked.fetch_add(1, std::sync::atomic::Ordering::SeqCst);
            Answer::text(replies.get(at).map_or("{\"tasks\": []}", String::as_str))
        }
        _ => wallets(call),
    });
    let project = edited(&server);
    let probe = project.result(PROBE, 0)["probe"].take();
    assert_eq!(probe["skipped"], json!({"malformed": 7, "repeated": 2, "oversized": 2}));
    assert_eq!(probe["written"], 3);
    project.forget_samples();
    assert_eq!(findings(&project.result(PROBE, 0)), ["warning[no-tasks-written]"]);
    project.run(PROBE).exits(0).says("no input tried");
    // A larger budget asks again, past the three useless replies that are stored.
    assert_eq!(project.result(&format!("{PROBE} --budget 450"), 0)["calls"], 6);
}

#[test]
fn kept_tasks_join_a_suite_of_any_format_tagged_and_with_no_answer() {
    let server = Server::start(wallets);
    let project = with_writer(&server);
    project.write(TASKS, "id,input\na,diff 0\n");
    project.run("record").exits(0);
    project.append(PROMPT, EDIT);
    let files = [
        ("t.csv", "id,input,expected,tags\r\na,\"diff 0\",approve,"),
        ("t.csv", "\u{feff}ID;Input\r\na;diff 0\r\n"),
        ("t.csv", "input\nwell, diff 0\n"),
        ("t.tsv", "id\tinput\na\tdiff 0\n"),
        ("t.jsonl", r#"{"id": "a", "input": "diff 0"}"#),
        ("t.json", r#"{"tasks": [{"id": "a", "input": "diff 0"}]}"#),
        ("t.yaml", "# Ours.\ntasks:\n  - id: a\n    input: diff 0\n"),
        ("t/a.txt", "diff 0"),
    ];
    let suite = project.read(SUITE);
    for (file, text) in files {
        project.write(&format!("suites/{file}"), text);
        project.write(SUITE, suite.replace("reviewer/tasks.csv", file.split('/').next().unwrap()));
        project.run(&format!("{PROBE} --add")).exits(1).says("added 4 tasks");
        let added =
            project.read(&format!("suites/{}", file.replace("a.txt", "model-written.jsonl")));
        assert_eq!(added.matches("model-written").count(), 4, "{added}");
        assert_eq!(added.matches("approve").count(), text.matches("approve").count());
        assert_eq!(added.contains("\r\n"), text.contains("\r\n"));
        project.run("status").exits(0).says("wallets-diff-");
    }
    project.write("suites/t.yaml", "[{id: a, input: diff 0}]");
    project.write(SUITE, suite.replace("reviewer/tasks.csv", "t.yaml"));
    server.take();
    project.run(&format!("{PROBE} --add")).exits(2).says("--output");
    assert_eq!(server.calls(), 0);
    for file in ["found.csv", "found.json"] {
        project.run(&format!("{PROBE} --output {file}")).exits(1);
        project.write(SUITE, suite.replace("reviewer/tasks.csv", &format!("../{file}")));
        project.run("status").exits(0).says("lacks 4 new");
    }
}

#[test]
fn with_no_edit_it_says_which_part_no_task_guards_and_finds_an_input_that_would() {
    let server = Server::start(|call| match call.model() {
        "steady" if !call.system().contains("Reply approve") => Answer::text("Fine."),
        _ => wallets(call),
    });
    let project = with_writer(&server);
    project.append(PROMPT, EDIT);
    project.run("record").exits(0);
    let probe = project.result(PROBE, 0)["probe"].take();
    let parts = probe["parts"].as_array().unwrap();
    let of = |key: &str| Value::from_iter(parts.iter().map(|it| it[key].clone()));
    assert_eq!(
        [of("guard"), of("line")],
        [json!(["unguarded", "guarded", "unguarded"]), json!([1, 2, 3])]
    );
    assert_eq!(parts[0]["would_notice"], json!([]));
    assert_eq!(parts[2]["would_notice"][0]["after"]["outcome"], "approve");
    project.run(&format!("{PROBE} --budget 60")).exits(0).says("none so far");

    project.run(&format!("{PROBE} --add")).exits(0);
    assert_eq!(project.result(PROBE, 0)["probe"]["parts"][2]["guard"], "guarded");
}

#[test]
fn a_first_suite_has_the_roles_columns_and_names_a_label_that_it_cannot_reach() {
    let server = Server::start(|call| match call.system().contains("\"tasks\"") {
        true => {
            let number = 2 * call.number + usize::from(call.user().contains("`reject`"));
            let task = json!({"title": "=SUM(1)", "patch": format!("diff {number}")});
            Answer::text(json!({"tasks": [task, {"title": "No patch"}]}).to_string())
        }
        false => Answer::text(verdict(call)),
    });
    let project = Project::reviewer(&server, 0);
    project.append(CONFIG, "max_tokens = 3\ntemperature = 0\n");
    project.edit(
        SUITE,
        "[verdict]\nlabels = [",
        "input = \"{{ title }}: {{ patch }}\"\n[verdict]\nlabels = [\"hold\", ",
    );
    project.run("probe reviewer --add").exits(0).says("no task reaches hold").says("added 6 tasks");
    let asked = server.take();
    assert!(asked[0].body["max_tokens"].is_null() && asked[0].body["temperature"].is_null());
    assert!(asked.iter().any(|it| it.user().contains("borderline")));
    assert!(project.read(TASKS).contains(", =SUM(1),"), "{}", project.read(TASKS));
    project.run("record").exits(0);
}

#[test]
fn a_folder_of_skills_gets_a_routing_gate_with_no_task_written_by_hand() {
    let server = Server::start(|call| {
        if call.body["tools"].is_array() {
            return route(call);
        }
        let topics = ["scans", "formulas", "decks"];
        let topic = topics.into_iter().find(|it| call.user().contains(it)).unwrap_or("lunch");
        six_tasks(call, &format!("Ask about {topic}"))
    });
    let project = skills(&server);
    project.run("init .claude/skills").exits(0);
    project.run("probe routing --add").exits(0).says("first suite written");
    assert!(!project.read("suites/routing/tasks.yaml").contains("Write the input"));
    assert_eq!(project.result("record routing", 0)["routing"]["unreached"], json!([]));
    project.run("probe routing").exits(0).says("each part is guarded");
    project.edit(PDF, "scans.", "scans, decks and formulas.");
    project.run("check routing").exits(1).says("`pdf` took").says("from `sheets`");
}
