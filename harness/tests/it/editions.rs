//! Projects that were recorded under the first edition of the rules, and requests under the latest.

use crate::project::{GOLDEN, PROMPT, Project, SUITE, TASKS, findings, steady_model, verdict};
use crate::server::{Answer, Server};
use serde_json::{Value, json};

const JSONL: &str = "suites/reviewer/tasks.jsonl";
const VIP: &str = "{% if vip %}VIP{% else %}regular{% endif %} {{ input }}";

fn with_input(project: &Project, template: &str) {
    project.edit(SUITE, "carrier =", &format!("input = '{template}'\ncarrier ="));
}

fn with_jsonl(project: &Project, tasks: impl Iterator<Item = Value>) {
    project.write(JSONL, tasks.map(|task| format!("{task}\n")).collect::<String>());
    project.edit(SUITE, "tasks.csv", "tasks.jsonl");
}

/// Records the role under the first edition: upkeep of a golden that names none keeps it, and
/// with no stored reply, reads as that did.
fn record_under_the_first(project: &Project, server: &Server) {
    let tasks = [TASKS, JSONL].into_iter().rfind(|it| project.path(it).exists()).unwrap();
    let whole = project.read(tasks);
    let seed = json!({"id": "seed", "input": "diff 0", "vip": "", "question": ""});
    project.write(
        tasks,
        if tasks == JSONL { seed.to_string() } else { "id,input\nseed,diff 0\n".into() },
    );
    project.run("record").exits(0);
    let mut golden: Value = serde_json::from_str(&project.read(GOLDEN)).unwrap();
    for part in ["definition", "scorer"] {
        assert_eq!(golden[part].as_object_mut().unwrap().shift_remove("edition"), Some(json!(2)));
    }
    project.write(GOLDEN, golden.to_string());
    project.write(
        tasks,
        format!("{}{whole}", if tasks == JSONL { format!("{seed}\n") } else { String::new() }),
    );
    if tasks == TASKS {
        project.edit(TASKS, "\n", "\nseed,diff 0,approve\n");
    }
    project.forget_samples();
    project.run("record").exits(0);
    assert!(!project.read(GOLDEN).contains("edition"));
    project.write(tasks, whole);
    server.take();
}

fn first_words(server: &Server) -> Vec<String> {
    let first = |call: &crate::server::Call| call.user().split(' ').next().unwrap().to_owned();
    let mut words: Vec<String> = server.take().iter().map(first).collect();
    words.dedup();
    words
}

#[test]
fn a_request_changes_only_with_a_new_golden() {
    let server = steady_model();
    let project = Project::reviewer(&server, 0);
    with_input(&project, VIP);
    with_jsonl(
        &project,
        (0..50).map(|n| json!({"id": n, "input": format!("diff {n}"), "vip": false})),
    );
    record_under_the_first(&project, &server);
    let run = |version: &str| {
        project.run(&format!("run reviewer@{version} --tasks {JSONL}")).exits(0);
        first_words(&server)
    };

    let result = project.result("check", 0);
    assert_eq!((&result["behavior"], server.calls()), (&json!("untouched"), 0));
    assert_eq!(findings(&result), ["warning[earlier-rules]"]);
    project.append(PROMPT, "Be fair.\n");
    assert_eq!(project.result("accept", 0)["version"], "1.0.1");
    assert_eq!(first_words(&server), ["VIP"]);

    project.run("accept --bump minor").exits(0);
    assert_eq!(first_words(&server), ["regular"]);
    assert!(findings(&project.result("check", 0)).is_empty());
    assert_eq!((run("1.0.0"), run("1.1.0")), (vec!["VIP".into()], vec!["regular".into()]));

    project.run("rollback reviewer@1.0.0").exits(0);
    assert_eq!(project.result("check", 0)["behavior"], "untouched");
    assert_eq!(run("1.2.0"), ["VIP"]);
}

#[test]
fn a_new_reading_comes_in_by_upkeep_and_costs_no_call() {
    let server = Server::start(|call| match crate::project::task_number(call) {
        ..8 => Answer::text(format!("<verdict>{}</verdict>", verdict(call))),
        _ => Answer::text(verdict(call)),
    });
    let project = Project::reviewer(&server, 50);
    record_under_the_first(&project, &server);
    assert!(project.read(GOLDEN).contains("(unreadable)"));
    project.append(PROMPT, "Be fair.\n");
    assert_eq!(project.result("check", 0)["behavior"], "same");

    server.take();
    project.run("record").exits(0);
    assert!(!project.read(GOLDEN).contains("(unreadable)"));
    assert_eq!(project.result("check", 0)["behavior"], "same");
    assert_eq!(server.calls(), 0);
}

#[test]
fn a_reading_that_changes_no_count_keeps_the_scorers_hash() {
    let server = steady_model();
    let project = Project::reviewer(&server, 50);
    record_under_the_first(&project, &server);
    project.forget_samples();
    project.run("record").exits(0);
    assert!(!project.read(GOLDEN).contains("edition"), "no reply is stored");
    assert_eq!(server.calls(), 0);

    let project = Project::reviewer(&server, 50);
    record_under_the_first(&project, &server);
    project.append(TASKS, "seed,diff 0,approve\n");
    project.append(PROMPT, "Be fair.\n");
    project.run("accept").exits(0);
    project.edit(TASKS, "seed,diff 0,approve\n", "");
    let hash =
        || serde_json::from_str::<Value>(&project.read(GOLDEN)).unwrap()["scorer_hash"].take();
    let before = hash();
    project.run("record").exits(0);
    assert!(project.read(GOLDEN).contains("edition"));
    assert_eq!(hash(), before);
}

