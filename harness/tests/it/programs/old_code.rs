//! An earlier version of a `command` role runs its own code, or does not run.

use super::{commit, on_program, shell, virtual_environment};
use crate::project::*;
use serde_json::{Value, json};

/// Approves the even tasks.
const RULES: &str = "grep -q '\"input\":\"diff [0-9]*[02468]\"' && echo approve || echo reject\n";
const REJECTS: &str = "echo reject\n";

fn watch(project: &Project, folder: &str) {
    project.edit(SUITE, "[verdict]", &format!("watch = \"../{folder}\"\n[verdict]"));
}

/// Its rules are in `lib/`, and it fails without the ignored `.env`.
fn shell_agent(tasks: usize) -> Project {
    let project = on_program(&["sh", "agent.sh"], tasks);
    project.write("agent.sh", ". ./.env; for file in lib/*.sh; do . $file; done\n");
    project.write("lib/rules.sh", RULES);
    project.write(".env", "true\n");
    project.write(".gitignore", ".env\ndist\n");
    watch(&project, "lib");
    project
}

fn record_and_commit(project: &Project) {
    project.run("record").exits(0);
    commit(project);
}

/// Upkeep for one more task, which the first code approves and every edit here does not.
fn upkeep(project: &Project) -> Ran {
    project.append(TASKS, tasks_csv([100]).split_once('\n').unwrap().1);
    project.run("record --format json")
}

#[track_caller]
fn assert_old_code_ran(project: &Project) {
    let result = upkeep(project).exits(0).json()["results"][0].take();
    assert_eq!((&result["calls"], &result["recorded"]["accuracy"]), (&json!(4), &json!(1.0)));
}

#[track_caller]
fn assert_refused(project: &Project, why: &str) {
    let golden = project.read(GOLDEN);
    upkeep(project).exits(4).says(why);
    assert_eq!(project.read(GOLDEN), golden);
}

#[test]
fn every_command_that_replays_a_golden_runs_its_code() {
    let project = shell_agent(30);
    record_and_commit(&project);
    project.write("lib/rules.sh", REJECTS);
    commit(&project);
    let checked = project.result("check", 1);
    assert_eq!(findings(&checked), ["error[unbumped-shift]"]);
    assert_eq!(checked["golden_replay"]["found"], "held");
    assert_eq!(project.result("drift", 0)["behavior"], "same");

    project.append(PROMPT, "Be strict.\n");
    let cause = project.result("explain reviewer", 0)["cause"].take();
    let code = json!({"part": "code", "before": RULES.trim(), "after": "echo reject", "file": "lib/rules.sh", "line": 1});
    assert_eq!(cause, json!([code]));

    project.run("accept reviewer --bump minor").exits(0);
    project.forget_samples();
    let compared =
        project.run("compare reviewer --version 1.0.0 --version 1.1.0 --format json").json();
    let behaviors: Vec<&Value> =
        compared["results"].as_array().unwrap().iter().map(|it| &it["behavior"]).collect();
    assert!(behaviors.contains(&&json!("shifted")), "{compared}");
    assert!(
        compared["results"].as_array().unwrap().iter().all(|it| it["error"].is_null()),
        "{compared}"
    );
}

#[test]
fn explain_clears_edited_code_that_is_innocent() {
    let project = shell_agent(20);
    project.write("lib/rules.sh", format!("grep -v strict | {RULES}"));
    record_and_commit(&project);
    project.append("agent.sh", "# a comment\n");
    project.append(PROMPT, "Be strict.\n");
    let result = project.result("explain reviewer", 0);
    assert_eq!(result["cause"].as_array().unwrap().len(), 1);
    assert_eq!(
        (&result["cause"][0]["after"], &result["explanation"]["parts"]),
        (&json!("Be strict."), &json!(2))
    );
}

#[test]
fn explain_shows_the_code_where_its_command_changed_too() {
    let project = shell_agent(12);
    record_and_commit(&project);
    project.edit(CONFIG, "agent.sh", "./agent.sh");
    project.write("lib/rules.sh", REJECTS);
    project.run("explain reviewer").exits(0).says("./agent.sh").says("+ echo reject");
}

#[test]
fn a_move_outside_the_code_is_not_blamed_on_its_edit() {
    let project = shell_agent(20);
    record_and_commit(&project);
    project.write(".env", "echo reject; exit\n");
    project.append("lib/rules.sh", "# a comment\n");
    assert_eq!(findings(&project.result("check", 1)), ["error[carrier-drifted]"]);
}

#[test]
fn it_is_found_however_the_code_changed_and_leaves_nothing_behind() {
    for change in [
        "echo 'echo reject' > lib/rules.sh",
        "mv lib/rules.sh lib/other.sh; echo 'echo reject' > lib/other.sh",
        "echo 'echo reject; exit' > lib/added.sh",
    ] {
        let (mut project, temporary) = (shell_agent(2), Project::empty());
        project.env.push(("TMPDIR".into(), temporary.path("").display().to_string()));
        // The golden is never committed, and one of its files is in no commit.
        commit(&project);
        project.write("lib/notes.txt", "uncommitted\n");
        project.run("record").exits(0);
        shell(&project, change);
        assert_old_code_ran(&project);
        assert_eq!(temporary.path("").read_dir().unwrap().count(), 0);
        assert_eq!(project.read(".env"), "true\n");
    }
}

#[test]
fn unwatched_code_is_that_of_the_goldens_commit() {
    let project = shell_agent(2);
    project.write("lib/rules.sh", ". ./unwatched.sh\n");
    project.write("unwatched.sh", REJECTS);
    commit(&project);
    project.write("unwatched.sh", RULES);
    record_and_commit(&project);
    project.write("unwatched.sh", REJECTS);
    commit(&project);
    project.append("lib/rules.sh", "# a comment\n");
    assert_old_code_ran(&project);
}

