//! A fault is never a sample, and a program's tools do not run twice unasked.

use super::*;

/// Runs one at a time, and adds a line to `runs` for each.
fn counted(server: &Server, script: &str, tasks: usize) -> Project {
    let project =
        script_project(&server.url(), "openai", &format!("echo >> runs\n{script}"), tasks);
    project.append(CONFIG, "concurrency = 1\n");
    project
}

fn runs(project: &Project) -> usize {
    project.read("runs").lines().count()
}

fn events(text: &str) -> Answer {
    Answer::raw(200, text).header("content-type", "text/event-stream")
}

const BEGUN: &str = "data: {\"choices\": [{\"delta\": {\"content\": \"Your\"}}]}\n\n";
const OVERLOADED: &str = "data: {\"error\": {\"message\": \"overloaded\"}}\n\n";

#[test]
fn a_call_is_retried_before_its_first_byte_and_the_program_never_knows() {
    let busy = Answer::json(429, json!({"error": "slow down"})).header("retry-after", "0");
    for fault in [
        busy,
        Answer::hang_up(),
        Answer::json(200, json!({"error": "overloaded"})),
        events(OVERLOADED),
    ] {
        let server =
            Server::start(
                move |call| if call.number == 1 { fault.clone() } else { shop::answer(call) },
            );
        let project = counted(&server, "chat a | grep -c choices; chat b | grep -c choices", 1);
        project.run("record").exits(0);
        assert_eq!((runs(&project), server.calls()), (2, 5));
        assert!(samples(&project).iter().all(|it| it["text"] == "1\n1" && steps(it).len() == 2));
    }
}

#[test]
fn a_fault_that_the_program_swallows_is_an_error_and_it_is_not_run_again() {
    let faults = [
        (Answer::json(503, json!({"error": "down"})), "answered 503: down", 3),
        (Answer::json(400, json!({"error": "too long"})), "answered 400: too long", 2),
        (
            Answer::json(401, json!({"error": format!("bad key {KEY}")})),
            "check the key in SHOP_KEY",
            2,
        ),
        (events(BEGUN), "before its reply was whole", 2),
        (events(BEGUN).header("content-length", "999"), "lost the connection", 2),
        (events(&format!("{BEGUN}{OVERLOADED}")), "overloaded", 2),
    ];
    for (fault, message, calls) in faults {
        let server =
            Server::start(
                move |call| if call.user() == "b" { fault.clone() } else { shop::answer(call) },
            );
        let project = counted(&server, "{ chat a; chat b; chat c; } > seen; echo Sorry.", 1);
        project.run("record").exits(4).says(message);
        assert_eq!(
            (runs(&project), server.calls(), samples(&project).len()),
            (1, calls, 0),
            "{message}"
        );
        assert!(!project.read("seen").contains(KEY));
    }
}

#[test]
fn a_call_that_the_program_stops_waiting_for_is_an_error_unless_it_is_made_again() {
    let slow = std::time::Duration::from_secs(60);
    let server = Server::start(move |call| match call.number {
        0 | 1 => shop::answer(call).delay(slow),
        _ => shop::answer(call),
    });
    let call = "curl -s $limit -H \"x-api-key: $OPENAI_API_KEY\" -d '{}' \"$OPENAI_BASE_URL/chat/completions\"";
    let project =
        counted(&server, &format!("for limit in '-m 1'; do {call} && break; done; echo Sorry."), 1);
    project.run("record").exits(4).says("stopped waiting for carrier `main`");
    project.edit("agent.sh", "'-m 1'", "'-m 1' ''");
    project.run("record").exits(0);
    assert!(samples(&project).iter().all(|it| steps(it).len() == 1));
}

#[test]
fn a_program_that_fails_after_a_call_is_run_again_only_if_its_carrier_says_so() {
    let server = Server::start(shop::answer);
    let project = counted(&server, "chat a; [ $(wc -l < runs) -gt 2 ]", 1);
    project.run("record").exits(4).says("only if its own carrier sets `retries`");
    assert_eq!(runs(&project), 1);
    project.append(CONFIG, "retries = 1\n");
    project.run("record").exits(0);
    assert_eq!(runs(&project), 4);
}

#[test]
fn a_filtered_prompt_is_a_refusal_though_the_program_fails_on_it() {
    let server = Server::start(|_| Answer::json(400, json!({"error": {"code": "content_filter"}})));
    let project = counted(&server, "chat a | grep choices", 1);
    project.run("record").exits(0);
    assert_eq!(samples(&project)[0]["finish"], "refused");
}

#[test]
fn a_program_with_no_call_is_told_the_likely_cause() {
    let server = Server::start(shop::answer);
    for (script, cause) in [
        ("echo Done.", "its address from OPENAI_BASE_URL"),
        ("OPENAI_API_KEY=own; chat a | grep choices", "a key of its own"),
        ("post \"$ANTHROPIC_BASE_URL/v1/messages\" '{}'", "with api = \"anthropic\""),
    ] {
        let project = counted(&server, script, 1);
        project.run("record").exits(4).says(cause);
        assert_eq!((runs(&project), server.calls(), samples(&project).len()), (1, 0, 0));
    }
    // One that calls for some tasks may answer others by itself.
    let project = counted(&server, "if grep -q 0; then chat a; else echo No.; fi", 2);
    assert_eq!(project.result("record", 0)["calls"], 2);
}
