//! The formats, `--output`, and `report`.

use crate::project::*;
use crate::server::{Answer, Server};
use quick_xml::events::Event;
use serde_json::json;

/// The names of the elements, once a parser has read them all.
fn elements(xml: &str) -> Vec<String> {
    let is_legal = |it: char| it == '\n' || (it >= ' ' && !matches!(it, '\u{fffe}' | '\u{ffff}'));
    assert!(xml.chars().all(is_legal), "{xml:?}");
    let (mut reader, mut names) = (quick_xml::Reader::from_str(xml), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Eof => return names,
            Event::Start(tag) => {
                assert!(tag.attributes().all(|it| it.is_ok()), "{xml}");
                names.push(tag.split(' ').next().unwrap().to_owned());
            }
            _ => {}
        }
    }
}

fn shifted(server: &Server) -> Project {
    let project = Project::recorded(server, 10);
    project.append(PROMPT, "flip-4\n");
    project
}

#[test]
fn each_format_of_a_shift() {
    let server = steady_model();
    let project = shifted(&server);
    let mut saved = project.run("check --format json").exits(1).json();
    saved["results"][0]["seconds"] = json!(1.5);
    project.write("saved.json", saved.to_string());
    for format in ["markdown", "junit", "github"] {
        let shown = project.run(&format!("report saved.json --format {format}")).exits(0).stdout;
        insta::assert_snapshot!(format, shown);
        project.run(&format!("check --format {format}")).exits(1).says("unbumped-shift");
    }
}

