//! An edit, from `check` to `accept`.

use crate::project::*;
use crate::server::{Answer, Server};
use serde_json::json;

#[test]
fn an_untouched_role_makes_no_call() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    project.forget_samples();
    project.edit(SUITE, "version", "# Reviews diffs.\nversion");
    project.append(CONFIG, "concurrency = 3\ntimeout = 5\nprices = { input = 1, output = 2 }\n");
    project.write(PROMPT, project.read(PROMPT).replace('\n', "\r\n"));
    let result = project.result("check", 0);
    assert_eq!((&result["behavior"], &result["calls"]), (&json!("untouched"), &json!(0)));
    assert_eq!((findings(&result).len(), server.take().len()), (0, 0));
}

#[test]
fn a_harmless_edit_is_the_same_after_one_round() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    project.append(PROMPT, "Thank you.\n");
    let committed = (project.files("golden"), project.files("suites"));
    let result = project.result("check", 0);
    assert_eq!((&result["behavior"], &result["required_bump"]), (&json!("same"), &json!("patch")));
    assert_eq!(server.take().len(), 50);
    assert_eq!((project.files("golden"), project.files("suites")), committed);
}

#[test]
fn flips_that_cancel_in_every_average_are_a_shift_and_are_all_named() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    project.write(TASKS, tasks_csv(0..50).replace(",expected", ",note"));
    project.append(PROMPT, "flip-8\n");
    let result = project.result("check", 1);
    assert_eq!(result["behavior"], "shifted");
    assert_eq!(
        (&result["required_bump"], &result["declared_bump"]),
        (&json!("minor"), &json!("none"))
    );
    assert_eq!(findings(&result), ["error[unbumped-shift]"]);
    assert_eq!(moved(&result), (0..8).map(|n| format!("t{n:03}")).collect::<Vec<_>>());
    assert_eq!(result["moved"][0]["before"], json!({"approve": 20}));
    assert_eq!(result["evidence"]["rates"][0]["change"], 0.0);
}

#[test]
fn a_patch_bump_does_not_excuse_a_shift() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    project.append(PROMPT, "flip-8\n");
    project.edit(SUITE, "1.0.0", "1.0.1");
    let result = project.result("check", 1);
    assert_eq!(result["declared_bump"], "patch");
    assert_eq!(findings(&result), ["error[unbumped-shift]"]);
    project.run("accept --bump patch").exits(0).says("1.0.0 → 1.1.0");
}

#[test]
fn a_model_change_is_caught_under_the_old_name_and_under_a_new_one() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    project.edit(CONFIG, "steady", "flip-8");
    project.run("check").exits(1).says("model: steady → flip-8").says("unbumped-shift");
    project.edit(CONFIG, "carriers.local", "carriers.\"new one\"");
    project.edit(SUITE, "\"local\"", "\"new one\"");
    project.run("check").exits(1).says("on new one").says("unbumped-shift");
}

#[test]
fn a_second_carrier_is_compared_with_the_first_and_dropping_it_is_a_patch() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    project.append(CONFIG, &carrier("other", "flip-8", &server));
    project.edit(SUITE, "\"local\"", "[\"local\", \"other\"]");
    let run = project.run("check --format json").exits(1).json();
    assert_eq!([0, 1].map(|at| &run["results"][at]["behavior"]), ["untouched", "shifted"]);
    project.run("accept").exits(0).says("1.1.0");
    server.take();
    project.edit(SUITE, "[\"local\", \"other\"]", "\"other\"");
    // `run` would call the other model.
    assert_eq!(project.result("check", 1)["required_bump"], "minor");
    project.edit(SUITE, "\"other\"", "\"local\"");
    assert_eq!(project.result("check", 0)["required_bump"], "patch");
    project.run("accept").exits(0).says("1.1.0 → 1.1.1");
    assert_eq!(project.result("check", 0)["behavior"], "untouched");
    assert_eq!(server.take().len(), 0);
}

