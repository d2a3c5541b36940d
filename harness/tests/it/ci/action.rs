//! The GitHub action.

use super::runner::{GitHub, PERSONAL_TOKEN, READING_TOKEN, WRITING_TOKEN};
use super::{KEY, Repository, command, drifting_model};
use crate::base::git;
use crate::project::*;
use crate::server::{Answer, Server};
use serde_json::json;
use sha2::{Digest, Sha256};
use std::sync::atomic::Ordering;

/// The branch `change` has `line` added to the prompt.
fn proposed(model: &Server, line: &str) -> Repository {
    std::process::Command::new("jq").arg("--version").output().expect("the action needs jq");
    let repository = Repository::new(model, "github");
    repository.work.append(Repository::PROMPT, line);
    repository.work.write("notes.txt", "Not a role.\n");
    repository.push("change");
    repository
}

#[test]
#[ignore = "needs jq"]
fn a_shift_is_annotated_and_one_comment_follows_the_pull_request() {
    let model = steady_model();
    let repository = proposed(&model, "flip-20\n");
    let mut github = GitHub::new();
    // More than a page of others' comments, which quote ours.
    let quote = "<!-- roledrift: roledrift -->\nquoted";
    let other = |id| json!({"id": id, "user": {"login": "a", "type": "User"}, "body": quote});
    github.comments.lock().unwrap().extend((0..100).map(other));

    let job = github.run(&repository, "change", &[]);
    let ran = job.ran.exits(1).says("::error file=agents/suites/reviewer/prompt.md,line=3,");
    assert!(job.summary.starts_with("## roledrift check: failed"), "{}", job.summary);
    assert!(github.bodies()[100].contains(job.summary.trim()));
    assert!(!model.take().is_empty());
    let reports = github.artifacts["roledrift-check"].iter().map(|it| &it.1[..]);
    let reports = String::from_utf8(reports.collect::<Vec<_>>().concat()).unwrap();
    let shown = format!("{ran:?}{reports}{:?}", github.bodies());
    assert!(reports.contains("<failure") && !shown.contains(KEY) && !shown.contains(WRITING_TOKEN));

    github.run(&repository, "change", &[]).ran.exits(1);
    assert_eq!((model.calls(), github.bodies().len()), (0, 101));

    repository.with_key("accept").exits(0);
    repository.push("change");
    github.run(&repository, "change", &[]).ran.exits(0);
    let bodies = github.bodies();
    assert!(bodies.len() == 101 && bodies[100].contains("check: passed"), "{bodies:?}");
    assert!(bodies[..100].iter().all(|it| it == quote));

    github.run(&repository, "change", &[("arguments", "--no-such-flag")]).ran.exits(2);
    assert!(github.bodies()[100].contains("no result"));
}

#[test]
#[ignore = "needs jq"]
fn a_fork_with_no_key_passes_only_with_accepted_evidence() {
    let model = steady_model();
    let repository = proposed(&model, "Thank you.\n");
    let mut github = GitHub::new();
    github.event["pull_request"]["head"]["repo"]["full_name"] = json!("visitor/app");
    (github.token, github.has_key) = (READING_TOKEN, false);

    let job = github.run(&repository, "change", &[]);
    job.ran.exits(4).says("TEAM_KEY").says("::notice title=roledrift::No comment");
    assert!(job.summary.contains("Run `roledrift accept` with a key of your own"));
    assert_eq!(model.calls(), 0);

    repository.with_key("check").exits(0);
    git(&repository.work, "add --force agents/.roledrift");
    repository.push("change");
    github.run(&repository, "change", &[]).ran.exits(2).says(".roledrift/ is committed");
    git(&repository.work, "rm -r --cached agents/.roledrift");

    repository.with_key("accept").exits(0);
    repository.push("change");
    model.take();
    github.run(&repository, "change", &[]).ran.exits(0);
    assert_eq!((model.calls(), github.bodies().len()), (0, 0));
}

#[test]
#[ignore = "needs jq"]
fn the_base_is_that_of_the_pull_request_or_merge_queue() {
    let model = steady_model();
    let repository = proposed(&model, "flip-20\n");
    repository.with_key("record --force").exits(0);
    repository.push("change");
    let mut github = GitHub::new();
    github.run(&repository, "change", &[]).ran.exits(1).says("golden-rewritten");
    github.api.take();
    github.event =
        json!({"merge_group": {"base_sha": repository.ask_origin("rev-parse main").trim()}});
    github.run(&repository, "change", &[]).ran.exits(1).says("golden-rewritten");
    github.event = json!({"schedule": "43 3 * * *"});
    github.run(&repository, "change", &[]).ran.exits(0);
    github.run(&repository, "change", &[("base", "origin/main")]).ran.exits(1);
    assert_eq!(github.api.calls(), 0);
}

