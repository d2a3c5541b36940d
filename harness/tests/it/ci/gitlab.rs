//! The scripts of the GitLab jobs.

use super::{KEY, Repository, command, drifting_model, yaml};
use crate::base::git;
use crate::project::*;
use crate::server::{Answer, Call, Server};
use serde_json::{Value, json};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

/// Runs a job's lines in one shell, on a fresh clone of `branch`, as a runner does.
fn job(repository: &Repository, name: &str, branch: &str) -> (Ran, Project) {
    job_on(repository, name, branch, repository.ask_origin("rev-parse main").trim())
}

/// `base` is a merge request's, and empty in a branch pipeline.
fn job_on(repository: &Repository, name: &str, branch: &str, base: &str) -> (Ran, Project) {
    let clone = Project::empty();
    repository.checkout(branch, &clone);
    let file = yaml(&clone, ".gitlab-ci.yml")["include"][0]["local"].take();
    let jobs = yaml(&clone, file.as_str().unwrap());
    let shared = &jobs[jobs[name]["extends"].as_str().unwrap()];
    let lines = [&shared["before_script"], &jobs[name]["script"]];
    let lines = lines.iter().flat_map(|it| it.as_array().unwrap()).map(|it| it.as_str().unwrap());
    let variables = shared["variables"].as_object().unwrap().iter().map(|(name, value)| {
        (name, value.as_str().unwrap().replace("$CI_COMMIT_REF_NAME", branch))
    });
    let ran = Ran::of(
        command("bash", &clone.path(""))
            .args(["-eo", "pipefail", "-c", &lines.collect::<Vec<_>>().join("\n")])
            .envs(variables)
            .env("CI_PROJECT_DIR", clone.path(""))
            .env("CI_MERGE_REQUEST_DIFF_BASE_SHA", base)
            .env("CI_DEFAULT_BRANCH", "main")
            .env("TEAM_KEY", KEY),
    );
    (ran, clone)
}

#[test]
fn a_merge_request_is_compared_with_its_base() {
    let model = steady_model();
    let repository = Repository::new(&model, "gitlab");
    job(&repository, "roledrift", "main").0.exits(0);
    repository.work.append(Repository::PROMPT, "flip-20\n");
    repository.with_key("record --force").exits(0);
    repository.push("change");
    let (ran, clone) = job(&repository, "roledrift", "change");
    ran.exits(1);
    assert!(clone.read("roledrift-reports/check.xml").contains("type=\"golden-rewritten\""));

    job_on(&repository, "roledrift", "change", "").0.exits(1).says("golden-rewritten");

    git(&repository.work, "add --force agents/.roledrift");
    repository.push("change");
    job(&repository, "roledrift", "change").0.exits(2).says(".roledrift/ is committed");
}

const TOKEN: &str = "token-for-notes";

/// GitLab's API for the notes of merge request 7, to the user 1.
fn notes_api(call: &Call, notes: &mut Vec<Value>) -> Answer {
    let path = call.path.trim_start_matches("/v1/");
    let projects = ["12", "team%2Fapp"].map(|it| format!("projects/{it}/merge_requests/7/notes"));
    let rest = projects.iter().find_map(|it| path.strip_prefix(it.as_str()));
    let number = path.rsplit(['=', '/']).next().and_then(|it| it.parse::<usize>().ok());
    match (call.method.as_str(), rest, number) {
        _ if call.header("private-token") != Some(TOKEN) => Answer::json(401, json!({})),
        ("GET", None, _) if path == "user" => Answer::json(200, json!({"id": 1})),
        ("GET", Some(_), Some(page)) => {
            Answer::json(200, json!(notes.chunks(100).nth(page - 1).unwrap_or_default()))
        }
        ("POST", Some(""), _) => {
            notes.push(json!({"id": notes.len(), "author": {"id": 1}, "body": call.body["body"]}));
            Answer::json(201, json!(notes.last()))
        }
        ("PUT", Some(_), Some(id)) => {
            notes[id]["body"] = call.body["body"].clone();
            Answer::json(200, notes[id].clone())
        }
        _ => Answer::json(404, json!({})),
    }
}

