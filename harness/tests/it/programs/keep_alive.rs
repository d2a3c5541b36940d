//! A program that answers many samples.

use super::{commit, on_program};
use crate::project::*;
use crate::server::{Answer, Server};
use crate::through::{agent_project, samples};
use serde_json::{Value, json};

/// Each reply has its task's input. `first` runs before it, and `once()` is true at the first sample of `diff 1`.
fn project(first: &str, tasks: usize) -> Project {
    let project = on_program(&["python3", "agent.py"], tasks);
    project.append(CONFIG, "keep_alive = true\nconcurrency = 2\n");
    project.write(
        "agent.py",
        format!(
            r#"import json, os, sys, time
def note(file): open(file, "a").write("x")
def once():
    if task["input"] == "diff 1" and not os.path.exists("once"): return note("once") or True
note("starts")
for line in sys.stdin:
    task = json.loads(line)
    verdict = ["approve", "reject"][int(task["input"][-1]) % 2]
    reply = json.dumps({{"id": task["id"], "text": task["input"] + "\nVerdict: " + verdict}})
    {first}
    print(reply)
note("ends")
"#
        ),
    );
    project
}

#[track_caller]
fn assert_each_task_has_its_own_replies(project: &Project, samples: usize) {
    let (_, stream) = project.files(".roledrift/samples").remove(0);
    let lines = serde_json::Deserializer::from_slice(&stream).into_iter::<Value>().flatten();
    let replies: Vec<Value> = lines.filter(|it| it["reply"].is_object()).collect();
    assert_eq!(replies.len(), samples);
    for sample in replies {
        let digit = sample["task"].as_str().unwrap().chars().last().unwrap();
        assert!(
            sample["reply"]["text"].as_str().unwrap().contains(&format!("{digit}\n")),
            "{sample}"
        );
    }
}

#[test]
fn it_is_started_once_for_each_slot_and_ends_by_itself() {
    let project = project("", 10);
    assert_eq!(project.result("record", 0)["recorded"]["accuracy"], 1.0);
    assert_eq!([project.read("starts"), project.read("ends")], ["xx", "xx"]);
    assert_each_task_has_its_own_replies(&project, 40);
}

#[test]
fn no_fault_gives_a_task_anothers_reply() {
    let check = |(fault, starts): (&str, usize)| {
        let project = project(fault, 10);
        project.edit(CONFIG, "retries = 0", "retries = 1\ntimeout = 4");
        project.edit(CONFIG, "concurrency = 2", "concurrency = 1");
        project.run("record").exits(0);
        assert_eq!(project.read("starts").len(), starts, "{fault}");
        assert_each_task_has_its_own_replies(&project, 40);
    };
    let quick = [
        ("print('approve'); print(line); print('{', end='')", 1),
        ("print(reply)", 1),
        ("print('x' * 200000); print('x' * 200000, file=sys.stderr)", 1),
        ("if once(): print(reply[:30], end=''); sys.exit(1)", 2),
        ("if once(): sys.exit(0)", 2),
    ];
    // These two wait out the timeout, so the others run meanwhile.
    std::thread::scope(|scope| {
        for fault in ["if once(): time.sleep(600)", "if once(): continue"] {
            scope.spawn(move || check((fault, 2)));
        }
        quick.into_iter().for_each(check);
    });
}

#[test]
fn a_program_that_does_not_keep_to_the_loop_is_told_how() {
    for (fault, message) in [
        ("raise KeyError('order')", "KeyError: 'order'"),
        ("print(verdict); break", "with the request's `id`"),
        ("reply = json.dumps({'id': task['id'], 'text': {}})", "is no reply"),
    ] {
        project(fault, 1).run("record").exits(4).says(message);
    }
    let project = project("reply = verdict", 1);
    project.append(CONFIG, "timeout = 1\n");
    project.run("record").exits(4).says("with the request's `id`");
}

#[test]
fn adding_the_loop_is_an_edit_and_the_golden_still_runs_once_a_sample() {
    let project = project("", 1);
    let looping = project.read("agent.py");
    project.write("agent.py", "print('approve')\n");
    project.edit(CONFIG, "keep_alive = true", "keep_alive = false");
    project.run("record").exits(0);
    assert!(!project.read(GOLDEN).contains("keep_alive"));
    commit(&project);
    project.write("agent.py", looping);
    project.edit(CONFIG, "keep_alive = false", "keep_alive = true");
    project.write(TASKS, tasks_csv([0, 2]));
    assert_eq!(project.result("record", 0)["recorded"]["accuracy"], 1.0);
    assert!(!project.path("starts").exists());
}

/// Makes two calls a sample, notes its address as it starts, and prints the second reply.
fn through(server: &Server, tasks: usize) -> Project {
    let project = agent_project(&server.url(), "openai", &["python3", "agent.py"], tasks);
    project.write("agent.py", r#"import json, os, sys, urllib.request
url, key = os.environ["OPENAI_BASE_URL"], os.environ["OPENAI_API_KEY"]
open("starts", "a").write(url + "\n")
def chat(text):
    body = json.dumps({"model": "own", "messages": [{"role": "user", "content": text}]})
    request = urllib.request.Request(url + "/chat/completions", body.encode(), {"authorization": "Bearer " + key})
    try: return json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"]
    except OSError: return "Sorry."
for line in sys.stdin:
    task = json.loads(line)
    print(json.dumps({"id": task["id"], "text": chat(chat(task["input"]))}))
"#);
    project.append(CONFIG, "keep_alive = true\nconcurrency = 2\n");
    project.run("record").exits(2).says("under `keep_alive`");
    project.edit(CONFIG, "stdin = \"text\"\n", "");
    project
}

#[test]
fn under_through_a_process_keeps_its_address_and_a_sample_has_its_own_calls() {
    let server = Server::start(|call| Answer::text(format!("{}!", call.user())));
    let project = through(&server, 10);
    assert_eq!(project.result("record", 0)["calls"], 40);
    let starts = project.read("starts");
    assert!(
        matches!(starts.lines().collect::<Vec<_>>()[..], [one, other] if one != other),
        "{starts}"
    );
    assert_eq!(samples(&project).len(), 20);
    for sample in samples(&project) {
        let input = sample["text"].as_str().unwrap().trim_end_matches('!');
        let calls =
            sample["model_calls"].as_array().unwrap().iter().map(|it| it["reply"]["text"].clone());
        assert_eq!(Vec::from_iter(calls), [format!("{input}!"), format!("{input}!!")]);
    }
}

#[test]
fn under_through_a_fault_that_it_swallows_ends_that_process() {
    let server = Server::start(|call| match call.number {
        2 | 3 => Answer::json(503, json!({"error": "down"})),
        _ => Answer::text("Done."),
    });
    let project = through(&server, 2);
    project.edit(CONFIG, "concurrency = 2", "concurrency = 1\nretries = 1");
    project.run("record").exits(0);
    assert_eq!(project.read("starts").lines().count(), 2);
    assert!(
        samples(&project).len() == 4 && samples(&project).iter().all(|it| it["text"] == "Done.")
    );
}