#[test]
#[ignore = "needs jq"]
fn a_comment_comes_only_where_there_is_news_and_never_decides_the_job() {
    let model = steady_model();
    let repository = proposed(&model, "");
    let mut github = GitHub::new();
    github.run(&repository, "change", &[]).ran.exits(0);
    repository.work.append(Repository::PROMPT, "Thank you.\n");
    repository.push("change");
    github.run(&repository, "change", &[("comment", "false")]).ran.exits(0);
    github.token = "expired";
    github.run(&repository, "change", &[]).ran.exits(0).says("HTTP status 401");
    assert_eq!(github.bodies().len(), 0);

    github.token = PERSONAL_TOKEN;
    for (name, comments) in [("one", 1), ("one", 1), ("two", 2)] {
        github.run(&repository, "change", &[("name", name)]).ran.exits(0);
        assert_eq!(github.bodies().len(), comments);
    }
}

#[test]
#[ignore = "needs jq"]
fn shards_leave_the_verdict_to_merge() {
    let model = steady_model();
    let repository = proposed(&model, "flip-20\n");
    let mut github = GitHub::new();
    let first = github.run(&repository, "change", &[("shard", "1/2")]);
    assert_eq!((first.ran.code, first.summary.as_str(), github.api.calls()), (0, "", 0));
    github.run(&repository, "change", &[("command", "merge")]).ran.exits(2).says("missing shards");
    github.run(&repository, "change", &[("shard", "2/2"), ("arguments", "nobody")]).ran.exits(2);
    github.run(&repository, "change", &[("shard", "2/2")]).ran.exits(0);
    github.run(&repository, "change", &[("command", "merge")]).ran.exits(1).says("::error file=");
    let bodies = github.bodies();
    assert!(bodies.len() == 1 && bodies[0].contains("unbumped-shift"), "{bodies:?}");
}

#[test]
#[ignore = "needs jq"]
fn each_night_joins_the_history_whether_it_passes_fails_or_is_sharded() {
    let (model, has_drifted) = drifting_model();
    let repository = proposed(&model, "");
    let mut github = GitHub::new();
    github.event = json!({"schedule": "43 3 * * *"});
    let mut run = |command, shard| {
        let with = [("command", command), ("shard", shard), ("history-branch", "nights")];
        github.run(&repository, "main", &with)
    };
    run("drift", "").ran.exits(0);
    assert_eq!(repository.nights("nights"), 1);

    run("drift", "1/2").ran.exits(0);
    run("drift", "2/2").ran.exits(0);
    assert_eq!(repository.nights("nights"), 1);
    run("merge", "").ran.exits(0);
    assert_eq!(repository.nights("nights"), 2);

    has_drifted.store(true, Ordering::SeqCst);
    let job = run("drift", "");
    job.ran.exits(1).says("::error ");
    assert!(job.summary.starts_with("## roledrift drift: failed"), "{}", job.summary);
    assert_eq!(repository.nights("nights"), 3);
}

#[test]
#[ignore = "needs jq"]
fn wrong_inputs_are_named_and_arguments_stay_words() {
    let model = steady_model();
    let repository = proposed(&model, "");
    let mut github = GitHub::new();
    for (input, cause) in [
        (("command", "chek"), "command must be"),
        (("shard", "1 of 4"), "shard must be"),
        (("name", "a b"), "name may hold"),
        (("folder", "."), "holds no roledrift.toml"),
        (("source", "latest"), "the source must be"),
        (("arguments", "--max-calls 5\n*"), "unknown role `*`"),
    ] {
        github.run(&repository, "change", &[input]).ran.exits(2).says(cause);
    }
}