#[test]
#[ignore = "needs jq"]
fn one_note_follows_the_merge_request() {
    // Or the job would install it.
    std::process::Command::new("jq").arg("--version").output().expect("the note needs jq");
    let model = steady_model();
    let repository = Repository::new(&model, "gitlab");
    // More than a page of others' notes, which quote ours.
    let other =
        |id| json!({"id": id, "author": {"id": 2}, "body": "<!-- roledrift: roledrift -->"});
    let notes = Arc::new(Mutex::new((0..100).map(other).collect::<Vec<Value>>()));
    let shared = Arc::clone(&notes);
    let api = Server::start(move |call| notes_api(call, &mut shared.lock().unwrap()));
    let ours = || {
        let notes = notes.lock().unwrap();
        assert!(notes.len() <= 101 && notes[..100] == (0..100).map(other).collect::<Vec<_>>()[..]);
        notes.get(100).and_then(|it| it["body"].as_str()).unwrap_or_default().to_owned()
    };
    let after = |clone: &Project, variables: &[(&str, &str)]| {
        let lines = yaml(clone, ".gitlab/roledrift.yml")["roledrift"]["after_script"].take();
        let lines: Vec<&str> =
            lines.as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
        let ran = Ran::of(
            command("bash", &clone.path(""))
                .args(["-eo", "pipefail", "-c", &lines.join("\n")])
                .envs([
                    ("CI_API_V4_URL", api.url().as_str()),
                    ("CI_COMMIT_SHA", "abc"),
                    ("CI_JOB_NAME", "roledrift"),
                    ("CI_JOB_URL", "https://gitlab.example/job"),
                    ("CI_MERGE_REQUEST_IID", "7"),
                    ("CI_MERGE_REQUEST_PROJECT_ID", "12"),
                    ("ROLEDRIFT_GITLAB_TOKEN", TOKEN),
                ])
                .envs(variables.iter().copied()),
        );
        assert!(!format!("{ran:?}").contains(TOKEN));
        ran.exits(0)
    };

    after(&job(&repository, "roledrift", "main").1, &[]);
    repository.work.append(Repository::PROMPT, "flip-20\n");
    repository.push("change");
    let (_, clone) = job(&repository, "roledrift", "change");
    after(&clone, &[("ROLEDRIFT_GITLAB_TOKEN", "")]).says("is not set");
    after(&clone, &[("ROLEDRIFT_GITLAB_TOKEN", "expired")]).says("HTTP status 401");
    after(&clone, &[("CI_JOB_STATUS", "canceled")]);
    after(&clone, &[("CI_MERGE_REQUEST_IID", "")]);
    assert_eq!(ours(), "");

    clone.append("roledrift-reports/check.md", "/close\n");
    after(&clone, &[]);
    assert!(ours().contains("unbumped-shift") && ours().contains("\n /close"), "{}", ours());

    repository.with_key("accept").exits(0);
    repository.push("change");
    let (_, clone) = job(&repository, "roledrift", "change");
    let in_a_branch =
        [("CI_MERGE_REQUEST_IID", ""), ("CI_OPEN_MERGE_REQUESTS", "other/app!3,team/app!7")];
    after(&clone, &in_a_branch).says("HTTP status 404");
    assert!(ours().contains("check: passed"), "{}", ours());

    std::fs::remove_dir_all(clone.path("roledrift-reports")).unwrap();
    after(&clone, &[]);
    assert!(ours().contains("no result"), "{}", ours());
}

#[test]
fn a_night_that_fails_still_pushes_its_history_and_runs_check() {
    let (model, has_drifted) = drifting_model();
    let repository = Repository::new(&model, "gitlab");
    job(&repository, "roledrift-nightly", "main").0.exits(0);
    has_drifted.store(true, Ordering::SeqCst);
    let (ran, clone) = job(&repository, "roledrift-nightly", "main");
    ran.exits(1);
    assert_eq!(repository.nights("main"), 2);
    assert!(clone.read("roledrift-reports/drift.xml").contains("<failure"));
    assert!(clone.read("roledrift-reports/check.md").contains("check: passed"));
}

#[test]
fn the_gate_joins_the_pipeline_and_a_stage_that_the_project_has() {
    const MERGE: &str = "if: $CI_PIPELINE_SOURCE == \"merge_request_event\"";
    let job = |rest: &str| format!("unit:\n  script: [make]\n  {rest}\n");
    for (config, in_merge_requests, stage, is_guess) in [
        (String::new(), true, "test", false),
        (job("# merge_request_event"), false, "test", false),
        (job(&format!("rules:\n    - {MERGE}")), true, "test", false),
        (
            job(&format!("rules:\n    - {MERGE}\n      when: never\n    - when: always")),
            false,
            "test",
            false,
        ),
        (
            job("rules:\n    - if: $CI_PIPELINE_SOURCE != \"merge_request_event\""),
            false,
            "test",
            false,
        ),
        (job("only: [merge_requests, main]"), true, "test", false),
        (job("after_script: !reference [.setup, script]"), false, "test", false),
        ("workflow:\n  rules:\n    - if: $CI_MERGE_REQUEST_IID\n".into(), true, "test", false),
        ("stages: [.pre, verify, ship]\n".into(), false, "verify", false),
        ("stages: [build, test]\n".into(), false, "test", false),
        ("include: /ci/*.yml\n".into(), true, "lint", false),
        ("include:\n  - project: team/ci\n    file: all.yml\n".into(), false, "test", true),
    ] {
        let project = Project::empty();
        git(&project, "init");
        project.write(
            "ci/own.yml",
            format!("stages: [lint]\n{}", job(&format!("rules:\n    - {MERGE}"))),
        );
        if !config.is_empty() {
            project.write(".gitlab-ci.yml", &config);
        }
        let ran = project.run("init --ci gitlab").exits(0);
        assert_eq!(ran.stdout.contains("could be read"), is_guess, "{config}");
        let jobs = yaml(&project, ".gitlab/roledrift.yml");
        let [rule] = &jobs["roledrift"]["rules"].as_array().unwrap()[..] else { panic!("{jobs}") };
        assert_eq!(rule.to_string().contains("merge_request_event"), in_merge_requests, "{config}");
        assert_eq!(jobs[".roledrift"]["stage"], stage, "{config}");
        if config.is_empty() {
            assert!(yaml(&project, ".gitlab-ci.yml")["workflow"]["rules"].is_array());
            project.run("init --ci gitlab").exits(0);
        }
    }
}
