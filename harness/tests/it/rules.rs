//! Each rule that needs no base, with a lookalike that stays silent.

use crate::project::*;
use crate::server::{Answer, Server};
use serde_json::json;

#[test]
fn unbumped_edit_warns_and_fails_where_a_patch_is_required() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    project.append(PROMPT, "Thank you.\n");
    assert_eq!(findings(&project.result("check", 0)), ["warning[unbumped-edit]"]);
    project.append(SUITE, "[gate]\nedits = \"require-patch\"\n");
    assert_eq!(findings(&project.result("check", 1)), ["error[unbumped-edit]"]);
    project.run("accept").exits(0);
    assert!(findings(&project.result("check", 0)).is_empty());
}

#[test]
fn unexercised_edit_waits_for_a_person_to_choose() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    let body = project.read(PROMPT);
    project.write(PROMPT, format!("---\ndescription: Reviews diffs\n---\n{body}"));
    assert_eq!(project.result("check", 0)["behavior"], "untouched");

    project.write(PROMPT, format!("---\neffort: low\n---\n{body}"));
    let result = project.result("check", 1);
    assert_eq!(result["behavior"], "undecided");
    assert_eq!(findings(&result), ["error[unexercised-edit]"]);
    project.run("accept").exits(3);
    project.run("accept --bump patch").exits(0).says("1.0.1");
    assert_eq!(project.result("check", 0)["behavior"], "untouched");
    assert_eq!(server.take().len(), 0);
}

#[test]
fn partly_exercised_says_what_a_replay_left_untested() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    project.write(PROMPT, "---\neffort: low\n---\nReview it.\n");
    assert!(findings(&project.result("check", 0)).contains(&"warning[partly-exercised]".into()));
}

#[test]
fn a_contract_change_needs_its_bump_even_under_force() {
    let cases = [
        ("\"reject\", \"escalate\"]", "contract-addition", "1.0.1", "1.1.0"),
        ("\"decline\"]", "contract-break", "1.1.0", "2.0.0"),
    ];
    for (labels, rule, too_small, enough) in cases {
        let server = steady_model();
        let project = Project::recorded(&server, 50);
        project.write(TASKS, tasks_csv(0..50).replace(",expected", ",note"));
        project.edit(SUITE, "\"reject\"]", labels);
        project.edit(SUITE, "1.0.0", too_small);
        for command in ["check", "record", "record --force"] {
            assert_eq!(findings(&project.result(command, 1)), [format!("error[{rule}]")]);
        }
        assert_eq!(server.take().len(), 0);
        assert_eq!(project.result("accept", 0)["version"], enough);
        project.run("check").exits(0);
    }
}

#[test]
fn the_order_of_labels_is_no_change() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    project.edit(SUITE, "\"approve\", \"reject\"", "\"reject\", \"approve\"");
    assert_eq!(project.result("check", 0)["behavior"], "untouched");
}

#[test]
fn golden_missing_makes_no_call_and_record_mends_it() {
    type Change = fn(&Project);
    let changes: [Change; 5] = [
        |it| std::fs::remove_dir_all(it.path("golden")).unwrap(),
        |it| it.write(TASKS, tasks_csv(0..51)),
        |it| it.edit(TASKS, "diff 7,", "patch 7,"),
        |it| it.append(SUITE, "field = \"decision\"\n"),
        |it| it.edit(SUITE, "1.0.0", "1.1.0"),
    ];
    let server = steady_model();
    for change in changes {
        let project = Project::recorded(&server, 50);
        change(&project);
        assert_eq!(findings(&project.result("check", 1)), ["error[golden-missing]"]);
        project.run("status").exits(0).says("golden-missing");
        project.run("status --strict").exits(1);
        assert_eq!(server.take().len(), 0);
        project.run("record").exits(0);
        project.run("check").exits(0);
    }
}

#[test]
fn a_dropped_task_or_another_expected_label_needs_no_golden() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    project.write(TASKS, tasks_csv(1..50).replacen("reject", "approve", 1));
    assert_eq!(project.result("check", 0)["behavior"], "untouched");
}

#[test]
fn version_regressed_stops_every_command() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    project.edit(SUITE, "1.0.0", "0.9.0");
    for command in ["check", "record --force", "accept --bump major"] {
        assert_eq!(findings(&project.result(command, 1)), ["error[version-regressed]"]);
    }
    assert_eq!(server.take().len(), 0);
}

#[test]
fn served_model_changed_names_both_models() {
    let server = Server::start(|call| {
        let model = if call.system().contains("Thank") { "m-0613" } else { "m-0314" };
        let choice = json!({"message": {"content": verdict(call)}, "finish_reason": "stop"});
        Answer::json(200, json!({"model": model, "choices": [choice]}))
    });
    let project = Project::recorded(&server, 50);
    project.append(PROMPT, "Thank you.\n");
    project.run("check").exits(0).says("served m-0613, and the golden was recorded on m-0314");
}

#[test]
fn unreadable_replies_warns_of_a_golden_with_no_verdicts() {
    let server = Server::start(|_| Answer::text("Looks fine to me."));
    let project = Project::reviewer(&server, 20);
    assert_eq!(findings(&project.result("record", 0)), ["warning[unreadable-replies]"]);
    project.append(PROMPT, "flip-8\n");
    assert_eq!(findings(&project.result("check", 3)), ["warning[unreadable-replies]"]);
    project.run("accept").exits(3);
}

#[test]
fn a_next_step_can_be_typed_whatever_the_role_is_called() {
    let project = Project::reviewer(&steady_model(), 1);
    std::fs::rename(project.path(SUITE), project.path("suites/my $role.toml")).unwrap();
    project.run("check").exits(1).says("roledrift record 'my $role'");
}
