//! Mistakes in what users write and type, and files as they really save them.

use crate::project::{CONFIG, GOLDEN, PROMPT, Project, SUITE, TASKS, steady_model};
use crate::server::{Answer, Server};

/// Makes each edit of `file` in turn: old text, new text, the line at fault, and the remedy.
#[track_caller]
fn assert_refused(file: &str, mistakes: &[(&str, &str, usize, &str)]) {
    let server = steady_model();
    let project = Project::reviewer(&server, 4);
    let clean = project.read(file);
    for (old, new, line, remedy) in mistakes {
        project.edit(file, old, new);
        for command in ["record", "check", "accept", "status"] {
            project.run(command).exits(2).says(&format!("{file}:{line}: ")).says(remedy);
        }
        project.write(file, &clean);
    }
    assert_eq!(server.calls(), 0);
    assert!(project.files("golden").is_empty());
}

#[test]
fn a_mistake_in_the_config_names_its_line_and_remedy() {
    assert_refused(
        CONFIG,
        &[
            ("samples", "sampels", 2, "did you mean `samples`?"),
            ("[carriers.", "[carrier.", 4, "did you mean `carriers`?"),
            ("model =", "modle =", 6, "did you mean `model`?"),
            ("openai", "opnai", 5, "did you mean `openai`?"),
            ("model = \"steady\"\n", "", 4, "add model ="),
            ("20", "\"20\"", 2, "without quotes"),
            ("20", "0", 2, "20 suits most roles"),
            ("samples = 20", "margin = 10", 2, "0.10 for 10%"),
            ("samples = 20", "margin = 10%  # or so", 2, "0.10 for 10%"),
            ("\"steady\"", "steady", 6, "text goes in quotes"),
            ("\"steady\"", "“steady”", 6, "straight quotes"),
            ("model =", "model\u{a0}=", 6, "no-break space"),
            ("[gate]", "```toml\n[gate]", 1, "remove the ``` lines"),
            ("[gate]\n", "[gate]\r", 1, "CR alone"),
            ("http://", "", 7, "write one like"),
            ("samples", "<<<<<<< HEAD\nsamples", 2, "finish the merge"),
        ],
    );
}

#[test]
fn a_mistake_in_a_suite_names_its_line_and_remedy() {
    assert_refused(
        SUITE,
        &[
            ("1.0.0", "1.0", 1, "three numbers"),
            ("prompt =", "promt =", 2, "did you mean `prompt`?"),
            ("prompt.md", "missing.md", 2, "relative to the suite's file"),
            ("reviewer/prompt", "reviewer\\prompt", 2, "write paths with /"),
            ("\"local\"", "\"locl\"", 4, "did you mean `local`?"),
            ("\"reject\"", "\"Approve\"", 7, "must differ in more than letter case"),
            ("labels", "watch = \"*.md\"\nlabels", 7, "move it above the first [table]"),
        ],
    );
}

#[test]
fn a_mistake_in_the_tasks_names_its_line_and_remedy() {
    assert_refused(
        TASKS,
        &[
            ("t002", "t000", 4, "give each task its own id"),
            ("1,reject", "1,rejct", 3, "did you mean `reject`?"),
            ("diff 1", "diff, 1", 3, "put double quotes around"),
            ("diff 3", "\"diff 3", 5, "put the whole cell in double quotes"),
            ("diff 2", "", 4, "give it `input`"),
        ],
    );
}

#[test]
fn a_mistake_in_one_role_stops_the_calls_of_all() {
    let server = steady_model();
    let project = Project::reviewer(&server, 4);
    project.write("suites/writer.toml", project.read(SUITE).replace("tasks =", "task ="));
    project.run("record").exits(2).says("suites/writer.toml:3: ");
    assert_eq!(server.calls(), 0);
}

#[test]
fn a_carrier_that_is_down_exits_4_and_leaves_no_verdict() {
    for answer in [Answer::hang_up(), Answer::raw(503, "approve")] {
        let is_up = |call: &crate::server::Call| !call.system().contains("outage");
        let server =
            Server::start(
                move |call| if is_up(call) { Answer::text("approve") } else { answer.clone() },
            );
        let project = Project::reviewer(&server, 4);
        project.append(CONFIG, "retries = 0\n");
        project.run("record").exits(0);
        let before = (project.files("golden"), project.read(SUITE));
        project.append(PROMPT, "outage\n");
        for command in ["check", "accept", "accept --bump minor", "record --force"] {
            project.run(command).exits(4).says("local");
        }
        let result = project.result("check", 4);
        assert!(result["behavior"] != "same" && result["behavior"] != "shifted", "{result}");
        assert_eq!((project.files("golden"), project.read(SUITE)), before);
    }
}

