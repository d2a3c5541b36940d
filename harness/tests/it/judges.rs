//! Several judges, and judges with no tasks of their own.

use crate::project::*;
use crate::server::{Answer, Server};
use crate::values::not_compared;
use crate::wording::{EDITED, usual, writer};
use serde_json::json;

/// The judge `tone` minds a word, and `policy` passes anything.
fn with_judges(project: &Project, judge: &str) -> Server {
    let server = Server::start(|call| {
        let fails = call.system().contains("tone") && call.user().contains("junk");
        Answer::text(if call.system().contains("ramble") {
            "Hm."
        } else if fails {
            "reject"
        } else {
            "approve"
        })
    });
    project.append(CONFIG, &carrier("judging", "judging", &server));
    for name in ["tone", "policy"] {
        let keys = format!("version = '1.0.0'\nprompt = '{name}.md'\ncarrier = 'judging'\n");
        project.write(
            &format!("suites/{name}.toml"),
            keys + "[verdict]\nlabels = ['approve', 'reject']\n",
        );
        project.write(&format!("suites/{name}.md"), format!("Judge the {name}.\n"));
    }
    project.append(SUITE, &format!("[verdict]\njudge = {judge}\n"));
    server
}

#[test]
fn each_judge_is_a_measure_and_needs_no_tasks() {
    let rude = |task: usize, it: String| {
        if task.is_multiple_of(5) { it.replace("cord", "junk") } else { it }
    };
    let (server, project) = writer(usual, rude);
    let judges = with_judges(&project, "['tone', 'policy']");
    assert_eq!(project.result("record --dry-run", 0)["expected"]["calls"], 450);
    assert_eq!((project.result("record", 0)["calls"].clone(), judges.calls()), (json!(450), 300));
    project.run("lint").exits(0);
    project.run("record tone").exits(2).says("Only a judge needs none");

    server.take();
    project.edit(SUITE, "'tone', 'policy'", "'policy', 'tone'");
    assert_eq!(project.result("check", 0)["behavior"], "untouched");
    project.append("suites/policy.md", "Now ramble.\n");
    assert_eq!(findings(&project.result("check", 1)), ["error[golden-missing]"]);
    assert_eq!((project.result("record", 0)["calls"].clone(), server.calls()), (json!(150), 0));

    project.append(PROMPT, EDITED);
    let result = project.result("check", 1);
    assert_eq!(result["shifted_measures"], json!(["judge.tone"]));
    assert!(not_compared(&result).contains(&"judge.policy"));
    project.run("check").says("`judge.tone` goes from approve to reject in 6 of 30 tasks");
    project.edit(SUITE, "'output_tokens'", "'output_tokens', 'judge.tone'");
    assert!(not_compared(&project.result("check", 0)).contains(&"judge.tone"));
}

#[test]
fn wording_catches_a_number_that_one_judge_passes() {
    let (_server, project) =
        writer(
            usual,
            |task, it| if task.is_multiple_of(2) { it.replace(" 30 ", " 90 ") } else { it },
        );
    let _judges = with_judges(&project, "'policy'");
    project.run("record").exits(2).says("tone.toml");
    std::fs::remove_file(project.path("suites/tone.toml")).unwrap();
    project.run("record").exits(0);
    project.append(PROMPT, EDITED);
    assert_eq!(project.result("check", 1)["shifted_measures"], json!(["wording"]));
}
