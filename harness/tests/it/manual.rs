//! The README and the manual: their commands run, and their links lead somewhere.

use crate::project::*;
use crate::repository::{Page, pages, read, root};
use crate::server::{Answer, Call, Server};
use regex::Regex;
use serde_json::json;
use std::fs::File;

/// The words after `roledrift` in a line of shell.
fn arguments(line: &str) -> Option<Vec<String>> {
    let (before, command) = line.trim_start_matches("$ ").split_once("roledrift ")?;
    let is_command = before.is_empty() || before.ends_with("| ") || before.ends_with("<(");
    is_command.then(|| shlex::split(command.trim_end_matches(')')).expect("its quotes are closed"))
}

fn is_redirection(word: &str) -> bool {
    ["<", ">", ">>", "|"].contains(&word)
}

#[test]
fn links_lead_to_files_and_headings_and_an_index_lists_every_page() {
    let (pages, mut broken) = (pages(), Vec::new());
    let real = |path: &std::path::Path| path.canonicalize().ok();
    for page in &pages {
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let beside = page.path.parent().unwrap().join(file);
            let target = real(if file.is_empty() { &page.path } else { &beside });
            let mut targets = pages.iter().filter(|it| real(&it.path) == target);
            let has_anchor = targets.any(|it| it.anchors.iter().any(|it| it == anchor));
            if target.is_none() || !anchor.is_empty() && !has_anchor {
                broken.push(format!("{}: {link}", page.path.display()));
            }
        }
        let lists_it = |index: &Page| {
            let folder = index.path.parent().unwrap();
            index.links.iter().any(|link| real(&folder.join(link)) == real(&page.path))
        };
        let mut indexes = pages.iter().filter(|it| it.path.ends_with("README.md"));
        if page.path.starts_with(root().join("docs")) && !indexes.any(lists_it) {
            broken.push(format!("no README.md lists {}", page.path.display()));
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn every_command_parses() {
    // A synopsis has brackets and words in capitals.
    let filled = |span: &String| {
        let span = span.replace(['[', ']', '…'], "").replace("LEVEL", "minor");
        let value = if span.ends_with("--ci") { " github" } else { "" };
        span.replace("--pattern NAME", "--pattern direct") + value
    };
    let (project, mut count) = (Project::empty(), 0);
    for page in pages() {
        let shown = page.blocks.iter().flat_map(|(language, text)| {
            text.lines().filter(move |line| language == "sh" || line.starts_with("$ "))
        });
        // Two words in a sentence only name a command, or a job in CI.
        let spans = page.spans.iter().map(filled).filter(|span| span.split(' ').count() > 2);
        for line in shown.map(String::from).chain(spans) {
            let Some(words) = arguments(&line) else { continue };
            let words = words.iter().map(String::as_str).take_while(|it| !is_redirection(it));
            // Only a line that parses gets as far as the folder, where it stops.
            let ran = Ran::of(&mut project.command(["-C", "nowhere"].into_iter().chain(words)));
            let parses = ran.code == 0 || ran.stderr.starts_with("error: nowhere: ");
            assert!(parses, "{}: {line}\n{}", page.path.display(), ran.stderr);
            count += 1;
        }
    }
    assert!(count > 60, "only {count} commands were found");
}

/// Gives each role one of its labels, by the length of the task.
fn model(call: &Call) -> Answer {
    let is_even = call.user().len().is_multiple_of(2) != call.system().contains("Flip");
    match call.system().contains("billing") {
        true => Answer::text(if is_even { "billing" } else { "shipping" }),
        false => {
            let field = if call.system().contains("reason") { "reason" } else { "notes" };
            let verdict = if is_even { "approve" } else { "reject" };
            Answer::text(json!({"verdict": verdict, field: "ok"}).to_string())
        }
    }
}

fn config(server: &Server) -> String {
    let carriers = ["local", "cheap"].map(|name| carrier(name, name, server)).concat();
    format!("[gate]\nmargin = 0.4\nsamples = 3\n{carriers}")
}

/// The roles, versions and files that the manual's examples name.
fn examples(server: &Server) -> Project {
    let project = Project::reviewer(server, 12);
    project.write(CONFIG, config(server));
    project.write("suites/other.md", "Sort.\n");
    for role in ["triage", "planner"] {
        project.write(
            &format!("suites/{role}.toml"),
            project.read(SUITE).replace("reviewer/prompt", "other"),
        );
    }
    project.append(
        SUITE,
        "schema = { type = \"object\", properties = { verdict = {}, notes = {} } }\n",
    );
    project.run("record").exits(0);
    project.append(PROMPT, "Flip.\n");
    project.append("suites/other.md", "Flip.\n");
    project.run("accept").exits(0).says("1.1.0");
    project.append(PROMPT, "Give a reason.\n");
    project.edit(SUITE, "notes", "reason");
    project.run("accept reviewer").exits(0).says("2.0.0");
    project.write(
        "adapters/reviewer.toml",
        "canonical = 2\n[from.1]\nrename = { notes = \"reason\" }\n",
    );
    let steps = "[[steps]]\nrole = \"planner\"\ncheckpoint = true\n[[steps]]\nrole = \"triage\"\nneeds = \"planner\"\n";
    project.write(
        "suites/ship.toml",
        format!("version = \"1.0.0\"\ntasks = \"reviewer/tasks.csv\"\n{steps}"),
    );
    project.run("record ship").exits(0);

    let stamp = json!({"role": "reviewer", "impl_version": "1.0.0"});
    let artifact = json!({"id": "art-b", "payload": {"verdict": "approve", "notes": "ok"}, "produced_by": stamp});
    project.write("artifacts.jsonl", artifact.to_string());
    project.run("graph ingest artifacts.jsonl").exits(0);
    project.run("migrate reviewer --to 2").exits(0);
    project.run("check --output check.json").exits(0);
    project.write("today.csv", tasks_csv(0..2));
    project.write(
        "tasks.jsonl",
        (0..40).map(|n| format!("{{\"id\": \"{n}\", \"input\": \"diff\"}}\n")).collect::<String>(),
    );
    let rows = "task,verdict,model\na,approve,old\na,reject,new\n";
    ["march.csv", "june.csv", "runs.csv"].iter().for_each(|file| project.write(file, rows));
    project.run("drift triage").exits(0);
    project
}

/// What the pages on starting a project take to be there.
fn unstarted(server: &Server) -> Project {
    let project = Project::empty();
    project
        .write(".claude/agents/helper.md", "---\nname: helper\ndescription: Helps\n---\nHelp.\n");
    project.write(
        "prompts/triage.prompt.yml",
        "messages: [{role: system, content: Sort.}, {role: user, content: '{{input}}'}]\n",
    );
    let provider = json!({"id": "openai:chat:small", "config": {"apiBaseUrl": server.url()}});
    let promptfoo = json!({"prompts": ["Sort {{it}}"], "providers": [provider], "tests": [{"vars": {"it": "a"}}]});
    project.write("promptfooconfig.yaml", promptfoo.to_string());
    let turns = [("system", "Sort."), ("user", "a"), ("assistant", "b")];
    let turns = turns.map(|(role, content)| json!({"role": role, "content": content}));
    project.write("traces.jsonl", json!({"model": "small", "messages": turns}).to_string());
    project
}

fn copy(project: &Project) -> Project {
    let copy = Project::empty();
    for (path, bytes) in project.files("") {
        copy.write(path.strip_prefix(project.path("")).unwrap().to_str().unwrap(), bytes);
    }
    copy
}

/// Runs a line as a shell would. What is piped into it is a prompt.
fn run(project: &Project, line: &str, words: &[String]) -> Ran {
    let mut command =
        project.command(words.iter().map(String::as_str).take_while(|it| !is_redirection(it)));
    if line.contains("| roledrift") {
        project.write("piped.md", project.read(PROMPT) + "Be fair.\n");
        command.stdin(File::open(project.path("piped.md")).unwrap());
    }
    for pair in words.windows(2) {
        let file = project.path(&pair[1]);
        match pair[0].as_str() {
            "<" => command.stdin(File::open(file).unwrap()),
            ">>" => command.stdout(File::options().create(true).append(true).open(file).unwrap()),
            _ => continue,
        };
    }
    Ran::of(&mut command)
}

#[test]
fn each_block_of_commands_runs() {
    // These need a real model, a program, a branch or another tool's results, and have tests of their own.
    let only_parsed = r"roledrift (demo|capture|probe|check --base|diff \w+\.json )";
    let only_parsed = Regex::new(only_parsed).unwrap();
    let server = Server::start(model);
    let (examples, mut count) = (examples(&server), 0);
    for page in pages() {
        for block in
            page.blocks_of("sh").filter(|it| it.contains("roledrift ") && !only_parsed.is_match(it))
        {
            let starts = block.contains("roledrift init");
            let project = if starts { unstarted(&server) } else { copy(&examples) };
            if block.contains("roledrift explain") {
                project.append(PROMPT, "Be brief.\n");
            }
            let block = block.replace("[ROLE…]", "").replace("GIT_URL", "https://git.example/it");
            for line in block.lines() {
                let Some(words) = arguments(line) else { continue };
                let ran = run(&project, line, &words);
                // A comparison may find a shift, or too few tasks.
                let compares = words[0] == "diff" && [1, 3].contains(&ran.code);
                assert!(ran.code == 0 || compares, "{}: {line}\n{ran:#?}", page.path.display());
                if words[0] == "init" && !line.contains("--from") {
                    project.write(CONFIG, config(&server));
                }
                // Traces name a model, and no address.
                if line.contains("--from traces") {
                    project.append(CONFIG, &format!("base_url = \"{}\"\n", server.url()));
                }
                assert!(project.read(CONFIG).contains(&server.url()), "{line} names another model");
                count += 1;
            }
        }
    }
    assert!(count > 40, "only {count} commands were run");
}

#[test]
fn the_table_of_rules_is_what_the_code_declares() {
    let file = root().join("docs/reference/rules.md");
    let page = read(&file);
    let start = page.find("| Rule | Level |").unwrap();
    let end = start + page[start..].find("\n\n").unwrap() + 1;
    let expected = format!("{}{}{}", &page[..start], roledrift::cli::rules_table(), &page[end..]);
    assert_generated(&file, &expected);
}

// Without the embedded model, `demo` is described otherwise.
#[cfg(feature = "embedded")]
#[test]
fn the_page_of_commands_is_what_help_prints() {
    let project = Project::empty();
    let help = |command: &str| {
        let printed = project.run(&format!("{command} -h")).exits(0).stdout;
        printed.lines().map(|line| line.trim_end().replace(".exe", "") + "\n").collect::<String>()
    };
    let name = Regex::new(r"(?m)^  ([a-z]+)  ").unwrap();
    let listed = |help: &str| {
        let names = name.captures_iter(help).map(|it| it[1].to_owned());
        names.filter(|it| it != "help").collect::<Vec<_>>()
    };
    let top = help("");
    let mut page = format!(
        "# Commands\n\nThis page is what `-h` prints. A command's list leaves out the options that all commands have.\n\n```text\n{top}```\n"
    );
    let mut commands = listed(&top);
    let at = commands.iter().position(|it| it == "graph").unwrap() + 1;
    commands.splice(at..at, listed(&help("graph")).iter().map(|it| format!("graph {it}")));
    for command in commands {
        let printed = help(&command);
        let sections = printed.split("\n\n").filter(|it| !it.starts_with("Global options:"));
        let own = sections.collect::<Vec<_>>().join("\n\n");
        page += &format!("\n## {command}\n\n```text\n{}\n```\n", own.trim_end());
    }
    assert_generated(&root().join("docs/reference/commands.md"), &page);
}

fn assert_generated(file: &std::path::Path, expected: &str) {
    match std::env::var_os("ROLEDRIFT_WRITE_DOCS") {
        Some(_) => std::fs::write(file, expected).unwrap(),
        None => assert!(read(file) == expected, "run this test with ROLEDRIFT_WRITE_DOCS=1"),
    }
}
