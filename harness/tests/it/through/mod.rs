//! `through` and `capture`, on programs that are shell scripts around `curl`.
#![cfg(unix)]

mod capture;
mod faults;
mod sdks;
mod shop;
mod steps;

use crate::project::*;
use crate::server::{Answer, Server};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

const KEY: &str = "sk-the-real-key-0123456789";
const AGENT_SUITE: &str = "suites/support.toml";
/// `post URL BODY` and `chat TEXT` print the response.
const CLIENT: &str = r#"post() { curl -sN -H "authorization: Bearer $OPENAI_API_KEY" -H 'content-type: application/json' --data-binary "$2" "$1"; }
chat() { post "$OPENAI_BASE_URL/chat/completions" '{"model": "own", "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "'"$1"'"}]}'; }
"#;

/// The role `support`, whose carrier `agent` is last in the config and passes through `main`.
pub fn agent_project(url: &str, api: &str, command: &[&str], tasks: usize) -> Project {
    let mut project = Project::empty();
    let variables =
        [("SHOP_KEY", KEY), ("ANTHROPIC_OPEN_TELEMETRY", "false"), ("OTEL_SDK_DISABLED", "true")];
    project.env.extend(variables.map(|(name, value)| (name.into(), value.into())));
    let main = format!(
        "api = {api:?}\nmodel = \"unused\"\nbase_url = {url:?}\napi_key_env = \"SHOP_KEY\"\n\
         prices = {{ input = 1000, output = 10000 }}\nretries = 1\n"
    );
    let agent =
        format!("api = \"command\"\ncommand = {command:?}\nstdin = \"text\"\nthrough = \"main\"\n");
    project.write(
        CONFIG,
        format!("[gate]\nsamples = 2\n[carriers.main]\n{main}[carriers.agent]\n{agent}"),
    );
    project.write(AGENT_SUITE, "version = \"1.0.0\"\ntasks = \"tasks.csv\"\ncarrier = \"agent\"\n");
    let rows = (0..tasks).map(|n| format!("t{n:02},Refund order {n}\n"));
    project.write("suites/tasks.csv", format!("id,input\n{}", rows.collect::<String>()));
    project
}

fn script_project(url: &str, api: &str, script: &str, tasks: usize) -> Project {
    let project = agent_project(url, api, &["sh", "agent.sh"], tasks);
    project.write("agent.sh", format!("{CLIENT}{script}"));
    project
}

/// The replies of the first stream of samples.
pub fn samples(project: &Project) -> Vec<Value> {
    let streams = project.files(".roledrift/samples").into_iter().map(|(_, bytes)| bytes);
    let stream = streams.take(1).flatten().collect::<Vec<u8>>();
    let lines = serde_json::Deserializer::from_slice(&stream).into_iter::<Value>();
    lines.map(|line| line.unwrap()["reply"].take()).filter(Value::is_object).collect()
}

/// A sample's steps, each as its tool and arguments, or else its text.
fn steps(sample: &Value) -> Vec<String> {
    let step = |call: &Value| match &call["reply"]["tool_calls"][0] {
        Value::Null => call["reply"]["text"].as_str().unwrap().to_owned(),
        tool => format!("{} {}", tool["name"].as_str().unwrap(), tool["arguments"]),
    };
    sample["model_calls"].as_array().unwrap().iter().map(step).collect()
}

