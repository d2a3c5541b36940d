//! A suite whose prompt a command prints.

use super::{commit, virtual_environment};
use crate::project::*;
use crate::server::{Answer, Server};

const FROM_FILE: &str = "prompt = \"reviewer/prompt.md\"";

#[test]
fn it_is_the_same_role_as_a_file_of_that_text_and_is_run_once() {
    let server = steady_model();
    let project = Project::recorded(&server, 2);
    project.edit(SUITE, FROM_FILE, "prompt_command = [\"sh\", \"prompt.sh\"]");
    project.write("prompt.sh", "printf x >> runs; printf '\\357\\273\\277Review the diff.\\r\\nReply approve or reject.\\r\\n'");
    assert_eq!(project.result("check", 0)["behavior"], "untouched");
    assert_eq!(project.read("runs"), "x");
    assert!(server.take().is_empty());
}

#[test]
fn under_base_the_bases_own_code_prints_its_prompt() {
    let server = Server::start(|call| {
        Answer::text(if call.body.to_string().contains("strict") {
            "reject"
        } else {
            verdict(call)
        })
    });
    let project = Project::reviewer(&server, 20);
    let site = virtual_environment(&project);
    project.write(&format!("{site}/shop.pth"), project.path("src").display().to_string());
    project.write("src/shop.py", "print('Review the diff.')\n");
    project.edit(SUITE, FROM_FILE, "prompt_command = [\".venv/bin/python\", \"-m\", \"shop\"]");
    project.run("record").exits(0);
    commit(&project);
    project.append("src/shop.py", "# a comment\n");
    let untouched = project.result("check --base main", 0);
    assert!(untouched["behavior"] == "untouched" && findings(&untouched).is_empty(), "{untouched}");
    project.append("src/shop.py", "print('Be strict.')\n");
    let result = project.result("check --base main", 1);
    assert_eq!(findings(&result), ["error[unbumped-shift]"]);
    assert!(result["changes"][0]["diff"].as_str().unwrap().contains("+Be strict."), "{result}");
    project.run("accept reviewer").exits(0);
    project.run("rollback reviewer@1.0.0").exits(2).says("Left to change: prompt");
}

#[test]
fn a_command_that_gives_no_prompt_is_a_mistake_in_the_suite() {
    let server = steady_model();
    let mut project = Project::reviewer(&server, 1);
    project.env.push(("SHOP_KEY".into(), "sk-not-a-real-key".into()));
    project.edit(SUITE, FROM_FILE, "prompt_command = [\"sh\", \"prompt.sh\"]");
    for (script, message) in [
        ("echo Review; echo \"bad $SHOP_KEY\" >&2; exit 1", "bad [redacted]"),
        ("echo", "printed nothing"),
        ("printf 'caf\\351'", "not UTF-8"),
        ("echo Use $SHOP_KEY", "named like a key"),
    ] {
        project.write("prompt.sh", script);
        project.run("record").exits(2).says("suites/reviewer.toml:2").says(message);
    }
    project.edit(SUITE, "prompt_command", &format!("{FROM_FILE}\nprompt_command"));
    project.run("record").exits(2).says("both `prompt` and `prompt_command`");
    assert!(server.take().is_empty());
}
