//! What `through` adds to a call, which should be under 1 ms at the median.
//! One program, run by `record`, makes each call twice in turn: straight to a scripted server, and through roledrift.

#[allow(dead_code)]
#[path = "../tests/it/project.rs"]
mod project;
#[path = "../tests/it/server.rs"]
mod server;

use project::{CONFIG, Project, carrier};
use serde_json::{Value, json};
use server::{Answer, Server};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

const CALLS: usize = 1000;
const TABLE: &str = "table.txt";

struct Client {
    stream: BufReader<TcpStream>,
    head: String,
}

impl Client {
    fn open(base_url: &str, key: &str) -> Client {
        let host = base_url.trim_start_matches("http://").trim_end_matches("/v1");
        let stream = TcpStream::connect(host).unwrap();
        stream.set_nodelay(true).unwrap();
        let head = format!(
            "POST /v1/chat/completions HTTP/1.1\r\nhost: {host}\r\nauthorization: Bearer {key}\r\n"
        );
        Client { stream: BufReader::new(stream), head }
    }

    /// The time until the last byte of the response.
    fn call(&mut self, body: &str) -> Duration {
        let request = format!("{}content-length: {}\r\n\r\n{body}", self.head, body.len());
        let started = Instant::now();
        self.stream.get_mut().write_all(request.as_bytes()).unwrap();
        let lines = self.stream.by_ref().lines().map(Result::unwrap);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        assert!(head[0].contains(" 200 "), "{head:?}");
        match head.iter().find_map(|line| line.strip_prefix("content-length: ")) {
            Some(length) => self.skip(length.parse().unwrap()),
            None => loop {
                let line = self.stream.by_ref().lines().next().unwrap().unwrap();
                let length = usize::from_str_radix(&line, 16).unwrap();
                self.skip(length + "\r\n".len());
                if length == 0 {
                    break;
                }
            },
        }
        started.elapsed()
    }

    fn skip(&mut self, bytes: usize) {
        self.stream.read_exact(&mut vec![0; bytes]).unwrap();
    }
}

/// A system prompt of 2 kB, `tools` tools, and `turns` turns of 1 kB.
fn body(tools: usize, turns: usize, stream: bool) -> String {
    let turn = |role, sentences| json!({"role": role, "content": "Weigh the order against the policy, and say why.\n".repeat(sentences)});
    let messages: Value =
        [turn("system", 40)].into_iter().chain((0..turns).map(|_| turn("user", 20))).collect();
    let schema = json!({"type": "object", "properties": {"order": {"type": "string"}}});
    let tool = |n| json!({"type": "function", "function": {"name": format!("tool_{n}"), "parameters": schema}});
    json!({"model": "m", "messages": messages, "tools": (0..tools).map(tool).collect::<Value>(), "stream": stream}).to_string()
}

fn program(direct_url: &str) {
    let variable = |name| std::env::var(name).unwrap();
    let mut direct = Client::open(direct_url, "none");
    let mut relayed = Client::open(&variable("OPENAI_BASE_URL"), &variable("OPENAI_API_KEY"));
    let mut table =
        format!("{:36} {:>9} {:>9} {:>9}\n", "median, in ms", "direct", "through", "added");
    for (name, body) in [
        ("first step", body(3, 1, false)),
        ("late step", body(20, 50, false)),
        ("first step, 100 events", body(3, 1, true)),
    ] {
        let (direct, relayed): (Vec<_>, Vec<_>) =
            (0..CALLS).map(|_| (direct.call(&body), relayed.call(&body))).unzip();
        let [direct, relayed] = [direct, relayed].map(|mut times: Vec<Duration>| {
            times.sort();
            1e3 * times[CALLS / 2].as_secs_f64()
        });
        let name = format!("{name} ({} kB)", body.len() / 1000);
        table += &format!("{name:36} {direct:9.3} {relayed:9.3} {:9.3}\n", relayed - direct);
    }
    std::fs::write(TABLE, table).unwrap();
    // A run that prints nothing is taken for an outage.
    println!("Done.");
}

fn main() {
    if let Ok(direct_url) = std::env::var("DIRECT_URL") {
        return program(&direct_url);
    }
    let event = |finish: Option<&str>| {
        format!(
            "data: {}\n\n",
            json!({"model": "m", "choices": [{"index": 0, "delta": {"content": "word "}, "finish_reason": finish}]})
        )
    };
    let events = event(None).repeat(99) + &event(Some("stop")) + "data: [DONE]\n\n";
    let server = Server::start(move |call| match call.body["stream"] == true {
        true => Answer::raw(200, events.as_str()).header("content-type", "text/event-stream"),
        false => Answer::text("word ".repeat(100)),
    });
    let mut project = Project::empty();
    project.env.push(("DIRECT_URL".into(), server.url()));
    project.env.push(("BENCH_KEY".into(), "sk-a-key-to-look-for-0123456789".into()));
    let (main, this) = (carrier("main", "m", &server), std::env::current_exe().unwrap());
    let agent =
        format!("api = \"command\"\ncommand = [{this:?}]\nthrough = \"main\"\nconcurrency = 1\n");
    project.write(
        CONFIG,
        format!(
            "[gate]\nsamples = 2\n{main}api_key_env = \"BENCH_KEY\"\n[carriers.agent]\n{agent}"
        ),
    );
    project.write(
        "suites/agent.toml",
        "version = \"1.0.0\"\ntasks = \"tasks.csv\"\ncarrier = \"agent\"\n",
    );
    project.write("suites/tasks.csv", "id,input\nt,Refund it.\n");
    project.run("record").exits(0);
    print!("{}", project.read(TABLE));
}