#[test]
fn the_history_goes_to_its_branch_and_takes_nothing_else_along() {
    let model = steady_model();
    let repository = Repository::new(&model, "github");
    let clone = Project::empty();
    let history = |verb: &str, branch: &str| {
        let script = "../.github/actions/roledrift/history.sh";
        Ran::of(command("bash", &clone.path("agents")).args([script, verb, branch]))
    };
    const FILE: &str = "agents/reports/drift/nights";
    for branch in ["nights", "main"] {
        for night in ["1\n", "2\n", ""] {
            repository.checkout("main", &clone);
            history("fetch", branch).exits(0);
            clone
                .write(FILE, std::fs::read_to_string(clone.path(FILE)).unwrap_or_default() + night);
            clone.append(Repository::PROMPT, "Stray.\n");
            // Someone pushes while the night runs.
            git(&repository.work, "pull origin main");
            repository.work.append(Repository::PROMPT, "Meanwhile.\n");
            repository.push("main");
            history("push", branch).exits(0);
        }
        assert_eq!(repository.ask_origin(&format!("show {branch}:{FILE}")), "1\n2\n");
        let touched = format!("log --author=roledrift --name-only --format= {branch}");
        assert_eq!(repository.ask_origin(&touched), format!("{FILE}\n{FILE}\n"));
    }
    clone.append(FILE, "3\n");
    git(&repository.origin, "config receive.hideRefs refs/heads/main");
    history("push", "main").exits(4).says("not protected");
}

#[test]
fn the_program_is_installed_once_from_a_release_or_from_git() {
    let (scratch, source) = (Project::empty(), Project::empty());
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/ci/action/install.sh");
    let install = |from: &str| {
        let mut bash = command("bash", &scratch.path(""));
        let rust = std::env::vars().filter(|(it, _)| it == "HOME" || it.starts_with("RUSTUP_"));
        Ran::of(
            bash.args([script, from, "program"])
                .envs(rust)
                .env("CARGO_HOME", scratch.path("cargo")),
        )
    };
    source.write("roledrift", "#!/bin/sh\necho from a release\n");
    let pack = "chmod +x roledrift && tar -czf release.tar.gz roledrift";
    Ran::of(command("bash", &source.path("")).args(["-c", pack])).exits(0);
    let archive = std::fs::read(source.path("release.tar.gz")).unwrap();
    let releases = Server::start(move |_| Answer::raw(200, archive.clone()));
    let url = format!("{}/release.tar.gz", releases.url());
    install(&url).exits(0).says("from a release");
    install(&url).exits(0);
    assert_eq!(releases.calls(), 1);

    let archive = std::fs::read(source.path("release.tar.gz")).unwrap();
    let sum: String = Sha256::digest(&archive).iter().map(|it| format!("{it:02x}")).collect();
    let systems = ["unknown-linux-gnu", "unknown-linux-musl", "apple-darwin"];
    let line = |tag, sum: &str, system| {
        format!("{sum}  roledrift-{tag}-{}-{system}.tar.gz\n", std::env::consts::ARCH)
    };
    let sums = systems.map(|it| line("v1", &sum, it) + &line("v2", "0", it)).concat();
    let forge =
        Server::start(move |call| match call.path.strip_prefix("/v1/it/releases/download/") {
            Some(file) if file.ends_with("/SHA256SUMS") => Answer::raw(200, sums.clone()),
            Some(_) => Answer::raw(200, archive.clone()),
            None => Answer::raw(404, ""),
        });
    let tagged = |tag: &str| install(&format!("{}/it.git#{tag}", forge.url()));
    tagged("v1").exits(0).says("from a release");
    tagged("v2").exits(2).says("does not have the checksum");
    assert!(!scratch.path("program/bin/roledrift").exists());

    source.write("Cargo.toml", "[package]\nname = \"roledrift\"\nedition = \"2024\"\n");
    source.write("src/main.rs", "fn main() { println!(\"from git\") }");
    for line in ["init", "add .", "commit -m Start", "tag v1"] {
        git(&source, line);
    }
    install(&format!("file://{}#v1", source.path("").display())).exits(0).says("from git");
}

#[cfg(unix)]
#[test]
fn with_no_source_the_program_that_pip_or_npm_installed_is_used() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/ci/action/install.sh");
    for folder in ["agents/.venv/bin", "node_modules/.bin"] {
        let scratch = Project::empty();
        let line = format!("bash '{script}' '' program agents && program/bin/roledrift --version");
        let install = || {
            Ran::of(
                command("bash", &scratch.path("")).env("PATH", "/usr/bin:/bin").args(["-c", &line]),
            )
        };
        scratch.write("program/bin/roledrift", "From an earlier source.");
        install().exits(2).says("is not installed");
        std::fs::create_dir_all(scratch.path(folder)).unwrap();
        let installed = scratch.path(folder).join("roledrift");
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_roledrift"), installed).unwrap();
        install().exits(0).says(env!("CARGO_PKG_VERSION"));
    }
}
