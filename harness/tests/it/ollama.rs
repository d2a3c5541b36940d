//! The gate on a real Ollama, through each API that it serves.
//!
//! `ROLEDRIFT_OLLAMA` names the program, and `ROLEDRIFT_OLLAMA_MODEL` a folder with SmolLM2-360M-Instruct,
//! or with GPT-2 as `gpt2.gguf`. `.ci/ollama` installs them.

use crate::project::{CONFIG, Project, Ran, wait_until};
use crate::repository::named_path;
use crate::through::{agent_project, samples};
use rustix::process::{Pid, Signal, kill_process};
use std::fs;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

// Ollama refuses a request with tools unless the template names them.
const SMOLLM2: &str = r#"FROM ./weights
TEMPLATE """{{ if .Tools }}{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
PARAMETER num_ctx 256
"#;
const GPT2: &str = r#"FROM ./gpt2.gguf
TEMPLATE """{{ if .Tools }}{{ end }}{{ range .Messages }}{{ if eq .Role "user" }}Ticket: {{ else if eq .Role "assistant" }}Label: {{ end }}{{ .Content }}
{{ end }}Label:"""
PARAMETER stop """
"""
PARAMETER num_thread 1
PARAMETER num_ctx 256
"#;
const SUITE: &str = "suites/triage.toml";
const PROMPT: &str = "suites/triage/prompt.md";
const TASKS: &str = "suites/triage/tasks.csv";
const GOLDEN: &str = "golden/triage/1.0.0.json";
const ONE_TASK: &str = "id,input\nrefund,Please refund my annual subscription.\n";
const SCHEMA: &str = r#"{"type": "object", "required": ["verdict"], "additionalProperties": false,
    "properties": {"verdict": {"enum": ["billing", "technical", "shipping"]}}}"#;

/// Serves the model `smol` until it is dropped.
struct Ollama {
    server: Child,
    address: SocketAddr,
    home: TempDir,
    /// GPT-2 follows no instruction. It only repeats what the examples answer.
    is_gpt2: bool,
}

impl Ollama {
    fn start(program: &Path, weights: &Path) -> Ollama {
        let home = tempfile::tempdir().unwrap();
        let is_gpt2 = weights.join("gpt2.gguf").exists();
        let create = if is_gpt2 {
            fs::copy(weights.join("gpt2.gguf"), home.path().join("gpt2.gguf")).unwrap();
            fs::write(home.path().join("Modelfile"), GPT2).unwrap();
            "create smol"
        } else {
            // Ollama follows no link out of a model's folder, and the hub's cache is made of links.
            fs::create_dir(home.path().join("weights")).unwrap();
            for file in
                ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
            {
                fs::copy(weights.join(file), home.path().join("weights").join(file)).unwrap();
            }
            fs::write(home.path().join("Modelfile"), SMOLLM2).unwrap();
            "create smol --quantize q8_0"
        };

        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let server = command(program, home.path(), address, "serve")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let ollama = Ollama { server, address, home, is_gpt2 };
        wait_until(|| TcpStream::connect(address).is_ok());
        Ran::of(&mut command(program, ollama.home.path(), address, create)).exits(0);
        ollama
    }

    fn triage(&self, api: &str, samples: usize, max_tokens: usize) -> Project {
        let project = Project::empty();
        let url = format!("http://{}/v1", self.address);
        let carrier = format!("api = {api:?}\nmodel = \"smol\"\nbase_url = {url:?}\n");
        // Greedy, so that the gate's own false alarms cannot fail this test.
        let parameters = format!("temperature = 0\nmax_tokens = {max_tokens}\nconcurrency = 1\n");
        project.write(
            CONFIG,
            format!("[gate]\nsamples = {samples}\n[carriers.local]\n{carrier}{parameters}"),
        );
        project.write(SUITE, include_str!("../../assets/triage/suite.toml"));
        project.write(PROMPT, include_str!("../../assets/triage/prompt.md"));
        project.write(TASKS, include_str!("../../assets/triage/tasks.csv"));
        if self.is_gpt2 {
            answer_every_example(&project, "billing");
        }
        project
    }

    fn shift(&self, project: &Project) {
        if self.is_gpt2 {
            answer_every_example(project, "shipping");
        } else {
            project.write(PROMPT, include_str!("../../assets/triage/prompt-shifting.md"));
        }
    }
}

fn answer_every_example(project: &Project, label: &str) {
    let answer = |label| format!("assistant = {label:?}");
    let labels = ["billing", "technical", "shipping"];
    let relabel = |suite: String, old| suite.replace(&answer(old), &answer(label));
    project.write(SUITE, labels.into_iter().fold(project.read(SUITE), relabel));
}

fn command(program: &Path, home: &Path, address: SocketAddr, line: &str) -> Command {
    let mut command = Command::new(program);
    command.args(line.split(' ')).current_dir(home).env_clear().env("HOME", home);
    command.env("OLLAMA_HOST", address.to_string()).env("OLLAMA_NO_CLOUD", "1");
    command
}

impl Drop for Ollama {
    fn drop(&mut self) {
        // Unlike SIGKILL, this lets it stop the process that runs the model.
        let _ = kill_process(Pid::from_child(&self.server), Signal::TERM);
        let _ = self.server.wait();
    }
}

#[test]
#[ignore = "needs Ollama and a model, which .ci/ollama installs"]
fn a_real_ollama_records_passes_and_fails_a_role() {
    let ollama =
        Ollama::start(&named_path("ROLEDRIFT_OLLAMA"), &named_path("ROLEDRIFT_OLLAMA_MODEL"));

    let project = ollama.triage("openai", 7, 8);
    project.run("record").exits(0);
    project.edit(SUITE, "plain enough", "simple enough");
    let untouched = project.result("check", 0);
    assert!(untouched["behavior"] == "untouched" && untouched["calls"] == 0, "{untouched}");
    let replayed = project.result("check --replay", 0);
    assert!(replayed["behavior"] == "same" && replayed["calls"] != 0, "{replayed}");
    ollama.shift(&project);
    eprintln!("{}", project.run("check").exits(1).says("unbumped-shift").stdout);

    for api in ["openai", "openai-responses", "anthropic"] {
        for (max_tokens, outcome) in [(8, r#""billing":2"#), (1, r#""(truncated)":2"#)] {
            let project = ollama.triage(api, 2, max_tokens);
            project.write(TASKS, ONE_TASK);
            // A model may say `billing` in one token. Cut off there, it could have gone on to this.
            project.edit(SUITE, "labels = [", "labels = [\"billing-dispute\", ");
            project.run("record").exits(0);
            let golden: String = project.read(GOLDEN).split_whitespace().collect();
            assert!(golden.contains(outcome), "{api}: {golden}");
        }
        let project = ollama.triage(api, 2, 8);
        project.edit(CONFIG, "smol", "absent");
        project.run("record").exits(4).says("has the model `absent`");
    }

    // Its examples are bare labels, so only an enforced schema makes the reply JSON.
    for api in ["openai", "openai-responses"] {
        let project = ollama.triage(api, 2, 32);
        project.write(TASKS, ONE_TASK);
        project.write("suites/schema.json", SCHEMA);
        project.append(SUITE, "schema = \"schema.json\"\nstructured = true\n");
        project.run("record").exits(0);
        let (_, replies) = project.files(".roledrift/samples").remove(0);
        let replies = String::from_utf8(replies).unwrap();
        assert!(replies.contains(r#"\"verdict\""#), "{api}: {replies}");
    }

    let project = ollama.triage("openai", 2, 1);
    project.write(TASKS, ONE_TASK);
    project.write(PROMPT, "Classify the support ticket. ".repeat(2000));
    project.run("record").exits(0).says("cut the prompt");
}

#[test]
#[ignore = "needs Ollama and a model, which .ci/ollama installs"]
fn a_real_ollama_reads_a_tools_result_through_each_api() {
    let ollama =
        Ollama::start(&named_path("ROLEDRIFT_OLLAMA"), &named_path("ROLEDRIFT_OLLAMA_MODEL"));
    for api in ["openai", "openai-responses", "anthropic"] {
        let input_tokens = |words: usize| {
            let project = ollama.triage(api, 2, 2);
            let turns = serde_json::json!([{"role": "user", "content": "Where is order 7?"},
                {"role": "assistant", "tool_calls": [{"name": "find", "arguments": {"order": 7}}]},
                {"role": "tool", "content": "late ".repeat(words)}]);
            project.write("suites/triage/tasks.jsonl", format!("{{\"messages\": {turns}}}"));
            project.edit(SUITE, "tasks.csv", "tasks.jsonl");
            project.run("record").exits(0);
            let samples =
                String::from_utf8(project.files(".roledrift/samples").remove(0).1).unwrap();
            let (_, count) = samples.split_once(r#""input":"#).unwrap();
            count.split(',').next().unwrap().parse::<u32>().unwrap()
        };
        assert_eq!(input_tokens(21) - input_tokens(1), 20, "{api}");
    }
}

#[test]
#[ignore = "needs Ollama, a model and the providers' SDKs, which .ci/ollama and .ci/sdks install"]
fn a_real_ollama_gates_an_agent_through_its_own_sdk() {
    let ollama =
        Ollama::start(&named_path("ROLEDRIFT_OLLAMA"), &named_path("ROLEDRIFT_OLLAMA_MODEL"));
    let (url, python) =
        (format!("http://{}/v1", ollama.address), named_path("ROLEDRIFT_SDK_PYTHON"));
    let recorded = |api, code: &str, tasks| {
        let project = agent_project(&url, api, &[python.to_str().unwrap(), "agent.py"], tasks);
        project.append(CONFIG, "model = \"smol\"\nconcurrency = 1\n");
        project.write("agent.py", code);
        assert_eq!(project.result("record", 0)["calls"], 2 * tasks);
        for sample in samples(&project) {
            let reply = &sample["model_calls"][0]["reply"];
            assert_eq!(
                reply["text"].as_str().unwrap().trim(),
                sample["text"].as_str().unwrap().trim()
            );
            assert!(
                reply["model"] == "smol" && sample["usage"]["input"].as_u64() > Some(10),
                "{sample}"
            );
        }
        project
    };
    recorded("anthropic", include_str!("../agents/on_anthropic.py"), 1);
    // Any model's reply has a vowel, so these end in time and the edited ones are cut off.
    let (in_time, cut_off) = (r#"max_tokens=32, stop=["a", "e", "i", "o"]"#, "max_tokens=1");
    let code = include_str!("../agents/on_openai.py").replace("max_tokens=32", in_time);
    let project = recorded("openai", &code, 6);
    project.edit("agent.py", in_time, cut_off);
    eprintln!("{}", project.run("check").exits(1).says("unbumped-shift").stdout);
}

#[test]
#[ignore = "needs Ollama and a model, which .ci/ollama installs"]
fn a_real_team_of_three_is_moved_by_one_member_who_is_blamed() {
    let ollama =
        Ollama::start(&named_path("ROLEDRIFT_OLLAMA"), &named_path("ROLEDRIFT_OLLAMA_MODEL"));
    let project = ollama.triage("openai", 2, 4);
    project.run("init --pattern team").exits(0);
    project.edit("suites/team.toml", "rounds = 3", "rounds = 2");
    let tasks = project.read(TASKS);
    let billing = tasks.lines().filter(|it| it.starts_with("id,") || it.contains(",billing"));
    project.write(TASKS, Vec::from_iter(billing).join("\n"));
    let make_answer = |member: &str, label: &str| {
        let file = format!("suites/{member}.toml");
        let answers = regex::Regex::new(r#"assistant = "\w+""#).unwrap();
        project.write(
            &file,
            &*answers.replace_all(&project.read(&file), format!("assistant = {label:?}")),
        );
        project.write(&format!("suites/team/{member}.md"), format!("Always reply {label}.\n"));
    };
    if ollama.is_gpt2 {
        ["accountant", "engineer", "courier"].iter().for_each(|it| make_answer(it, "billing"));
    }
    eprintln!("{}", project.run("record team").exits(0).stdout);
    make_answer("courier", "shipping");
    let failed = project.run("check team").exits(1).says("unbumped-shift");
    eprintln!("{}", failed.says("`courier` (courier 1.0.0) is the first step that moved").stdout);
}
