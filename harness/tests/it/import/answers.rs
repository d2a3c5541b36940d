//! What `init` makes of tests' answers and variables, of new models, and of files that are no prompts.

use crate::project::{CONFIG, Project, Ran};
use crate::server::{Answer, Server};
use serde_json::{Value, json};

const FROM: &str = "init --from config.yaml";

fn imported(config: &str) -> (Project, Ran) {
    let project = Project::empty();
    project.write("config.yaml", config);
    let ran = project.run(FROM);
    (project, ran)
}

/// A test for each of `answers`, with that in place of `@` in `assertion`.
fn config(prompt: &str, assertion: &str, answers: &[&str]) -> String {
    let test = |(at, answer): (usize, &&str)| {
        let assertion = assertion.replace('@', answer);
        format!("- vars: {{text: t{at}, gold: {answer}}}\n  assert: [{assertion}]\n")
    };
    let tests: String = answers.iter().enumerate().map(test).collect();
    format!("prompts: ['{prompt} {{{{ text }}}}']\ntests:\n{tests}")
}

fn verdict(project: &Project) -> String {
    project.read("suites/prompt.toml").split_once("[verdict]\n").unwrap().1.into()
}

#[test]
fn answers_of_any_type_become_labels_that_replies_are_read_as() {
    for [one, other] in [["0", "1"], ["false", "true"], ["N/A", "ok"], ["-1", "C++"]] {
        let server = Server::start(move |_| Answer::text(one));
        let provider = json!({"id": "openai:small", "config": {"apiBaseUrl": server.url()}});
        let tests = config("Sort:", "{type: equals, value: @}", &[one, other, one, other]);
        let (project, ran) = imported(&format!("providers: [{provider}]\n{tests}"));
        ran.exits(0);
        assert_eq!(verdict(&project), format!("labels = [\"{one}\", \"{other}\"]\n"));
        assert_eq!(project.read("suites/prompt/tasks.yaml").matches("\n  expected: \"").count(), 4);
        let recorded = project.run("record --samples 2").exits(0);
        assert!(!(recorded.stdout + &recorded.stderr).contains("unreadable"), "{one}");
    }
}

#[test]
fn each_usual_way_to_assert_an_answer_gives_labels() {
    let code = |kind: &str, code: &str| json!({"type": kind, "value": code}).to_string();
    for (assertion, field) in [
        ("{type: icontains, value: @}".into(), ""),
        ("{type: starts-with, value: '{{ gold }}'}".into(), ""),
        ("{type: contains-any, value: [@]}".into(), ""),
        ("{type: regex, value: '^@$'}".into(), ""),
        ("{type: assert-set, assert: [{type: is-json}, {type: equals, value: @}]}".into(), ""),
        (
            "{type: contains, value: a}, {type: equals, value: @, transform: output.trim()}".into(),
            "",
        ),
        (code("javascript", "output.trim().toLowerCase() === '@'"), ""),
        (code("javascript", "output.includes(context.vars.gold)"), ""),
        ("{type: equals, value: {kind: @}}".into(), "kind"),
        ("{type: equals, value: @, transform: JSON.parse(output).a.b}".into(), "a.b"),
        (code("javascript", "output.kind === context.vars.gold"), "kind"),
        (code("python", "json.loads(output)['kind'] == context['vars']['gold']"), "kind"),
    ] {
        let (project, ran) =
            imported(&config("Sort:", &assertion, &["spam", "ham", "spam", "ham"]));
        let is_unused = ran.exits(0).stdout.contains("`gold`, which is unused");
        assert_eq!(is_unused, !assertion.contains("gold"), "{assertion}");
        let field = if field.is_empty() { String::new() } else { format!("field = \"{field}\"\n") };
        assert_eq!(
            verdict(&project),
            format!("labels = [\"ham\", \"spam\"]\n{field}"),
            "{assertion}"
        );
    }
    let project = Project::empty();
    project.write("config.yaml", "prompts: ['Sort: {{text}}']\ntests: file://tests.csv");
    project.write(
        "tests.csv",
        "text,__expected\na,icontains: spam\nb,icontains: ham\nc,icontains: spam\n",
    );
    project.run(FROM).exits(0).says("replies are now read as labels (ham, spam)");
}

#[test]
fn keywords_are_no_labels_and_doubtful_answers_are_kept_in_comments() {
    let (two, five) = (["spam", "ham", "spam", "ham"], ["echo", "map", "egg", "fire", "echo"]);
    for (assertion, answers) in [
        ("{type: icontains, value: @}", &five[..]),
        ("{type: icontains, value: @}, {type: icontains, value: because}", &two),
        ("{type: not-equals, value: @}", &two),
        ("{type: equals, value: @, transform: 'output.slice(4)'}", &two),
        ("{type: javascript, value: 'output.length === @'}", &["1", "2", "1", "2"]),
    ] {
        let (project, ran) = imported(&config("Say:", assertion, answers));
        ran.exits(0).says("left out assertion");
        assert!(verdict(&project).starts_with("# labels = [\"approve\""), "{assertion}");
    }
    let of =
        |prompt| imported(&config(prompt, "{type: equals, value: @}", &["spam", "ham", "other"]));
    let labels = "labels = [\"ham\", \"other\", \"spam\"]\n";
    let (project, ran) = of("Sort:");
    ran.exits(0).says("uncomment");
    assert_eq!(verdict(&project), format!("# {labels}"));
    assert!(project.read("suites/prompt/tasks.yaml").contains("# expected: \"other\""));
    assert_eq!(verdict(&of("Say Spam, ham or other:").0), labels);
}