const SHOP_STEPS: [&str; 3] =
    [r#"check_policy {"order":"1001"}"#, r#"refund {"order":"1001"}"#, shop::ANSWER];

/// The API, the address as its SDK would build it, and a body in which `SAID` stands for the conversation.
fn requests(streamed: bool) -> [(&'static str, String, Value); 4] {
    let schema = json!({"type": "object"});
    let user = json!([{"role": "user", "content": "SAID"}]);
    let method = if streamed { "streamGenerateContent?alt=sse" } else { "generateContent" };
    [
        (
            "openai",
            "$OPENAI_BASE_URL/chat/completions".into(),
            json!({
                "model": "own", "stream": streamed, "stream_options": {"include_usage": true},
                "messages": [{"role": "developer", "content": [{"type": "text", "text": "Be brief."}]}, user[0]],
                "tools": [{"type": "function", "function": {"name": "refund", "parameters": schema}}],
            }),
        ),
        (
            "openai-responses",
            "$OPENAI_BASE_URL/responses".into(),
            json!({
                "model": "own", "stream": streamed, "instructions": "Be brief.", "input": user,
                "tools": [{"type": "function", "name": "refund", "parameters": schema}],
            }),
        ),
        (
            "anthropic",
            "$ANTHROPIC_BASE_URL/v1/messages".into(),
            json!({
                "model": "own", "stream": streamed, "system": "Be brief.", "messages": user,
                "tools": [{"name": "refund", "input_schema": schema}],
            }),
        ),
        (
            "gemini",
            format!("$GOOGLE_GEMINI_BASE_URL/v1/models/own:{method}"),
            json!({
                "systemInstruction": {"parts": [{"text": "Be brief."}]},
                "contents": [{"role": "user", "parts": [{"text": "SAID"}]}],
                "tools": [{"functionDeclarations": [{"name": "refund", "parameters": {"type": "OBJECT"}}]}],
            }),
        ),
    ]
}

fn three_steps(url: &str, body: &Value) -> String {
    let body = body.to_string().replace("SAID", "'\"$said\"'");
    format!(
        "for said in \"$(cat)\" 'within 30 days' 'refund sent'; do post \"{url}\" '{body}' > /dev/null; done; echo Done.\n"
    )
}

#[test]
fn all_the_calls_of_a_run_are_one_sample_in_every_api_streamed_or_not() {
    let server = Server::start(shop::answer);
    for (api, url, body) in [false, true].into_iter().flat_map(requests) {
        let project = script_project(&server.url(), api, &three_steps(&url, &body), 1);
        let result = project.result("record", 0);
        assert_eq!(result["calls"], 6, "{url}");
        assert!((result["cost"].as_f64().unwrap() - 1.2).abs() < 1e-9, "{url}: {result}");
        let sample = &samples(&project)[0];
        assert_eq!(steps(sample), SHOP_STEPS, "{url}");
        assert_eq!(
            (&sample["text"], &sample["usage"]),
            (&json!("Done."), &json!({"input": 300, "output": 30}))
        );
        let tools = json!([{"name": "refund", "parameters": {"type": "object"}}]);
        assert_eq!(
            sample["model_calls"][0]["sent"],
            json!({"model": "own", "system": ["Be brief."], "tools": tools})
        );
        assert_eq!(sample["model_calls"][1].get("sent"), None);
        let first = &server.take()[0];
        assert_eq!(first.body.to_string(), body.to_string().replace("SAID", "Refund order 0"));
        assert!(first.headers.iter().any(|(_, value)| value.ends_with(KEY)), "{url}");
        assert!(first.headers.iter().all(|(_, value)| !value.contains("sk-roledrift")), "{url}");
    }
}

#[test]
fn the_carriers_model_replaces_the_programs() {
    let server = Server::start(shop::answer);
    for (api, url, body) in requests(false) {
        let project = script_project(&server.url(), api, &three_steps(&url, &body), 1);
        project.append(CONFIG, "model = \"other\"\n");
        project.run("record").exits(0);
        let calls = server.take();
        assert!(
            calls
                .iter()
                .all(|it| it.model() == "other" || it.path == "/v1/models/other:generateContent"),
            "{calls:?}"
        );
    }
}

#[test]
fn the_program_has_a_token_for_its_run_alone_and_never_the_key() {
    let server = Server::start(|call| match call.path.as_str() {
        "/v1/embeddings?a=1" => Answer::raw(201, "[0.5]").header("x-own", "kept"),
        "/v1/echo" => Answer::raw(400, format!("bad key {KEY}")).header("x-echo", KEY),
        _ => shop::answer(call),
    });
    let script = r#"chat hello > /dev/null
status() { curl -s -o /dev/null -w '%{http_code} ' -H "authorization: Bearer $1" -d '{}' "$OPENAI_BASE_URL/chat/completions"; }
{ status ''; status "$(cat token)"; } >> statuses
echo "$OPENAI_API_KEY" > token
{ env; for route in 'embeddings?a=1' echo; do curl -si -H "x-api-key: $SHOP_KEY" -d text "$OPENAI_BASE_URL/$route"; done; } > seen
"#;
    let mut project = script_project(&server.url(), "openai", script, 1);
    project.append(CONFIG, "concurrency = 1\n");
    project.write("token", "none");
    project.env.push(("COPY".into(), format!("Bearer {KEY}")));
    project.env.push(("no_proxy".into(), "a.test".into()));
    assert_eq!(project.result("record", 0)["calls"], 2);
    assert_eq!(project.read("statuses"), "401 401 401 401 ");
    assert_eq!(server.calls(), 6);
    let seen = project.read("seen");
    for text in [
        "OPENAI_BASE_URL=http://127.0.0.1:",
        "NO_PROXY=a.test,127.0.0.1",
        "201",
        "x-own: kept",
        "[0.5]",
        "bad key [redacted]",
    ] {
        assert!(seen.contains(text), "no {text} in {seen}");
    }
    for (path, bytes) in project.files("") {
        assert!(!String::from_utf8_lossy(&bytes).contains(KEY), "{path:?}");
    }
}

#[test]
fn a_stream_reaches_the_program_before_it_has_ended() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    let script = "post \"$OPENAI_BASE_URL/chat/completions\" '{\"stream\": true}\n' | { read -r line; touch begun; cat; }";
    let project = script_project(&url, "openai", script, 1);
    project.append(CONFIG, "concurrency = 1\n");
    let begun = project.path("begun");
    let serving = std::thread::spawn(move || {
        for stream in listener.incoming().take(2) {
            let mut stream = stream.unwrap();
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().starts_with('{'));
            let event = |text, finish: Option<&str>| json!({"choices": [{"delta": {"content": text}, "finish_reason": finish}]});
            let head = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close";
            write!(stream, "{head}\r\n\r\ndata: {}\n\n", event("one ", None)).unwrap();
            wait_until(|| std::fs::remove_file(&begun).is_ok());
            write!(stream, "data: {}\n\n", event("two", Some("stop"))).unwrap();
        }
    });
    project.run("record").exits(0);
    serving.join().unwrap();
    assert_eq!(steps(&samples(&project)[0]), ["one two"]);
}