#[test]
fn a_golden_that_cannot_be_trusted_is_refused_by_name_and_kept() {
    let server = steady_model();
    let project = Project::recorded(&server, 4);
    let golden = project.read(GOLDEN);
    project.append(PROMPT, "Be brief.\n");
    for (text, cause, remedy) in [
        (String::new(), "is damaged", "restore it"),
        (golden[..golden.len() / 2].into(), "is damaged", "restore it"),
        (golden.replace("Review the diff", "Skim the diff"), "is damaged", "restore it"),
        (
            format!("<<<<<<< HEAD\n{golden}=======\n{golden}>>>>>>> topic\n"),
            ":1: holds merge-conflict markers",
            "side whole",
        ),
        (golden.replacen("\"format\": 2", "\"format\": 3", 1), "has format 3", "upgrade"),
        (r#"{"format": 3, "another": "shape"}"#.into(), "has format 3", "upgrade"),
    ] {
        project.write(GOLDEN, &text);
        for command in ["status", "check", "record", "accept", "diff reviewer@1.0.0 reviewer@1.0.0"]
        {
            project.run(command).exits(2).says(GOLDEN).says(cause).says(remedy);
        }
        assert_eq!(project.read(GOLDEN), text);
    }
    project.write(GOLDEN, &golden);
    project.write("golden/reviewer/v1.1.0.json", &golden);
    project.run("check").exits(2).says("v1.1.0.json").says("rename it to 1.1.0.json");
    assert_eq!(server.calls(), 0);
}

#[test]
fn json_is_one_object_on_an_error_too() {
    let project = Project::empty();
    project.write("broken/roledrift.toml", "[gate]\nmargn = 0.1\n");
    for (line, command, message) in [
        ("-C broken check --format json", "check", "roledrift.toml:2: unknown key `margn`"),
        ("-C absent status --format json", "status", "absent"),
        ("diff a.csv b.csv --format json", "diff", "a.csv: no such file"),
        ("check --fast --format json", "check", "'--fast'"),
        ("--format=json diff a.csv", "diff", "<AFTER>"),
        ("chek --format json", "", "'chek'"),
    ] {
        let printed = project.run(line).exits(2).json();
        assert_eq!(printed["format"], 1);
        assert_eq!(printed["command"], command);
        assert_eq!(printed["results"], serde_json::json!([]));
        assert_eq!(printed["error"]["exit"], 2);
        assert!(printed["error"]["message"].as_str().unwrap().contains(message), "{printed}");
    }
    assert_eq!(project.run("check --fast").exits(2).stdout, "");
}

#[test]
fn files_saved_on_windows_are_untouched_and_accept_keeps_their_bytes() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    project.edit(SUITE, "\"1.0.0\"", "  \"1.0.0\"  # was 1.0.0 in the café");
    for file in [CONFIG, SUITE, PROMPT, TASKS, GOLDEN] {
        project.write(file, format!("\u{feff}{}", project.read(file).replace('\n', "\r\n")));
    }
    assert_eq!(project.result("check", 0)["behavior"], "untouched");
    let suite = project.read(SUITE);
    project.append(PROMPT, "Be brief.\r\n");
    project.run("-C suites/reviewer accept").exits(0);
    assert_eq!(project.read(SUITE), suite.replacen("1.0.0", "1.0.1", 1));
}

#[test]
fn prose_between_two_rules_reaches_the_model_and_front_matter_does_not() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    let prompt = project.read(PROMPT);
    for opening in ["---\nname: a\n---\n", "--- \nname: a\n---  \n", "---\n---\n"] {
        project.write(PROMPT, format!("{opening}{prompt}"));
        assert_eq!(project.result("check", 0)["behavior"], "untouched", "{opening}");
    }
    for prose in ["Always flip-20 today.", "# flip-20", "- flip-20\n- more", "Do it: flip-20 a: b"]
    {
        project.write(PROMPT, format!("---\n{prose}\n---\n{prompt}"));
        assert_eq!(project.result("check", 1)["behavior"], "shifted", "{prose}");
    }
}

#[test]
fn init_inside_a_project_says_so_and_overwrites_nothing() {
    let project = Project::empty();
    project.write(CONFIG, "# mine\n");
    project.write("inner/notes.txt", "");
    project.run("init").exits(2).says("nothing was written");
    project.run("-C inner init").exits(0).says("use this project, not ..");
    assert_eq!(project.read(CONFIG), "# mine\n");
}
