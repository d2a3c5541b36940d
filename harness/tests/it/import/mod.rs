//! `init --from`, and which files `init` finds in a folder.

mod answers;

use crate::project::{CONFIG, Project, findings};
use crate::server::{Answer, Server};
use serde_json::json;

const FROM: &str = "init --from evals/promptfooconfig.yaml";

fn with_config(config: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::empty();
    project.write("evals/promptfooconfig.yaml", config);
    files.iter().for_each(|(name, text)| project.write(&format!("evals/{name}"), text));
    project
}

fn provider(server: &Server) -> String {
    let config = json!({"apiBaseUrl": server.url(), "temperature": 0.5, "stop": ["END"], "apiKey": "sk-mine"});
    format!(
        "providers: [{}, 'exec: run --key sk-mine']\n",
        json!({"id": "openai:chat:small", "config": config})
    )
}

#[test]
fn a_classifier_comes_over_with_its_labels_and_without_its_key() {
    let server = Server::start(|_| Answer::text(r#"{"kind": "bug"}"#));
    let config = "prompts: [file://sort.txt, 'file://made.py:prompt']\ntests: file://tests.csv\n\
                  defaultTest: {vars: {tone: dry}, assert: [{type: is-json}]}\nscenarios: []\n";
    let row = |id, kind| {
        format!("{id},\"{id}, <b>\",javascript: JSON.parse(output).kind === '{kind}',web\n")
    };
    let rows = [row("a", "bug"), row("b", "idea"), row("c", "bug")].concat();
    let tests = format!("__description,Ticket,__expected,__metadata:area\n{rows}");
    let prompt = "Be {{tone}}.\r\nSort: {{ Ticket }}\r\n---\r\nOnly {{Ticket}}{{absent}}\r\n";
    let project =
        with_config(&(provider(&server) + config), &[("sort.txt", prompt), ("tests.csv", &tests)]);
    let mut ran = project.run(FROM).exits(0);
    for left in [
        "assertion `is-json` (3 times)",
        "`scenarios`",
        "`apiKey`",
        "prompt `made.py:prompt`",
        "provider `exec:…`",
    ] {
        ran = ran.says(&format!("left out {left}"));
    }
    assert!(!(ran.stdout + &ran.stderr + &project.read(CONFIG)).contains("sk-mine"));
    assert!(
        project
            .read("suites/sort.toml")
            .ends_with("labels = [\"bug\", \"idea\"]\nfield = \"kind\"\n")
    );
    assert!(
        project
            .read("suites/sort/tasks.yaml")
            .contains("expected: \"idea\"\n  tags: [\"area=web\"]")
    );
    project.run("record --samples 2").exits(0);
    let calls = server.take();
    for sent in ["Be dry.\nSort: a, <b>", "Only c, <b>"] {
        let body = &calls.iter().find(|call| call.user() == sent).expect(sent).body;
        assert_eq!(body["messages"], json!([{"role": "user", "content": sent}]));
        assert_eq!(
            json!([body["model"], body["temperature"], body["stop"]]),
            json!(["small", 0.5, ["END"]])
        );
    }
    let before = project.files("");
    project.run(FROM).exits(2).says("imported already");
    assert_eq!(project.files(""), before);
    project.append("evals/sort.txt", "More.");
    assert!(findings(&project.result("check sort", 1)).contains(&"error[unexercised-edit]".into()));
}

#[test]
fn a_conversation_comes_over_and_lists_are_multiplied_out() {
    let server = Server::start(|_| Answer::text("ok"));
    let turn = |role, content| json!({"role": role, "content": content});
    let chat = |system, user| {
        json!([
            turn("system", system),
            turn("user", "Hi"),
            turn("assistant", "Salut"),
            turn("user", user)
        ])
    };
    let config = "prompts: [file://chat.json, '{% for it in rows %}{{it}}{% endfor %}']\n\
                  tests: [file://more/*.yaml]\n";
    let tests =
        "- vars: {language: [French, Dutch], text: [one, 'file://two.txt'], rows: [1, 2]}\n";
    let prompt = chat("Speak {{language}}.", "{{text}}").to_string();
    let files = [("chat.json", &*prompt), ("more/a.yaml", tests), ("two.txt", "\"two\u{96}\"\n")];
    let project = with_config(&(provider(&server) + config), &files);
    project.run(FROM).exits(0).says("computes with `rows`");
    project.run("record --samples 2").exits(0);
    let calls = server.take();
    assert_eq!(calls.len(), 8);
    assert!(
        calls.iter().any(|call| call.body["messages"] == chat("Speak Dutch.", "\"two\u{96}\""))
    );
}

#[test]
fn a_config_that_cannot_come_over_writes_nothing() {
    let lists: String = (0..7).map(|at| format!("v{at}: [a, b, c, d, e, f, g, h], ")).collect();
    for (config, words) in [
        ("prompts: [file://gone.txt]", "gone.txt: no such file"),
        ("prompts: [file://a.js]", "no prompt that can be brought over"),
        ("prompts: ['Say {{ id }}']", "`id` is reserved"),
        ("- a list", "no prompt"),
        ("prompts: [Say it]\ntests: file://loop.yaml", "cycle"),
        (&format!("prompts: [Say it]\ntests: [vars: {{{lists}}}]"), "limit of 1000000 tasks"),
    ] {
        let project = with_config(config, &[("loop.yaml", "- file://loop.yaml")]);
        let before = project.files("");
        project.run(FROM).exits(2).says(words);
        assert_eq!(project.files(""), before);
    }
    Project::empty().run(&format!("{FROM} prompt.md")).exits(2).says("cannot be used with");
}

#[test]
fn an_agent_needs_no_name_and_no_markdown_is_passed_over_in_silence() {
    let project = Project::empty();
    project.write("team/planner.md", "---\ndescription: Plans\ntools: Read\n---\nPlan.");
    project.write(".claude/agents/web/styler.md", "---\ndescription: Styles\n---\nStyle.");
    project.write("docs/guide.md", "---\ndescription: A page\n---\nRead on.");
    project.write("CHANGELOG/agents/planner.md", "# planner");
    project.run("init .").exits(0).says("left out 1 Markdown file").says("guide.md");
    let status = project.run("status --format json").exits(0).json();
    let roles = status["results"].as_array().unwrap().iter().map(|it| &it["role"]);
    assert_eq!(roles.collect::<Vec<_>>(), ["planner", "routing", "styler"]);
}