#[test]
fn variables_fill_one_another_and_those_that_meet_nothing_are_named() {
    let with = |vars: &str| imported(&format!("prompts: ['Sort: {{{{ text }}}}']\ntests: {vars}"));
    for (vars, text) in [
        ("{product: kettle, text: 'My {{ product }} leaks'}", "My kettle leaks"),
        ("{a: '{{b}}', b: x, text: '{{a}} {{ b | upper }}'}", "x X"),
        ("{user: {name: Ann}, text: 'Hi {{ user.name }}'}", "Hi Ann"),
    ] {
        let (project, ran) = with(&format!("[vars: {vars}]"));
        assert!(!ran.exits(0).stdout.contains("left out"), "{vars}");
        assert_eq!(project.read("suites/prompt/tasks.yaml"), format!("- text: \"{text}\"\n"));
    }
    for (tests, words) in [
        ("[vars: {text: '{{ text }} {{ gone }}'}]", "`text`, which stays as written"),
        ("[vars: {txt: a}]", "no test sets `text`"),
        ("[vars: {txt: a}]", "`txt`, which is unused"),
        ("[vars: {txt: a}, vars: {text: b}]", "`text` is empty in 1 of 2 tasks"),
        ("[vars: {text: a, assert: [{type: equals, value: b}]}]", "`assert`, which is unused"),
    ] {
        with(tests).1.exits(0).says(words);
    }
    let (_, ran) =
        imported("prompts: ['Be {{ env.TONE }}']\nenv: {TONE: dry}\ntests: [vars: {a: b}]");
    assert!(!ran.exits(2).says("`env.TONE`").stderr.contains("dry"));
    imported("prompts: ['Hi {{ user.name }}']\ntests: [vars: {a: b}]")
        .1
        .exits(2)
        .says("`user.name`");
}

#[test]
fn a_github_file_gives_labels_and_a_placeholder_with_spaces_is_named() {
    let project = Project::empty();
    let data = "[{input: a, kind: spam}, {input: b, kind: ham}, {input: c, kind: spam}]";
    let file = format!(
        "messages: [{{role: user, content: 'Sort: {{{{ input }}}}'}}]\ntestData: {data}\n\
         evaluators: [{{name: right, string: {{equals: '{{{{kind}}}}'}}}}]\n"
    );
    project.write("sort.prompt.yml", file);
    project.run("init --from sort.prompt.yml").exits(2).says("run roledrift init sort.prompt.yml");
    project.run("init sort.prompt.yml").exits(0).says("`testData` has `input`, but the spaces");
    assert!(project.read("suites/sort.toml").ends_with("\nlabels = [\"ham\", \"spam\"]\n"));
    assert!(project.read("suites/sort/tasks.yaml").contains("input: \"b\"\n  expected: \"ham\""));
}

#[test]
fn a_program_or_data_is_not_adopted_as_a_prompt() {
    for (file, text, words) in [
        ("app.py", "import os", "`command` carrier"),
        ("agent", "#!/bin/sh\n", "is a program"),
        ("traces.jsonl", "{\"messages\": []}\n", "init --from traces.jsonl"),
        ("evals.yaml", "prompts: [a]\ntests: []\n", "init --from evals.yaml"),
        ("tasks.csv", "id,input\n", "a suite's `tasks`"),
    ] {
        let project = Project::empty();
        project.write(file, text);
        project.run(&format!("init {file}")).exits(2).says(words);
        assert_eq!(project.files("").len(), 1);
    }
}

#[test]
fn a_new_model_gets_the_api_and_the_parameters_that_it_takes() {
    let carriers = |project: &Project| -> Value {
        toml::from_str::<Value>(&project.read(CONFIG)).unwrap()["carriers"].take()
    };
    let ids = ["anthropic:messages:claude-opus-4-7", "anthropic:claude-haiku-4-5", "openai:gpt-6"];
    let providers = json!(ids.map(|id| json!({"id": id, "config": {"temperature": 0}})));
    let (project, ran) = imported(&format!("prompts: [Say it]\nproviders: {providers}"));
    ran.exits(0).says("which that model refuses");
    let made = carriers(&project);
    assert_eq!(made["claude-opus-4-7"].get("temperature"), None);
    assert_eq!(made["claude-haiku-4-5"]["temperature"], 0);
    assert_eq!(made["gpt-6"], json!({"api": "openai-responses", "model": "gpt-6"}));

    let project = Project::empty();
    project.write("a.prompt", "---\nmodel: gpt-6\nconfig: {temperature: 0}\n---\nSay {{x}}");
    project.write("b.prompt", "---\nmodel: gpt-4.1\n---\nSay {{x}}");
    project
        .run("init .")
        .exits(0)
        .says("a.prompt sets a temperature or top-p, which `gpt-6` refuses");
    let made = carriers(&project);
    assert_eq!([&made["gpt-6"]["api"], &made["gpt-4.1"]["api"]], ["openai-responses", "openai"]);
}