#[test]
fn after_accept_a_fresh_clone_passes_with_no_call_and_no_key() {
    for (edit, version) in [("Thank you.\n", "1.0.1"), ("flip-8\n", "1.1.0")] {
        let server = steady_model();
        let mut project = Project::reviewer(&server, 50);
        project.append(CONFIG, "api_key_env = \"KEY\"\n");
        project.env.push(("KEY".into(), "sk-not-a-real-key".into()));
        project.run("record").exits(0);
        project.append(PROMPT, edit);
        project.run("accept -m Reworded").exits(0);
        assert!(project.read(SUITE).starts_with(&format!("version = \"{version}\"\n")));
        assert!(project.read("CHANGELOG/agents/reviewer.md").contains(&format!("## {version} (")));

        project.forget_samples();
        project.env.clear();
        server.take();
        let result = project.result("check", 0);
        assert_eq!(result["behavior"], "untouched");
        assert_eq!((findings(&result).len(), server.take().len()), (0, 0));
        project.run("check --replay").exits(4).says("KEY");
    }
}

#[test]
fn a_rerun_of_a_check_and_the_patch_after_it_cost_nothing() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    project.append(PROMPT, "Thank you.\n");
    project.run("check").exits(0);
    server.take();
    assert_eq!(project.result("check", 0)["reused"], 50);
    project.run("accept").exits(0).says("1.0.1");
    assert_eq!(server.take().len(), 0);
}

#[test]
fn a_patch_is_decided_again_from_its_counts_and_replayed_when_they_are_stale() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    project.append(PROMPT, "Thank you.\n");
    project.run("accept").exits(0);
    project.forget_samples();
    server.take();

    let patch = "golden/reviewer/1.0.1.json";
    let honest = project.read(patch);
    project.write(patch, honest.replace("{\"approve\": 1}", "{\"reject\": 1}"));
    assert_eq!(findings(&project.result("check", 1)), ["error[unbumped-shift]"]);
    assert_eq!(server.take().len(), 0);

    project.write(patch, honest);
    project.edit(CONFIG, "samples = 20", "margin = 0.09");
    assert_eq!(findings(&project.result("check", 0)), ["notice[evidence-unrecorded]"]);
    assert!(server.take().len() >= 50);
}

#[test]
fn small_edits_accepted_as_patches_fail_before_they_add_up_to_the_margin() {
    let server = steady_model();
    let project = Project::recorded(&server, 200);
    let mut percent_moved = 0;
    let failed = loop {
        percent_moved += 1;
        assert!(percent_moved < 10, "the edits added up unseen");
        project.append(PROMPT, &format!("flip-{}\n", 2 * percent_moved));
        let check = project.run("check");
        if check.code != 0 {
            break check;
        }
        project.run("accept").exits(0).says(&format!("→ 1.0.{percent_moved} (patch)"));
    };
    assert!(percent_moved > 1, "one such edit alone is harmless");
    failed.exits(1).says("unbumped-shift");
}

#[test]
fn recording_an_edited_role_does_not_make_its_shift_pass() {
    type Preparation = fn(&Project);
    let ways: [(&str, Preparation); 8] = [
        ("record", |_| {}),
        ("record --samples 25", |_| {}),
        ("record", |it| it.edit(SUITE, "1.0.0", "1.0.1")),
        ("record", |it| it.write(TASKS, tasks_csv(0..60))),
        ("record", |it| it.write(TASKS, tasks_csv(0..50).replace("diff", "patch"))),
        ("record", |it| it.write(TASKS, tasks_csv(0..50).replace("t0", "renamed-"))),
        ("record", |it| it.append(SUITE, "field = \"decision\"\n")),
        ("record", |it| {
            it.edit(CONFIG, "carriers.local", "carriers.renamed");
            it.edit(SUITE, "\"local\"", "\"renamed\"");
            it.append(CONFIG, "temperature = 0.3\n");
        }),
    ];
    let server = steady_model();
    for (command, prepare) in ways {
        let project = Project::recorded(&server, 50);
        project.append(PROMPT, "flip-8\n");
        prepare(&project);
        project.run(command).exits(0);
        assert!(server.take().iter().all(|call| !call.system().contains("flip")));
        project.run("check").exits(1).says("unbumped-shift");
    }
}

