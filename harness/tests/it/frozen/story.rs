//! Makes a project that has every kind of stored file, with roledrift's own commands.

use crate::catalogs::route;
use crate::project::*;
use crate::schemas::assert_is_output;
use crate::server::{Answer, Call, Server};
use serde_json::json;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

/// Nothing in it ages, and its carrier's address is outside the fingerprint.
const SETTINGS: &str = r#"[gate]
margin = 0.3
samples = 4

[graph]
stale_after = "never"

[consumers.archive]
reads = "reviewer"
kind = "memory"
versions = "^1"
fields = ["verdict", "notes"]

[carriers.local]
api = "openai"
model = "steady"
base_url_env = "MODEL_URL"
temperature = 0.5
prices = { input = 1, output = 4 }
"#;
const SCHEMA: &str = "schema = { type = \"object\", required = [\"verdict\", \"notes\"], \
                      properties = { verdict = { type = \"string\" }, notes = { type = \"string\" } } }\n";
const SHIP: &str = "version = \"1.0.0\"\ntasks = \"reviewer/tasks.csv\"\n\n\
                    [[steps]]\nrole = \"reviewer@1.0.1\"\n\n\
                    [[steps]]\nrole = \"auditor\"\npass = [\"reviewer.notes\"]\n";
const VOCABULARY: &str = "version = 1\ntypes = [\"ticket\"]\n\n[predicates.closes]\n\
                          subject = \"artifact\"\nobject = \"ticket\"\npolicy = \"multi\"\nflow = \"downstream\"\n";
/// Free text on a shallow golden, a catalog, and a team.
const MORE_SUITES: [(&str, &str); 3] = [
    ("writer", "prompt = \"writer.md\"\ncarrier = \"local\"\n\n[gate]\nsamples = \"auto\"\n"),
    ("routing", "catalog = [\"tools.json\"]\ncarrier = \"local\"\n"),
    (
        "panel",
        "[[steps]]\nrole = \"reviewer@1.1.0\"\n\n[[steps]]\nrole = \"auditor@1.0.0\"\n\n\
         [merge]\nrounds = 2\nworst_of = [\"approve\", \"reject\"]\n",
    ),
];
const AUDIT: &str = "suites/auditor/prompt.md";

/// The auditor wavers on one task, for which it counts `tosses`.
fn reply(call: &Call, has_drifted: bool, tosses: &AtomicUsize) -> Answer {
    if call.body.get("tools").is_some() {
        return route(call);
    }
    if call.system().starts_with("Describe") {
        let promise = if call.system().contains("refund") { " We will refund you." } else { "" };
        return Answer::text(format!("The change is {}, and it is small.{promise}", call.user()));
    }
    if call.system().starts_with("Audit") {
        let is_toss = call.user() == "diff 11" && tosses.fetch_add(1, Ordering::SeqCst) % 2 == 1;
        let rejects = is_toss || has_drifted || call.system().contains("strict");
        return Answer::text(if rejects { "reject" } else { "approve" });
    }
    let field = if call.system().contains("reason") { "reason" } else { "notes" };
    Answer::text(json!({"verdict": verdict(call), field: "ok"}).to_string())
}