#[test]
fn sarif_puts_a_finding_on_the_changed_lines_of_the_prompt() {
    let server = steady_model();
    let (repository, project) = (Project::empty(), Project::recorded(&server, 10));
    project.run("check --output clean.sarif").exits(0);
    assert!(project.read("clean.sarif").contains(r#""results": []"#));
    let prompt = project.read(PROMPT);
    project.write(PROMPT, format!("One.\nTwo.\n{prompt}flip-4\n"));
    crate::base::git(&repository, "init");
    std::fs::rename(project.path(""), repository.path("team#1")).unwrap();
    let ran = repository.run("-C team#1 check --format sarif --output - --output a.sarif.json");
    let ran = ran.exits(1);
    assert_eq!(ran.stdout, repository.read("team#1/a.sarif.json"));

    let run = ran.json()["runs"][0].take();
    let result = &run["results"][0];
    assert_eq!(
        [&result["ruleId"], &run["tool"]["driver"]["rules"][0]["id"]],
        ["unbumped-shift"; 2]
    );
    assert_eq!(result["level"], "error");
    assert!(result["message"]["text"].as_str().unwrap().contains("roledrift accept reviewer"));
    let [first, other] =
        ["locations", "relatedLocations"].map(|it| &result[it][0]["physicalLocation"]);
    assert_eq!(first["artifactLocation"]["uri"], "team%231/suites/reviewer/prompt.md");
    assert_eq!(first["region"], json!({"startLine": 1, "endLine": 2}));
    let last = prompt.lines().count() + 3;
    assert_eq!(other["region"], json!({"startLine": last, "endLine": last}));

    let run =
        repository.run("-C team#1 check {[a](b)} --format sarif").exits(2).json()["runs"][0].take();
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    assert!(
        run["results"][0]["message"]["text"].as_str().unwrap().contains("{{[a] (b)}}"),
        "{run}"
    );
}

#[test]
fn one_run_writes_several_and_report_writes_them_again_with_no_call() {
    let server = steady_model();
    let project = shifted(&server);
    let line = "check --format github --output notes --output new/a.md --output a.XML --output a.json --output a.txt --output a.htm";
    let ran = project.run(line).exits(1);
    assert_eq!(ran.stdout, project.read("a.txt"));
    assert!(project.read("notes").contains("\n::error file="));
    server.take();
    project.run("check --dry-run").exits(1).says("34 reused");
    project.run("status").exits(0);
    for (format, file) in
        [("markdown", "new/a.md"), ("junit", "a.XML"), ("json", "a.json"), ("html", "a.htm")]
    {
        let again = project.run(&format!("report --format {format}")).exits(0);
        assert_eq!(again.stdout, project.read(file));
    }
    assert_eq!(server.calls(), 0);

    let ran = project.run("check --format junit --format json --output b.xml").exits(1);
    assert_eq!(ran.json()["command"], "check");
    let ran = project.run("check --format json --output - --output b.md").exits(1);
    assert_eq!(ran.json()["command"], "check");

    project.run("check nobody --output c.txt --output c.xml --output c.md").exits(2);
    project.run("report").exits(0).says("unknown role `nobody`");
    assert!(["c.txt", "c.md"].iter().all(|it| project.read(it).contains("unknown role")));
    assert!(elements(&project.read("c.xml")).contains(&"error".into()));
}

#[test]
fn an_output_that_cannot_be_written_is_refused_before_any_call() {
    let server = steady_model();
    let project = shifted(&server);
    for (line, cause) in [
        ("check --output suites", "it is a folder"),
        ("check --output new/", "it is a folder"),
        ("check --output roledrift.toml/a.md", "cannot be written"),
        ("check --output a.pdf", "its extension names none"),
        ("check --output a.md --output suites/../a.md", "named twice"),
        ("check --format json --format junit", "only one format"),
        ("check --format github --format markdown --output a.md", "would get github"),
        ("--output a.md check --output a.xml", "both sides"),
    ] {
        project.run(line).exits(2).says(cause);
    }
    assert_eq!((server.calls(), project.path("a.md").exists()), (0, false));
}

#[cfg(unix)]
#[test]
fn a_pipe_is_written_into() {
    let project = Project::recorded(&steady_model(), 4);
    Ran::of(std::process::Command::new("mkfifo").arg(project.path("pipe"))).exits(0);
    let pipe = project.path("pipe");
    let reading = std::thread::spawn(|| std::fs::read_to_string(pipe).unwrap());
    project.run("check --format markdown --output pipe").exits(0);
    assert!(!project.path("pipe").is_file());
    assert!(reading.join().unwrap().starts_with("## roledrift check: passed"));
}

#[test]
fn report_names_what_is_wrong_with_a_file() {
    let project = Project::reviewer(&steady_model(), 4);
    project.run("report").exits(2).says("no run to report");
    for (text, cause) in [
        ("task,verdict", "is not a result"),
        (r#"{"command": "check"}"#, "has no format"),
        (r#"{"format": 2, "results": 7}"#, "upgrade"),
        (r#"{"format": 1, "command": "a", "results": [], "b": 1}"#, "`b` cannot be read back"),
    ] {
        project.write("saved.json", text);
        project.run("report saved.json").exits(2).says(cause);
    }
    // As PowerShell's `>` saves it.
    let saved = format!("\u{feff}{}", project.run("check --format json").stdout);
    project
        .write("saved.json", saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    project.run("report saved.json").exits(0).says("golden-missing");
}

#[test]
fn an_undecided_or_unfinished_check_is_no_pass_in_any_format() {
    let project = Project::empty();
    let down = json!({"exit": 4, "message": "carrier down", "remedy": null});
    for (result, title, element) in [
        (json!({"role": "a", "behavior": "undecided"}), "undecided", "failure"),
        (json!({"role": "a", "error": down}), "could not finish", "error"),
    ] {
        project.write(
            "a.json",
            json!({"format": 1, "command": "check", "results": [result]}).to_string(),
        );
        project
            .run("report a.json --format markdown")
            .says(&format!("## roledrift check: {title}"));
        project.run("report a.json --format github").says("::error ");
        project.run("report a.json --format sarif").says(r#""level": "error""#);
        assert_eq!(elements(&project.run("report a.json --format junit").stdout)[3], element);
    }
}

#[test]
fn prompts_tasks_and_replies_stay_text() {
    const ODD: &str = "@team ![a](b) <img src=x> ]]> a|b 5%0A \u{1}\u{ffff}\n```\n</details>\n::error::x\n##[error]x";
    let server = Server::start(|call| Answer::text(format!("{ODD}\nVerdict: {}", verdict(call))));
    let project = Project::reviewer(&server, 10);
    project.edit(TASKS, "t000,diff", &format!("\"{}\",diff", ODD.replace('\u{1}', "\u{1b}")));
    project.run("record").exits(0);
    project.append(PROMPT, &format!("flip-4\n{}\n", ODD.replace('\u{1}', "")));
    let ran = project.run("check --output a.md --output a.xml").exits(1);
    assert!(ran.stdout.contains("@team"));

    assert_eq!(
        elements(&project.read("a.xml")),
        ["testsuites", "testsuite", "testcase", "failure"]
    );

    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
    let (markdown, mut html, mut is_fenced) = (project.read("a.md"), Vec::new(), false);
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_fenced = true,
            Event::End(TagEnd::CodeBlock) => is_fenced = false,
            Event::Start(Tag::Image { .. } | Tag::Link { .. }) => panic!("{markdown}"),
            Event::Html(text) | Event::InlineHtml(text) => html.push(text),
            Event::Text(text) => assert!(is_fenced || !text.contains('@'), "{markdown}"),
            _ => {}
        }
    }
    assert_eq!(html.len(), 2, "{markdown}");

    let log = project.run("report --format github").stdout + &markdown;
    let commands: Vec<&str> = log.lines().filter(|it| it.trim_start().starts_with("::")).collect();
    assert!(commands.len() == 1 && commands[0].contains("5%250A") && !log.contains("##["), "{log}");
}

#[test]
fn markdown_fits_a_comment_and_keeps_what_failed() {
    let project = Project::empty();
    let change = json!({"part": "prompt", "summary": "prompt", "diff": "+é`\n".repeat(5000)});
    let role = |n| json!({"role": format!("r{n}"), "behavior": "same", "changes": [change]});
    for roles in [30, 1500] {
        let mut results: Vec<_> = (0..roles).map(role).collect();
        results.iter_mut().skip(30).for_each(|it| it["changes"][0]["diff"] = json!("+a"));
        results[roles - 1]["findings"] =
            json!([{"rule": "unbumped-shift", "level": "error", "message": "a"}]);
        project.write(
            "a.json",
            json!({"format": 1, "command": "check", "results": results}).to_string(),
        );
        let markdown = project.run("report a.json --format markdown").exits(0).stdout;
        assert!((50_000..61_000).contains(&markdown.len()), "{}", markdown.len());
        assert!(markdown.contains("unbumped-shift") && markdown.contains("Cut short"));
        assert_eq!(markdown.matches("<details>").count(), markdown.matches("</details>").count());
    }
}

#[test]
fn no_output_replaces_a_file_of_the_project() {
    let project = Project::recorded(&steady_model(), 2);
    let golden = "golden/reviewer/1.0.0.json";
    for (command, file) in [
        ("check", PROMPT),
        ("check", golden),
        ("export reviewer", golden),
        ("run reviewer --input 1", TASKS),
    ] {
        let before = project.read(file);
        project.run(&format!("{command} --output {file}")).exits(2).says("project's own files");
        assert_eq!(project.read(file), before);
    }
}
