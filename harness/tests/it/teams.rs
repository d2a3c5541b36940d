//! Teams: members who hear one another, for a bounded number of rounds.

use crate::project::*;
use crate::server::{Answer, Call, Server};
use serde_json::Value;

const TEAM: &str = "suites/team.toml";

/// All say `billing`. One who `doubts` says `shipping` until it has heard the others, and one who `insists` always does.
fn model(call: &Call) -> Answer {
    let has_heard = call.user().contains("engineer: billing");
    let dissents =
        call.system().contains("insists") || call.system().contains("doubts") && !has_heard;
    Answer::text(if dissents { "shipping" } else { "billing" })
}

fn team(server: &Server) -> Project {
    let project = Project::empty();
    project.write(CONFIG, format!("[gate]\nsamples = 3\n{}", carrier("local", "m", server)));
    project.run("init --pattern team").exits(0);
    project
}

#[test]
fn a_member_that_makes_the_team_argue_is_caught_and_blamed_though_no_verdict_moves() {
    let server = Server::start(model);
    let project = team(&server);
    assert_eq!(project.result("record team", 0)["calls"], 24 * 3 * 3);
    project.run("lint").exits(0).says("warning[needless-team]");

    project.append("suites/team/courier.md", "It doubts.\n");
    let result = project.result("check team", 1);
    let shifted = result["shifted_measures"].as_array().unwrap();
    assert!(
        shifted.contains(&"rounds".into()) && shifted.contains(&"model_calls".into()),
        "{result}"
    );
    assert!(!shifted.contains(&"verdict".into()));
    assert_eq!(result["pipeline"]["first_moved"], "courier");
    project.run("check team").says("`rounds` goes from 1 to 2 in 24 of 24 tasks");
    project.run("accept team").exits(0).says("1.1.0");
    project.run("lint").exits(0).says("0 findings");
    project.edit(TEAM, "rounds = 3", "rounds = 2");
    project.run("status team").says("rounds: 3 → 2");
}

#[test]
fn the_lead_decides_once_the_rounds_are_used_up() {
    let server = Server::start(model);
    let project = team(&server);
    project.append("suites/team/courier.md", "It insists.\n");
    let run = || {
        let stdout = project.run("run team --input help").exits(0).stdout;
        Vec::from_iter(stdout.lines().map(|it| serde_json::from_str::<Value>(it).unwrap()))
    };
    assert_eq!(
        run().iter().map(|it| it["verdict"].clone()).collect::<Vec<_>>(),
        ["billing", "billing", "shipping", "billing", "billing"]
    );
    let calls = server.take();
    assert_eq!(calls.len(), 10);
    assert!(calls[9].user().contains("courier:\nshipping"));
    assert!(calls.iter().any(
        |it| it.user().starts_with("Round 3") && it.user().contains("courier (you): shipping")
    ));

    project.edit(
        TEAM,
        "role = \"triage\"",
        "worst_of = [\"billing\", \"technical\", \"shipping\"]",
    );
    assert_eq!(run().pop().unwrap()["verdict"], "shipping");
}

#[test]
fn a_team_inside_a_team_runs_and_is_linted_and_a_misshapen_team_is_refused() {
    let server = Server::start(model);
    let project = team(&server);
    project.append("suites/team/courier.md", "It insists.\n");
    let outer = "version = \"1.0.0\"\ntasks = \"triage/tasks.csv\"\n[[steps]]\nrole = \"team\"\n\
                 [[steps]]\nrole = \"courier\"\n[merge]\nrounds = 2\n";
    project.write("suites/outer.toml", outer);
    project.run("lint").exits(0).says("warning[nested-team]: suites/outer.toml:4");
    project.run("run outer --input help").exits(0).says("\"verdict\":\"(tie)\"");
    assert_eq!(server.calls(), 2 * 11);
    for (old, new, says) in [
        ("rounds = 2", "rounds = 11", "from 2 to 10 rounds"),
        ("\"courier\"", "\"courier\"\npass = [\"team\"]", "takes no needs, pass or checkpoint"),
    ] {
        project.write("suites/outer.toml", outer.replace(old, new));
        project.run("status outer").exits(2).says(says);
    }
}