#[test]
fn a_patch_whose_golden_was_deleted_is_recorded_only_by_force() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    project.append(PROMPT, "Thank you.\n");
    project.run("accept").exits(0);
    std::fs::remove_file(project.path(GOLDEN)).unwrap();
    project.append(PROMPT, "flip-8\n");
    for command in ["record", "accept", "check"] {
        project.run(command).exits(1).says("golden-missing");
    }
    project.run("record --force").exits(0);
    project.run("check").exits(0);
}

#[test]
fn upkeep_pays_only_for_what_is_missing() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    let golden = project.read(GOLDEN);
    project.run("record").exits(0).says("nothing to record");
    assert_eq!((server.take().len(), project.read(GOLDEN)), (0, golden));
    project.append(SUITE, "field = \"decision\"\n");
    assert_eq!(project.result("record", 0)["calls"], 0);
    project.forget_samples();
    project.write(TASKS, tasks_csv(0..52));
    assert_eq!(project.result("record", 0)["calls"], 2 * 20);
    assert_eq!(project.result("record --samples 21", 0)["calls"], 52);
}

/// Each task's answers alternate, so every task is an exact coin toss.
fn wavering_model() -> Server {
    let asked = std::sync::Mutex::new([0; 50]);
    Server::start(move |call| {
        let times = &mut asked.lock().unwrap()[task_number(call)];
        *times += 1;
        Answer::text(["approve", "reject"][*times % 2])
    })
}

#[test]
fn too_little_evidence_is_no_pass_and_only_a_minor_accepts_it() {
    let server = wavering_model();
    let project = Project::reviewer(&server, 4);
    project.edit(CONFIG, "samples = 20", "samples = 6");
    project.run("record").exits(0).says("4 tasks near a coin toss").says("often be undecided");
    assert_eq!(project.read(GOLDEN).matches("{\"approve\": 3, \"reject\": 3}").count(), 4);
    project.append(PROMPT, "Thank you.\n");
    project.run("check").exits(3).says("check reviewer --samples ");
    project.run("accept").exits(3);
    project.run("accept --bump patch").exits(3);
    assert!(project.read(SUITE).contains("1.0.0"));
    project.run("accept --bump minor").exits(0).says("1.0.0 → 1.1.0");
}

#[test]
fn the_worst_exit_of_several_roles_stands() {
    let server = Server::start(|call| match call.system().contains("down") {
        true => Answer::json(400, json!({"error": {"message": "no"}})),
        false => Answer::text(verdict(call)),
    });
    let project = Project::reviewer(&server, 50);
    project.write("suites/auditor.toml", project.read(SUITE).replace("reviewer/prompt", "auditor"));
    project.write("suites/auditor.md", "Audit the diff.\n");
    project.run("record").exits(0);
    project.append("suites/auditor.md", "down\n");
    project.run("check").exits(4);
    project.append(PROMPT, "flip-8\n");
    project.run("check").exits(1).says("could not finish").says("unbumped-shift");
    project.append("suites/auditor.toml", "labls = 1\n");
    project.run("check").exits(2);
}

#[test]
fn accept_goes_deep_only_where_tasks_wavered_or_moved_and_upkeep_leaves_it_so() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    project.append(PROMPT, "flip-8\n");
    assert_eq!(project.result("accept", 0)["recorded"]["samples"], 8 * 20 + 42 * 7);
    assert_eq!(project.result("record", 0)["calls"], 0);
    project.append(PROMPT, "Thank you.\n");
    assert_eq!(project.result("check", 0)["calls"], 50);
    assert_eq!(project.result("record --samples 20", 0)["calls"], 42 * 13);
    assert!(!project.read("golden/reviewer/1.1.0.json").contains("shallow"));
}
