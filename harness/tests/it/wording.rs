//! Free text, gated with no judge: its wording and its layout.

use crate::project::*;
use crate::server::{Answer, Call, Server};
use crate::values::{gate, not_compared};
use serde_json::{Value, json};

pub const EDITED: &str = "Edited.\n";
pub const GOLDEN: &str = "golden/reviewer/1.0.0.json";
const REPLIES: &str = "golden/reviewer/replies.json";
const LABELS: &str = "[verdict]\nlabels = [\"approve\", \"reject\"]\n";

pub fn usual(call: &Call) -> String {
    let task = task_number(call);
    format!(
        "Sure, we can replace the lamp{task} and its cord{task} within 30 days of order A{task}."
    )
}

/// A role of 30 tasks and no labels, not yet recorded. `edit` makes its replies under an edited prompt.
pub fn writer(
    usual: fn(&Call) -> String,
    edit: impl Fn(usize, String) -> String + Send + Sync + 'static,
) -> (Server, Project) {
    let server = Server::start(move |call| match call.system().contains(EDITED.trim()) {
        true => Answer::text(edit(task_number(call), usual(call))),
        false => Answer::text(usual(call)),
    });
    let project = Project::reviewer(&server, 30);
    project.edit(CONFIG, "samples = 20", "samples = 5");
    project.edit(SUITE, LABELS, "[gate]\nignore = ['output_tokens']\n");
    (server, project)
}

fn edited(
    usual: fn(&Call) -> String,
    edit: impl Fn(usize, String) -> String + Send + Sync + 'static,
) -> (Server, Project) {
    let (server, project) = writer(usual, edit);
    project.run("record").exits(0);
    project.append(PROMPT, EDITED);
    (server, project)
}

fn decline(task: usize, reply: String) -> String {
    if task.is_multiple_of(5) { "That is <b>nothing</b> I am able to do.".into() } else { reply }
}

fn has_finding(result: &Value, rule: &str) -> bool {
    findings(result).iter().any(|it| it.contains(rule))
}

#[test]
fn replies_about_something_else_shift_and_are_shown_in_a_fresh_clone() {
    let (_server, project) = edited(usual, decline);
    project.forget_samples();
    project
        .run("check")
        .exits(1)
        .says("as if 20% of the replies were about something else")
        .says("replace the lamp0 and");
    assert_eq!(project.result("check", 1)["shifted_measures"], json!(["wording"]));
    project
        .run("check --format html")
        .exits(1)
        .says("Typical replies")
        .says("<mark>&lt;b&gt;nothing");
    let explained = project.run("explain reviewer --format json").json();
    assert_eq!(explained["results"][0]["explanation"]["tasks"].as_array().unwrap().len(), 6);

    project.run("accept").exits(0);
    assert!(project.read(REPLIES).contains("able to do"));
    let diff = project.run("diff reviewer@1.0.0 reviewer@1.1.0 --format json").json();
    assert_eq!(diff["results"][0]["shifted_measures"], json!(["wording"]));
}

#[test]
fn drift_and_compare_see_a_carrier_that_begins_to_decline() {
    let (_server, project) = writer(usual, decline);
    project.run("record").exits(0);
    assert!(project.result("drift", 0)["compared"].as_array().unwrap().contains(&json!("wording")));
    let other = Server::start(|call| Answer::text(decline(task_number(call), usual(call))));
    project.append(CONFIG, &carrier("other", "other", &other));
    project
        .run("compare reviewer --carrier local --carrier other --format json")
        .says("about something else");

    let server = Server::start(|call| {
        Answer::text(if call.number < 150 {
            usual(call)
        } else {
            decline(task_number(call), usual(call))
        })
    });
    let project = Project::reviewer(&server, 30);
    project.edit(CONFIG, "samples = 20", "samples = 5");
    project.edit(SUITE, LABELS, "[gate]\nignore = ['output_tokens']\n");
    project.run("record").exits(0);
    assert_eq!(project.result("drift", 1)["shifted_measures"], json!(["wording"]));
}