#[test]
fn a_project_in_a_folder_may_run_code_above_it() {
    let project = on_program(&["sh", "../app/agent.sh"], 2);
    project.write("app/agent.sh", RULES.replace('\n', " # note\r\n"));
    shell(&project, "mkdir gate; mv roledrift.toml suites gate");
    project.run("-C gate record").exits(0);
    commit(&project);
    project.write("app/agent.sh", REJECTS);
    project.write(&format!("gate/{TASKS}"), tasks_csv(0..3));
    assert_eq!(project.result("-C gate record", 0)["recorded"]["accuracy"], 1.0);
}

#[test]
fn code_that_no_commit_has_is_not_replayed() {
    let project = shell_agent(2);
    commit(&project);
    project.append("lib/rules.sh", "# never committed\n");
    project.run("record").exits(0);
    project.write("lib/rules.sh", REJECTS);
    assert_refused(&project, "lib/rules.sh has changed since, and no commit has it as it was");
}

#[test]
fn a_build_of_newer_code_is_never_run() {
    let project = shell_agent(2);
    project.write("agent.sh", "sh dist/rules.sh\n");
    project.write("dist/rules.sh", RULES);
    record_and_commit(&project);
    shell(&project, "echo 'echo reject' | tee lib/rules.sh > dist/rules.sh");
    assert_refused(&project, "lacks what was built from newer code: dist");
}

#[test]
fn an_absolute_path_leads_to_the_checkout_or_is_refused() {
    for place in ["argument", "variable", "script"] {
        let mut project = shell_agent(2);
        let rules = project.path("lib/rules.sh").canonicalize().unwrap().display().to_string();
        match place {
            "argument" => project.edit(CONFIG, "agent.sh", &rules),
            "variable" => project.write("agent.sh", ". $RULES\n"),
            _ => project.write("agent.sh", format!(". {rules}\n")),
        }
        project.env.push(("RULES".into(), rules));
        record_and_commit(&project);
        project.write("lib/rules.sh", REJECTS);
        match place {
            "script" => assert_refused(&project, "agent.sh names the working tree"),
            _ => assert_old_code_ran(&project),
        }
    }
}

#[test]
fn a_workspaces_package_is_the_checkouts_unless_it_was_copied() {
    for install in ["ln -s ../../lib", "cp -r lib"] {
        let project = shell_agent(2);
        project.write(".gitignore", ".env\nnode_modules\n");
        project.write("lib/package.json", r#"{"name": "@shop/rules"}"#);
        project.write("node_modules/helper/index.js", "true\n");
        project.write(
            "agent.sh",
            ". node_modules/helper/index.js; . node_modules/@shop/rules/rules.sh\n",
        );
        shell(&project, &format!("mkdir node_modules/@shop; {install} node_modules/@shop/rules"));
        record_and_commit(&project);
        shell(
            &project,
            "echo 'echo reject' | tee lib/rules.sh > node_modules/@shop/rules/rules.sh",
        );
        match install {
            "cp -r lib" => assert_refused(&project, "node_modules has a copy of `@shop/rules`"),
            _ => assert_old_code_ran(&project),
        }
        assert_eq!(project.read("node_modules/helper/index.js"), "true\n");
    }
}

#[test]
fn python_imports_the_checkouts_code_or_is_refused() {
    const FINDER: &str = "import importlib.util, sys\nclass Finder:\n    def find_spec(name, *_):\n        \
        if name == 'shop': return importlib.util.spec_from_file_location(name, 'SRC/shop/__init__.py')\nsys.meta_path.append(Finder)\n";
    for (install, refusal) in [
        ("path", None),
        ("finder", None),
        ("copy", Some("an installed copy of `shop`")),
        ("isolated", Some("no Python that reads PYTHONPATH")),
        ("opened", Some("which is the working tree's")),
    ] {
        let project = on_program(&[".venv/bin/python", "agent.py"], 1);
        let site = virtual_environment(&project);
        let root = project.path("").canonicalize().unwrap().display().to_string();
        project.write(
            "agent.py",
            "import dependency\nfrom shop.rules import VERDICT\nprint(VERDICT)\n",
        );
        project.write(&format!("{site}/dependency.py"), "");
        project.write("src/shop/__init__.py", "");
        project.write("src/shop/rules.py", "VERDICT = 'approve'\n");
        project.write(&format!("{site}/shop.pth"), format!("{root}/src\n"));
        watch(&project, "src");
        match install {
            "finder" => {
                project.write(
                    &format!("{site}/finder.py"),
                    FINDER.replace("SRC", &format!("{root}/src")),
                );
                project.write(&format!("{site}/shop.pth"), "import finder\n");
            }
            "isolated" => project.edit(CONFIG, "\"agent.py\"", "\"-I\", \"agent.py\""),
            "opened" => project.write(
                "agent.py",
                format!("exec(open('{root}/src/shop/rules.py').read())\nprint(VERDICT)\n"),
            ),
            _ => {}
        }
        record_and_commit(&project);
        project.write("src/shop/rules.py", "VERDICT = 'reject'\n");
        if install == "copy" {
            shell(&project, &format!("rm {site}/shop.pth; cp -r src/shop {site}"));
            project.write(&format!("{site}/shop-1.dist-info/RECORD"), "shop/rules.py,,\n");
            project.write(
                &format!("{site}/shop-1.dist-info/direct_url.json"),
                json!({"url": format!("file://{root}")}).to_string(),
            );
        }
        assert_eq!(shell(&project, ".venv/bin/python agent.py"), "reject\n");
        match refusal {
            Some(why) => assert_refused(&project, why),
            None => assert_old_code_ran(&project),
        }
    }
}
