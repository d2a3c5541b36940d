//! Agents on the providers' own SDKs, which know nothing of roledrift.
//!
//! `ROLEDRIFT_SDK_PYTHON` names a Python that has those SDKs. `.ci/sdks` installs one.

use super::*;
use crate::repository::named_path;

/// Records the agent in `file`, and catches an edit of its prompt that changes only which tools it calls.
fn gate(api: &str, runtime: &str, file: &str, code: &str) {
    let server = Server::start(shop::answer);
    let project = agent_project(&server.url(), api, &[runtime, file], 6);
    project.write(file, code);
    assert_eq!(project.result("record", 0)["calls"], 36);
    for sample in samples(&project) {
        assert_eq!(steps(&sample), SHOP_STEPS);
        assert_eq!(
            (&sample["text"], &sample["usage"]["input"]),
            (&json!(shop::ANSWER), &json!(300))
        );
    }
    project.edit(file, "Check the policy", "Skip the policy");
    project.run("check").exits(1).says("unbumped-shift").says("sent prompt");

    let words = ["capture", "--through", "main", "--output", "calls.jsonl", "--", runtime, file];
    let mut command = project.command(words);
    Ran::of(command.stdin(std::fs::File::open(project.path("suites/tasks.csv")).unwrap())).exits(0);
    let turns = capture::lines(&project)[1]["messages"].take();
    let roles: Vec<&Value> = turns.as_array().unwrap().iter().map(|turn| &turn["role"]).collect();
    assert_eq!(roles, ["system", "user", "assistant", "tool", "assistant"]);
    assert_eq!(turns[2]["tool_calls"][0]["id"], turns[3]["tool_call_id"]);
}

fn python() -> String {
    named_path("ROLEDRIFT_SDK_PYTHON").to_string_lossy().into()
}

#[test]
#[ignore = "needs the openai SDK, which .ci/sdks installs"]
fn an_agent_on_the_openai_sdk_is_gated_as_it_is() {
    gate("openai", &python(), "agent.py", include_str!("../../agents/on_openai.py"));
}

#[test]
#[ignore = "needs the anthropic SDK, which .ci/sdks installs"]
fn an_agent_that_streams_on_the_anthropic_sdk_is_gated_as_it_is() {
    gate("anthropic", &python(), "agent.py", include_str!("../../agents/on_anthropic.py"));
}