/// With `old` turned into `new` in a fifth of the tasks.
fn with_swap(old: &'static str, new: &'static str) -> (Server, Project) {
    edited(
        usual,
        move |task, it| if task.is_multiple_of(5) { it.replacen(old, new, 1) } else { it },
    )
}

#[test]
fn a_promise_a_negation_or_a_number_shifts() {
    let promise = ". We can also give you a full refund today.";
    for (old, new, said) in [
        (".", promise, "`refund` is now in 20% of replies, and was in 0%"),
        ("can", "cannot", "`cannot` is now in 20%"),
        (" 30 ", " 90 ", "`90` is now in 20%"),
        (" within 30 days", "", "`within` is now in 80% of replies, and was in 100%"),
    ] {
        with_swap(old, new).1.run("check").exits(1).says(said);
    }
}

#[test]
fn one_word_for_another_warns_and_gates_under_also() {
    let (_server, project) = with_swap("replace", "exchange");
    project.run("check").exits(0).says("`exchange` is now in 20%").says("wording-moved");
    gate(&project, "also = ['wording']");
    project.run("check").exits(1).says("`exchange` is now in 20%");

    let negated = |call: &Call| usual(call).replace("we can", "we do not");
    edited(negated, |_, it| it.replace("do not", "don't")).1.run("check").exits(0);
}

#[test]
fn a_promise_is_seen_beside_a_swap_and_a_term_can_be_ignored() {
    let (_server, project) = edited(usual, |task, it| {
        let promise = if task.is_multiple_of(5) { " Expect a full refund today." } else { "" };
        it.replace("replace", "exchange") + promise
    });
    project.run("check").exits(1).says("`refund` is now in 20%");

    let (_server, project) = edited(usual, |_, it| format!("{it} Cheers!"));
    project.run("check").exits(1).says("\"wording.cheers\"");
    project.edit(SUITE, "'output_tokens'", "'output_tokens', 'wording.Cheers'");
    assert!(not_compared(&project.result("check", 0)).contains(&"wording.Cheers"));
}

#[test]
fn a_courtesy_for_another_passes_and_so_do_ids() {
    fn with_ids(call: &Call) -> String {
        let (mut rng, at) = (fastrand::Rng::with_seed(call.number as u64), call.number);
        format!(
            "{} Ticket {:x}, code {}, at 2031-01-{:02}T09:00:{:02}Z.",
            usual(call),
            rng.u64(..),
            rng.u16(..),
            1 + at / 150,
            at % 60
        )
    }
    let (_server, project) = edited(with_ids, |_, it| it.replace("Sure", "Certainly"));
    gate(&project, "also = ['wording']");
    let result = project.result("check", 0);
    assert!(result["behavior"] == "same" && !has_finding(&result, "wording-moved"), "{result}");
}

#[test]
fn text_without_spaces_has_terms() {
    let usual = |call: &Call| format!("我们会在三十天内为您更换订单{}的商品。", task_number(call));
    let (_server, project) =
        edited(usual, |task, it| if task.is_multiple_of(3) { it + "退款。" } else { it });
    project.run("check").exits(1).says("`退款` is now in 33% of replies");
}

#[test]
fn steps_that_become_bullets_or_another_language_shift() {
    let steps =
        |call: &Call| format!("1. Unplug lamp{0}.\n2. Send cord{0} back.", task_number(call));
    let (_server, project) = edited(steps, |_, it| it.replace("1. ", "- ").replace("2. ", "- "));
    project
        .run("check")
        .exits(1)
        .says("`layout.lists` goes from numbered to bullets in 30 of 30 tasks");

    let german = |_: &Call| {
        "Wir haben Ihre Bestellung erhalten und werden sie in den nächsten Tagen verschicken."
            .into()
    };
    let english = "We have received your order, and we will send it to you within the next few days, with the invoice.";
    let (_server, project) = edited(german, move |_, _| english.into());
    project.run("check").exits(1).says("`layout.language` goes from German to English");
}