#[test]
fn a_new_refusal_is_a_warning_for_a_recorded_role() {
    let server = steady_model();
    let project = Project::reviewer(&server, 50);
    record_under_the_first(&project, &server);
    project.edit(TASKS, ",expected", ",__expected");
    project.run("check").exits(0).says("earlier-rules").says("`__expected`");
    project.run("record --force").exits(2).says("did you mean `expected`?");
    assert_eq!(server.calls(), 0);
}

#[test]
fn json_and_yaml_keep_their_types_and_csv_is_text() {
    let jsonl = r#"{"id":"a","vip":false,"items":["pen","ink"],"n":3,"price":4.20,"user":{"name":"Ann"},"note":null,"code":"7"}"#;
    let yaml = "- {id: a, vip: False, items: [pen, ink], n: 3, price: 4.20, user: {name: Ann}, note: , code: '7'}";
    let template = "{{ \"VIP\" if vip else \"regular\" }} {% for i in items %}<{{ i }}>{% endfor %} \
        {{ items | length }} {{ n > 5 }} {{ n == 3 }} {{ n + 1 }} {{ user.name }} \
        {% if price > 4 %}{{ price }}{% endif %} {{ items }} [{{ note or note }}] {{ code is string }}";
    let sent = r#"regular <pen><ink> 2 false true 4 Ann 4.20 ["pen","ink"] [] true"#;
    let parts = r#"{"messages":[{"role":"user","content":[{"type":"text","text":"Hi"}]}]}"#;
    for (name, tasks, template, sent) in [
        ("t.jsonl", jsonl, template, sent),
        ("t.json", &format!("[{jsonl}]"), template, sent),
        ("t.yaml", yaml, template, &sent.replacen("false", "False", 1)),
        ("t.csv", "id,n\na,3\n", "{{ n is string }}", "True"),
        ("t.jsonl", parts, "", "Hi"),
    ] {
        let server = Server::start(|_| Answer::text("approve"));
        let project = Project::reviewer(&server, 0);
        project.write(&format!("suites/reviewer/{name}"), tasks);
        project.edit(SUITE, "tasks.csv", name);
        if !template.is_empty() {
            with_input(&project, template);
        }
        project.run("record --samples 1").exits(0);
        assert_eq!(server.take()[0].user(), sent, "{name}");
    }
}

#[test]
fn tasks_that_would_make_the_wrong_request_are_refused_by_their_cause() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:ab12\nsize 640\n";
    let server = steady_model();
    for (name, tasks, cause) in [
        ("t.jsonl", r#"{"id":"a","input":[{"role":"user","content":"Hi"}]}"#, "under `messages`"),
        (
            "t.jsonl",
            r#"{"id":"a","input":"x","note":NaN}"#,
            "`NaN` is not a JSON value; write `null`",
        ),
        ("t.json", r#"[{"id":"a","input":"x","n":-Infinity}]"#, "`Infinity`"),
        ("t.jsonl", r#"{"id":"a","input":"x","n":None}"#, "`None`"),
        ("t.jsonl", r#"{"messages":[{"role":"user","content":[{"type":"image"}]}]}"#, "not text"),
        ("t.yaml", "- vars: {text: hi}\n  assert: [{type: equals, value: approve}]", "init --from"),
        ("t.csv", "input,__expected\nadds a test,approve\n", "`__expected`"),
        ("t.csv", "id,input,cost\na,diff 1,2\nTotal,1,2\n", "looks like a total"),
        ("t.csv", "id,input,expected\na,diff 1,reject\nTOTAL:,,1\n", "looks like a total"),
        ("t.csv", pointer, "git lfs pull"),
        ("t.jsonl", pointer, "git lfs pull"),
        ("t.yaml", pointer, "git lfs pull"),
        ("t.xlsx", pointer, "git lfs pull"),
    ] {
        let project = Project::reviewer(&server, 0);
        project.write(&format!("suites/reviewer/{name}"), tasks);
        project.edit(SUITE, "tasks.csv", name);
        project.run("record").exits(2).says(cause);
    }
    assert_eq!(server.calls(), 0);
    let project = Project::reviewer(&server, 2);
    project.append(TASKS, "total,what is the total of 4,approve\n");
    project.run("record --samples 1").exits(0);
}

#[test]
fn a_placeholder_that_nothing_fills_is_named() {
    let server = steady_model();
    let project = Project::reviewer(&server, 0);
    project.write(TASKS, "id,input,question\na,diff 1,Why?\n");
    for written in
        ["{question}", "{{ question }}", "${question}", "$question", "%(question)s", "[QUESTION]"]
    {
        project.write(PROMPT, format!("Answer {written} now."));
        project
            .run("record --force --samples 1")
            .exits(0)
            .says("unfilled-placeholder")
            .says(written);
        assert_eq!(server.take()[0].system(), format!("Answer {written} now."));
    }
    project.write(PROMPT, r#"Read the <question>. Reply {"question": 1} or {verdict}."#);
    assert!(!project.run("status").stdout.contains("unfilled-placeholder"));
    with_input(&project, "Q: {question}");
    project.run("record --force").exits(2).says("`{question}`").says("{{ question }}");
}

#[test]
fn expected_may_be_in_another_unicode_form() {
    let server = Server::start(|_| Answer::text("Verdict: refuse\u{301}"));
    let project = Project::reviewer(&server, 0);
    project.edit(SUITE, "reject", "refusé");
    project.write(TASKS, "id,input,expected\na,x,refuse\u{301}\n");
    project.run("record --samples 1").exits(0);
    assert!(project.read(GOLDEN).contains("\"refusé\":"));
}