#[test]
fn a_check_shows_the_diff_of_the_prompt_that_was_sent() {
    let server = Server::start(|call| {
        Answer::text(if call.system() == "Be brief." { "approve" } else { "reject" })
    });
    let project =
        script_project(&server.url(), "openai", "chat hello | grep -o -e approve -e reject", 10);
    project.append(AGENT_SUITE, "[verdict]\nlabels = [\"approve\", \"reject\"]\n");
    project.edit(CONFIG, "samples = 2", "samples = 4");
    project.run("record").exits(0);
    project.edit(CONFIG, "carriers.main", "carriers.renamed");
    project.edit(CONFIG, "\"main\"", "\"renamed\"");
    assert_eq!(project.result("check", 0)["behavior"], "untouched");
    project.edit("agent.sh", "Be brief.", "Be strict.");
    let changes = project.result("check", 1)["changes"].take();
    assert_eq!(changes[0]["summary"], "agent.sh");
    assert_eq!(changes[1]["part"], "sent prompt");
    assert!(
        changes[1]["diff"].as_str().unwrap().ends_with("-Be brief.\n+Be strict.\n"),
        "{changes}"
    );
}

#[test]
fn a_spending_limit_counts_model_calls_and_a_rerun_pays_for_the_rest() {
    let server = Server::start(shop::answer);
    // A call costs 20 cents, and there are 10 runs of 3.
    for limit in ["--max-calls 14", "--max-cost 2.9"] {
        let project = script_project(&server.url(), "openai", "chat a; chat b; chat c", 5);
        project.run(&format!("record {limit}")).exits(4).says("stopped at --max-");
        assert_eq!(server.take().len(), 12, "{limit}");
        let result = project.result("record --max-calls 18", 0);
        assert_eq!(
            (&result["calls"], &result["reused"], server.take().len()),
            (&json!(18), &json!(12), 18)
        );
        let expected = project.result("check --replay --dry-run", 0)["expected"].take();
        assert_eq!(expected["most_calls"], 30, "{expected}");
    }
    let project =
        script_project(&server.url(), "openai", "while chat more | grep -q choices; do :; done", 1);
    project.run("record --max-calls 7").exits(4).says("stopped at --max-calls");
    assert_eq!((server.calls(), samples(&project).len()), (7, 0));
}

#[test]
fn a_mistake_in_the_config_is_named_before_any_run() {
    let mistakes = [
        (CONFIG, "through = \"main\"", "through = \"mian\"", "did you mean `main`"),
        (CONFIG, "through = \"main\"", "through = \"agent\"", "has no server"),
        (
            CONFIG,
            "through = \"main\"",
            "model = \"m\"",
            "`model` of carrier `agent` reaches no program",
        ),
        (
            CONFIG,
            "stdin =",
            "temperature = 1\nstdin =",
            "`temperature` of carrier `agent` reaches no program",
        ),
        (
            CONFIG,
            "retries",
            "stdin = \"text\"\nretries",
            "`stdin` of carrier `main` has no meaning",
        ),
        (AGENT_SUITE, "\"agent\"", "[\"agent\", \"main\"]", "`prompt` is missing"),
        (
            AGENT_SUITE,
            "carrier",
            "examples = [{ user = \"a\", assistant = \"b\" }]\ncarrier",
            "has several messages",
        ),
    ];
    let server = Server::start(shop::answer);
    for (file, old, new, message) in mistakes {
        let project = script_project(&server.url(), "openai", "touch ran", 1);
        project.edit(file, old, new);
        project.run("record").exits(2).says(message);
        assert!(!project.path("ran").exists());
    }
}