pub fn told() -> Project {
    let has_drifted = Arc::new(AtomicBool::new(false));
    let server = Server::start({
        let (has_drifted, tosses) = (has_drifted.clone(), AtomicUsize::new(0));
        move |call| reply(call, has_drifted.load(Ordering::SeqCst), &tosses)
    });
    let mut project = Project::reviewer(&server, 12);
    project.env.push(("MODEL_URL".into(), server.url()));
    let run = |line: &str, code| {
        assert_is_output(&project.run(&format!("{line} --format json")).exits(code).json());
    };
    project.write(CONFIG, SETTINGS);
    project
        .write("suites/auditor.toml", project.read(SUITE).replace("reviewer/pro", "auditor/pro"));
    project.write(AUDIT, "Audit the diff.\n");
    project.append(SUITE, SCHEMA);
    run("record", 0);

    project.append(PROMPT, "Be brief.\n");
    run("accept reviewer -m Shorter", 0);
    project.write("suites/ship.toml", SHIP);
    run("record ship", 0);
    project.append(PROMPT, "flip-8\n");
    run("explain reviewer", 0);
    run("accept reviewer -m Stricter", 0);
    run("compare reviewer --version 1.0.0,1.1.0", 0);

    project.write("suites/writer.md", "Describe the diff.\n");
    project.write(
        "suites/tools.json",
        json!([{"name": "merge", "description": "Merges?"}]).to_string(),
    );
    for (role, keys) in MORE_SUITES {
        let suite = format!("version = \"1.0.0\"\ntasks = \"reviewer/tasks.csv\"\n{keys}");
        let suite = if role == "panel" { suite } else { suite.replace("reviewer/tasks", "plain") };
        project.write("suites/plain.csv", project.read(TASKS).replace(",expected", ",note"));
        project.write(&format!("suites/{role}.toml"), suite);
        run(&format!("record {role}"), 0);
    }

    project.write("environments.toml", "format = 1\ncanary_days = 1000000\n");
    run("promote reviewer@1.0.1 --env production", 0);
    run("promote reviewer@1.1.0 --env production --canary 50", 0);
    project.append(PROMPT, "Give a reason.\n");
    project.write(SUITE, project.read(SUITE).replace("notes", "reason"));
    run("accept reviewer", 0);
    project.write(
        "adapters/reviewer.toml",
        "canonical = 2\n\n[from.1]\nrename = { notes = \"reason\" }\n",
    );

    for role in ["reviewer@1.0.0", "ship"] {
        project.run(&format!("run {role} --input 1 --task pr-1 --output log.jsonl")).exits(0);
    }
    let stamp = json!({"role": "reviewer", "contract_version": "1", "impl_version": "1.0.0", "model": "steady"});
    let lines = [
        json!({"id": "art-a", "payload": {"verdict": "reject", "notes": "No test."}, "at": "2026-05-10", "produced_by": stamp}),
        json!({"id": "art-b", "derived_from": ["art-a"], "payload": {"verdict": "approve", "notes": "Fine."}, "produced_by": stamp}),
        json!({"subject": "art-b", "predicate": "closes", "object": "ticket:7", "produced_by": stamp}),
        json!({"subject": "art-a", "predicate": "closes", "object": "ticket:Login bug", "produced_by": stamp}),
        json!({"subject": "art-b", "predicate": "closes", "object": "ticket:login-bug", "produced_by": stamp}),
        json!({"subject": "art-a", "predicate": "owned_by", "object": "web", "produced_by": stamp}),
        json!({"subject": "art-a", "predicate": "owned_by", "object": "billing", "produced_by": stamp}),
    ];
    project.write("vocabulary.toml", VOCABULARY);
    project.write("artifacts.jsonl", lines.map(|line| format!("{line}\n")).concat());
    run("graph ingest artifacts.jsonl", 0);
    run("migrate reviewer --to 2", 0);
    run("deprecate reviewer@1.0.0 -m Lenient", 0);
    run("retire reviewer@1.0.0", 0);
    run("deprecate reviewer@1.0.1", 0);

    run("drift auditor", 0);
    has_drifted.store(true, Ordering::SeqCst);
    run("drift auditor", 1);
    has_drifted.store(false, Ordering::SeqCst);

    // Edits that are checked and not accepted, so that only their samples can answer for them.
    project.append("suites/writer.md", "Offer a refund.\n");
    project.append(AUDIT, "Be strict.\n");
    run("check", 1);
    project
}

/// Commands that need no call, and between them read every file.
pub const QUESTIONS: [&str; 25] = [
    "report",
    "status",
    "check",
    "log reviewer",
    "show reviewer@1.0.1",
    "show ship@1.0.0",
    "diff reviewer@1.0.0 reviewer@1.1.0",
    "diff reviewer@1.1.0 reviewer@2.0.0",
    "compat",
    "lint",
    "report --history",
    "resolve reviewer --env production --task pr-1",
    "resolve reviewer --env production --task pr-2",
    "resolve reviewer@1.0.0 --task pr-1",
    "export reviewer --env production",
    "export ship",
    "verify reviewer --prompt suites/reviewer/prompt.md",
    "graph health",
    "graph why art-b",
    "graph impact reviewer@1.0.0",
    "graph impact reviewer@1.0.1",
    "graph show art-a --as 2",
    "graph review",
    "migrate reviewer --to 2",
    "retire reviewer@1.0.1",
];