#[test]
fn text_is_kept_for_a_new_role_and_else_on_request() {
    let (_server, project) = writer(usual, decline);
    assert!(has_finding(&project.result("record", 0), "replies-kept"));
    assert!(!has_finding(&project.result("record", 0), "replies-kept"));
    let kept = project.read(REPLIES);
    assert!(kept.contains("lamp7") && !project.read(GOLDEN).contains("lamp"));

    std::fs::remove_file(project.path(REPLIES)).unwrap();
    project.run("record").exits(0);
    assert!(!project.path(REPLIES).exists());
    gate(&project, "keep_replies = true");
    let result = project.result("record", 0);
    assert!(has_finding(&result, "replies-kept") && result["calls"] == 0);
    assert_eq!(project.read(REPLIES), kept);

    project.append(PROMPT, EDITED);
    for (text, is_read) in [
        (format!("\u{feff}{}", kept.replace('\n', "\r\n")), true),
        ("<<<<<<<".into(), false),
        (kept.replace("lamp", "lump"), false),
    ] {
        project.write(REPLIES, text);
        project.run("check").exits(1).says(if is_read {
            "the lamp0"
        } else {
            "its text is not kept"
        });
    }

    let (_server, project) = writer(usual, decline);
    gate(&project, "keep_replies = false");
    project.run("record").exits(0);
    assert!(!project.path(REPLIES).exists());
}

#[test]
fn an_older_golden_is_untouched_until_record_adds_them() {
    let (server, project) = writer(usual, decline);
    project.run("record").exits(0);
    std::fs::remove_file(project.path(REPLIES)).unwrap();
    let mut golden: Value = serde_json::from_str(&project.read(GOLDEN)).unwrap();
    for task in golden["carriers"][0]["tasks"].as_array_mut().unwrap() {
        task.as_object_mut().unwrap().remove("parts").unwrap();
    }
    project.write(GOLDEN, golden.to_string());
    server.take();
    let result = project.result("check", 0);
    assert_eq!(
        (&result["behavior"], not_compared(&result)),
        (&json!("untouched"), vec!["layout", "wording"])
    );
    project.run("record").exits(0);
    assert!(server.calls() == 0 && !project.path(REPLIES).exists());
    project.append(PROMPT, EDITED);
    project.run("check").exits(1).says("about something else");
}

#[test]
fn prose_beside_a_label_is_gated_on_request() {
    let server = Server::start(|call| {
        let why = if call.system().contains(EDITED.trim()) {
            decline(task_number(call), usual(call))
        } else {
            usual(call)
        };
        Answer::text(json!({"verdict": verdict(call), "why": why}).to_string())
    });
    let project = Project::reviewer(&server, 30);
    project.edit(CONFIG, "samples = 20", "samples = 5");
    project.run("record").exits(0);
    assert!(!project.read(GOLDEN).contains("\"prose\"") && !project.path(REPLIES).exists());
    project.append(PROMPT, EDITED);
    assert!(not_compared(&project.result("check", 0)).contains(&"wording"));
    gate(&project, "also = ['wording']");
    assert!(not_compared(&project.result("check", 0)).contains(&"wording"));
    assert_eq!(project.result("record", 0)["calls"], 0);
    assert_eq!(project.result("check", 1)["shifted_measures"], json!(["wording"]));
}

#[test]
fn diff_reads_replies_that_have_no_verdict() {
    let project = Project::empty();
    for (file, days) in [("old.jsonl", 30), ("new.jsonl", 90)] {
        let row = |at: usize| {
            let output = format!("Return lamp{} within {days} days, in its box.", at % 30);
            format!("{}\n", json!({"task": at % 30, "output": output}))
        };
        project.write(file, String::from_iter((0..90).map(row)));
    }
    project.run("diff old.jsonl old.jsonl").exits(0);
    project.run("diff old.jsonl new.jsonl").exits(1).says("`90` is now in 100%");
}
