//! What a fingerprint covers of a carrier and of the code around it.

use crate::base::git;
use crate::project::*;
use crate::server::{Answer, Server};
use crate::unseen::all_findings;

fn shallow(server: &Server, tasks: usize) -> Project {
    let project = Project::reviewer(server, tasks);
    project.edit(CONFIG, "samples = 20", "samples = 3");
    project
}

#[track_caller]
fn is_untouched(project: &Project) -> bool {
    project.result("status", 0)["behavior"] == "untouched"
}

/// Makes the golden one that the first release wrote, which it can be where that fingerprints it alike.
fn as_first_edition(project: &Project) {
    let mut golden: serde_json::Value = serde_json::from_str(&project.read(GOLDEN)).unwrap();
    for part in ["definition", "scorer"] {
        golden[part].as_object_mut().unwrap().remove("edition").unwrap();
    }
    golden["format"] = 1.into();
    project.write(GOLDEN, golden.to_string());
}

#[test]
fn a_folder_or_a_glob_skips_what_git_ignores() {
    let server = steady_model();
    for pattern in ["../agent", "../agent/**", "../a*/*"] {
        let project = shallow(&server, 2);
        project.edit(
            SUITE,
            "[verdict]",
            &format!("watch = [\"{pattern}\", \"../dist\"]\n[verdict]"),
        );
        project.write(".gitignore", "*.log\ndist/\n");
        ["agent/app.py", "agent/kept.log", "dist/app.js"]
            .iter()
            .for_each(|it| project.write(it, "1"));
        ["init", "add -f agent/kept.log"].iter().for_each(|line| git(&project, line));
        project.run("record").exits(0);
        project.write("agent/run.log", "Started.\n");
        project.run("check").exits(0).says("untouched");
        project.run("-C agent check").exits(0).says("untouched");
        for file in ["agent/app.py", "agent/kept.log", "dist/app.js"] {
            project.write(file, "2");
            assert!(!is_untouched(&project), "{file}");
            project.write(file, "1");
        }
    }
}

#[cfg(unix)]
#[test]
fn what_a_command_reads_is_in_the_fingerprint_and_what_it_writes_is_not() {
    let cases = [
        (r#""-m", "agent""#, "agent.py", true),
        (r#""-m", "bot.main""#, "bot/tools.py", true),
        (r#""-m", "bot""#, "src/bot/__main__.py", true),
        (r#""from agent import main; main()""#, "agent.py", true),
        (r#""python3 ./agent.py 2>run.txt""#, "agent.py", true),
        (r#""cd bot && python3 'my agent.py'""#, "bot/my agent.py", true),
        (r#""--config=agent.ini""#, "agent.ini", true),
        (r#""@arguments.txt""#, "arguments.txt", true),
        (r#""CONFIG=agent.ini python3 -m other""#, "agent.ini", true),
        (r#""--output-schema", "reply.json""#, "reply.json", true),
        (r#""--trace", "agent.py""#, "agent.py", true),
        (r#""agent.log""#, "agent.log", false),
        (r#""--log-file", "run.txt""#, "run.txt", false),
        (r#""--output=run.jsonl""#, "run.jsonl", false),
        (r#""python3 agent.py 2>>run.txt""#, "run.txt", false),
        (r#""python3 agent.py | tee -a run.txt""#, "run.txt", false),
        (r#""--env-file", ".env""#, ".env", false),
    ];
    let server = steady_model();
    for (arguments, file, is_read) in cases {
        let command = format!("command = [\"sh\", \"-c\", \"echo approve\", {arguments}]\n");
        let project = shallow(&server, 1);
        project.write(
            CONFIG,
            format!("[gate]\nsamples = 1\n[carriers.local]\napi = \"command\"\n{command}"),
        );
        project.write(file, "1");
        project.run("record").exits(0);
        project.write(file, "2");
        assert_eq!(is_untouched(&project), !is_read, "{arguments}");
    }
}

#[cfg(unix)]
#[test]
fn an_edit_of_a_script_that_a_scorers_shell_runs_is_a_new_scorer() {
    let server = steady_model();
    let project = shallow(&server, 1);
    project.append(SUITE, "command = [\"sh\", \"-c\", \"sh score.sh\"]\n");
    project.write("suites/score.sh", "cat\n");
    project.run("record").exits(0);
    project.write("suites/score.sh", "echo reject\n");
    project.run("check").exits(1).says("the scorer changed");
}

fn routed_model() -> Server {
    Server::start(|call| match call.headers.iter().any(|(_, value)| value == "route-strict") {
        true => Answer::text("reject"),
        false => Answer::text(verdict(call)),
    })
}

#[test]
fn a_header_that_routes_is_in_the_fingerprint_and_its_value_in_no_golden() {
    let server = routed_model();
    for name in ["x-portkey-config", "x-portkey-virtual-key", "X-Routing-Key", "x-max-tokens"] {
        let project = shallow(&server, 50);
        project.append(CONFIG, &format!("headers = {{ {name} = \"route-usual\" }}\n"));
        project.run("record").exits(0);
        assert_eq!(server.take()[0].header(name), Some("route-usual"));
        assert!(!project.read(GOLDEN).contains("route-usual"));
        project.edit(CONFIG, "route-usual", "route-strict");
        assert_eq!(findings(&project.result("check", 1)), ["error[unbumped-shift]"], "{name}");
        project.run("accept").exits(0).says("1.1.0");
        server.take();
    }
    let project = shallow(&server, 50);
    project.run("record").exits(0);
    project.append(CONFIG, "headers = { x-portkey-config = \"route-strict\" }\n");
    assert_eq!(findings(&project.result("check", 1)), ["error[unbumped-shift]"]);
    for name in ["x-portkey-api-key", "authorization", "helicone-auth", "apikey", "x-auth-token"] {
        project.edit(CONFIG, "headers = {", &format!("headers = {{ {name} = \"new\" }}\n# {{"));
        assert!(is_untouched(&project), "{name}");
    }
}

fn two_carriers(server: &Server, model: &str) -> Project {
    let project = shallow(server, 50);
    project.append(CONFIG, &carrier("other", model, server));
    project.edit(SUITE, "\"local\"", "[\"local\", \"other\"]");
    project.run("record").exits(0);
    server.take();
    project
}

#[test]
fn carriers_that_trade_places_or_models_are_compared_with_each_other() {
    let trades: [fn(&Project, &str); 3] = [
        |it, _| it.edit(SUITE, "[\"local\", \"other\"]", "\"other\""),
        |it, _| it.edit(SUITE, "[\"local\", \"other\"]", "[\"other\", \"local\"]"),
        |it, model| {
            it.write(
                CONFIG,
                it.read(CONFIG).replace(model, "#").replace("steady", model).replace('#', "steady"),
            )
        },
    ];
    let server = steady_model();
    for trade in trades {
        for (model, code, version) in [("flip-8", 1, "1.1.0"), ("twin", 0, "1.0.1")] {
            let project = two_carriers(&server, model);
            ["init -b main", "add .", "commit -m Start"]
                .iter()
                .for_each(|line| git(&project, line));
            trade(&project, model);
            for line in ["check", "check --base main"] {
                let result = project.result(line, code);
                assert_eq!(result["changes"][0]["part"], "carrier");
                assert_eq!(result["behavior"], ["same", "shifted"][code as usize]);
            }
            assert_eq!(server.calls(), 0);
            project.run("accept").exits(0).says(version);
            assert!(is_untouched(&project));
            project.run("check --base main").exits(0);
        }
    }
}

#[test]
fn a_role_of_the_first_edition_stays_untouched_and_is_told_what_that_misses() {
    let server = steady_model();
    let changes: [fn(&Project); 2] = [
        |it| it.edit(SUITE, "[\"local\", \"other\"]", "[\"other\", \"local\"]"),
        |it| it.append(CONFIG, "headers = { x-portkey-config = \"a\" }\n"),
    ];
    for change in changes {
        let project = two_carriers(&server, "flip-8");
        as_first_edition(&project);
        change(&project);
        let run = project.run("check --format json").exits(0).json();
        assert_eq!(run["results"][0]["behavior"], "untouched");
        assert_eq!(
            (all_findings(&run), server.calls()),
            (vec!["warning[earlier-rules]".into()], 0)
        );
    }
}

#[test]
fn an_edited_carrier_that_becomes_the_first_is_compared_with_the_first() {
    let server = steady_model();
    let project = two_carriers(&server, "flip-8");
    project.edit(SUITE, "[\"local\", \"other\"]", "\"other\"");
    project.append(CONFIG, "max_tokens = 99\n");
    assert_eq!(project.result("check", 1)["behavior"], "shifted");
}

#[test]
fn upkeep_of_a_golden_of_format_1_writes_format_2_and_is_no_rewrite() {
    let server = steady_model();
    let project = shallow(&server, 50);
    project.run("record").exits(0);
    as_first_edition(&project);
    ["init -b main", "add .", "commit -m Start"].iter().for_each(|line| git(&project, line));
    project.append(crate::project::TASKS, "added,diff 0,approve\n");
    project.run("record").exits(0);
    assert!(project.read(GOLDEN).starts_with("{\n  \"format\": 2,"));
    assert_eq!(project.result("check --base main", 0)["behavior"], "untouched");
}
