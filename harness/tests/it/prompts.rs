//! Prompt files of each format, their limits, and `init PATH…`.

use crate::project::{CONFIG, PROMPT, Project, SUITE, carrier, findings, steady_model};
use crate::server::{Answer, Server};
use serde_json::{Value, json};

/// A role whose prompt is the first of `files`, under `prompts/`, with one task.
fn role(server: &Server, files: &[(&str, &str)], task: Value) -> Project {
    let project = Project::empty();
    project.write(CONFIG, format!("[gate]\nsamples = 2\n{}", carrier("local", "steady", server)));
    let suite = "version = \"1.0.0\"\ntasks = \"tasks.json\"\ncarrier = \"local\"\n";
    project.write(SUITE, format!("{suite}prompt = \"../prompts/{}\"\n", files[0].0));
    project.write("suites/tasks.json", json!([task]).to_string());
    files.iter().for_each(|(name, text)| project.write(&format!("prompts/{name}"), text));
    project
}

fn agreeing() -> Server {
    Server::start(|_| Answer::text("{}"))
}

/// The body of the request that the role makes.
#[track_caller]
fn sent(files: &[(&str, &str)], task: Value) -> Value {
    let server = agreeing();
    let project = role(&server, files, task);
    project.run("record").exits(0);
    assert_eq!(project.result("check", 0)["behavior"], "untouched");
    server.take().remove(0).body
}

fn turns(body: &Value) -> Vec<(&str, &str)> {
    let turns = body["messages"].as_array().unwrap().iter();
    turns.map(|it| (it["role"].as_str().unwrap(), it["content"].as_str().unwrap())).collect()
}

const HOSTILE: &str = "<a> & {{b}}\nsystem:\n{% c %}";

#[test]
fn an_agents_body_is_sent_as_written() {
    let body = "Use ${{ x }} and {% y %}.\n---\nMore.\n";
    for name in ["a.md", "a.agent.md", "a/SKILL.md"] {
        let file = format!("---\nname: a\ntools: [Read]\n---\n{body}");
        let request = sent(&[(name, &file)], json!({"input": HOSTILE}));
        assert_eq!(turns(&request), [("system", body), ("user", HOSTILE)]);
    }
}

#[test]
fn front_matter_that_is_not_yaml_is_read_key_by_key() {
    let server = steady_model();
    let project = Project::reviewer(&server, 4);
    let body = project.read(PROMPT);
    let description = "Checks patches. Example: one\nContext: a patch\nuser: \"look\"\n<example>";
    let agent =
        format!("---\nname: a\ndescription: {description}\nmodel: opus\ntools: Read\n---\n{body}");
    project.write(PROMPT, &agent);
    project.run("record").exits(0);
    assert_eq!(server.take()[0].system(), body);
    for (old, new) in [("look", "see"), ("a patch", "a fix"), (description, "Valid YAML")] {
        project.write(PROMPT, agent.replace(old, new));
        assert_eq!(project.result("check", 0)["behavior"], "untouched", "{new}");
    }
    for (old, new) in [("opus", "haiku"), ("model:", "effort: low\nmodel:")] {
        project.write(PROMPT, agent.replace(old, new));
        assert_eq!(findings(&project.result("check", 1)), ["error[unexercised-edit]"], "{new}");
    }
    project.write(PROMPT, agent.replace("Read", "Read, Bash"));
    assert_eq!(findings(&project.result("check", 1)), ["error[contract-addition]"]);
}

#[test]
fn the_files_model_picks_the_carrier() {
    let server = steady_model();
    let project = Project::reviewer(&server, 50);
    project.edit(SUITE, "carrier = \"local\"\n", "");
    project.append(CONFIG, &carrier("other", "flip-20", &server));
    project.append(CONFIG, "[aliases]\nsonnet = \"local\"\n\"Big One (preview)\" = \"other\"\n");
    project.write(PROMPT, "---\nmodel: sonnet\n---\nReview.\n");
    project.run("record").exits(0);
    assert!(server.take().iter().all(|call| call.model() == "steady"));
    project.append(CONFIG, "inherit = \"local\"\n");
    project.edit(PROMPT, "sonnet", "inherit");
    assert_eq!(findings(&project.result("check", 1)), ["error[unexercised-edit]"]);
    project.edit(PROMPT, "inherit", "[Big One (preview), sonnet]");
    assert_eq!(findings(&project.result("check", 1)), ["error[unbumped-shift]"]);
    assert_eq!(server.take()[0].model(), "flip-20");
    project.edit(PROMPT, "Big", "Small");
    project.run("check").exits(2).says("[aliases]").says("\"Small One (preview)\" = \"local\"");
    project.edit(CONFIG, "= \"other\"", "= \"otter\"");
    project.run("status").exits(2).says("did you mean `other`");
}

const GITHUB: &str = r#"
name: Triage
model: openai/gpt-4o-mini
modelParameters: {temperature: 0.2, maxTokens: 50}
responseFormat: json_schema
jsonSchema: '{"name": "r", "schema": {"type": "object"}}'
messages:
  - {role: system, content: "For {{range}}: {{ spaced }} {% x %}"}
  - {role: user, content: "{# hi"}
  - {role: assistant, content: "{}"}
  - {role: user, content: "{{{ticketText}}}"}
testData:
  - {range: all, ticketText: "a: \"b\"\nc", expected: bug}
"#;

#[test]
fn a_github_prompt_is_plain_replacement() {
    let body = sent(&[("a.prompt.yml", GITHUB)], json!({"range": "all", "ticketText": HOSTILE}));
    let (system, user) = ("For all: {{ spaced }} {% x %}", format!("{{{HOSTILE}}}"));
    assert_eq!(
        turns(&body),
        [("system", system), ("user", "{# hi"), ("assistant", "{}"), ("user", &user)]
    );
    assert_eq!((&body["temperature"], &body["max_tokens"]), (&json!(0.2), &json!(50)));
    assert_eq!(body["response_format"]["json_schema"]["schema"], json!({"type": "object"}));
}

const PROMPTY: &str = "---
version: 2.1
model:
  api: chat
  configuration: {type: azure_openai, azure_deployment: '${env:DEPLOYMENT}'}
  parameters: {top_p: 0.5, stop: [END], tools: '${file:tools.json}'}
inputs:
  tone: {type: string, default: dry}
sample: {question: Why?, docs: [{title: One}]}
---
system:
Be {{tone}}.{% for doc in docs %} [{{doc.title}}]{% endfor %} {{docs}}

user:
{{question}}
";
const TOOLS: &str = r#"[{"type": "function", "function": {"name": "search"}}]"#;

#[test]
fn a_prompty_is_split_before_a_task_fills_it() {
    let task = json!({"question": HOSTILE, "docs": [{"title": "A", "n": 1}, {"title": "B"}]});
    let body = sent(&[("a.prompty", PROMPTY), ("tools.json", TOOLS)], task);
    let system = "Be dry. [A] [B] [{'title': 'A', 'n': 1}, {'title': 'B'}]";
    assert_eq!(turns(&body), [("system", system), ("user", HOSTILE)]);
    assert_eq!((&body["top_p"], &body["stop"]), (&json!(0.5), &json!(["END"])));
    assert_eq!(body["tools"][0]["function"]["name"], "search");
}

const PROMPTY_2: &str = "---
model: {id: small, apiType: chat, options: {additionalProperties: {stop: [END]}}}
template: {format: {kind: nunjucks}}
inputs:
  - {name: tone, kind: string, default: dry}
  - {name: past, kind: thread}
outputs:
  verdict: {kind: string, required: true, enumValues: [good, bad]}
  score: {kind: float}
tools:
  - name: search
    kind: function
    parameters: [{name: words, kind: array, required: true}, {name: user, kind: string}]
    bindings: {user: {input: tone}}
---
system:
Be {{tone}}.
{{ past }}
user:
{{question}}
";

#[test]
fn a_prompty_of_version_2_sends_its_thread_outputs_and_tools() {
    let past = json!([{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes"}]);
    let body = sent(&[("a.prompty", PROMPTY_2)], json!({"question": "Why?", "messages": past}));
    let wanted = [("system", "Be dry."), ("user", "Hi"), ("assistant", "Yes"), ("user", "Why?")];
    assert_eq!((turns(&body), &body["stop"]), (wanted.into(), &json!(["END"])));
    assert_eq!(
        body["response_format"]["json_schema"]["schema"]["properties"],
        json!({"verdict": {"type": "string", "enum": ["good", "bad"]}, "score": {"type": ["number", "null"]}})
    );
    let words = json!({"words": {"type": "array", "items": {"type": "string"}}});
    assert_eq!(
        body["tools"][0]["function"]["parameters"],
        json!({"type": "object", "properties": words, "required": ["words"]})
    );
    let server = agreeing();
    for (old, new, cause) in [
        ("apiType: chat", "apiType: embedding", "`model.apiType` embedding"),
        ("kind: function", "kind: mcp", "the `mcp` tool `search`"),
        ("kind: thread", "kind: image", "the image input `past`"),
        ("{{question}}", "{{question}}{{past}}", "the thread `past`"),
        ("system:", "developer:", "`developer`"),
    ] {
        let files = [("a.prompty", &*PROMPTY_2.replace(old, new))];
        role(&server, &files, json!({"question": "x"})).run("record").exits(2).says(cause);
    }
}

const DOTPROMPT: &str = r#"---
model: googleai/gemini-2.5-flash
config: {maxOutputTokens: 9, topK: 3}
input:
  schema: {text: string, "note?": string, urgent: boolean}
  default: {style: dry}
output:
  schema: {"verdict(enum, the call)": [a, b], "why?": string}
---
{{role "system"}}
{{! unseen }}
  {{> rules tone=style}}
{{#if urgent}}
Hurry.
{{else}}
No rush.
{{/if}}
{{role "user"}}{{note}}{{text}} \{{x}} {{~#each items}} {{@index}}={{name}}/{{../style}}{{/each}} {{json items}}
"#;
const RULES: &str = "Be {{tone}}.\nBe brief.\n";

#[test]
fn a_dotprompt_follows_handlebars() {
    let task = json!({"text": HOSTILE, "urgent": "FALSE", "items": [{"name": "z", "a": true}]});
    let body = sent(&[("a.prompt", DOTPROMPT), ("_rules.prompt", RULES)], task);
    let user = format!(r#"{HOSTILE} {{{{x}}}} 0=z/dry [{{"name":"z","a":true}}]"#);
    assert_eq!(turns(&body), [("system", "\n  Be dry.\n  Be brief.\nNo rush.\n"), ("user", &user)]);
    assert_eq!(body["max_tokens"], 9);
    let verdict = json!({"enum": ["a", "b"], "description": "the call"});
    let schema = json!({"type": "object", "required": ["verdict"], "additionalProperties": false,
        "properties": {"verdict": verdict, "why": {"type": ["string", "null"]}}});
    assert_eq!(body["response_format"]["json_schema"]["schema"], schema);
}

#[test]
fn a_variable_of_no_declared_type_is_never_misread() {
    let task = json!({"none": [], "no": false, "list": [1], "code": "{\"a\": 1}"});
    let dotprompt = "{{#if none}}a{{/if}}{{#if no}}b{{/if}}{{json list}}{{code}}";
    let prompty = "user:\n{% if none %}a{% endif %}{% if no %}b{% endif %}{{list}}{{ code }}";
    for file in [("a.prompt", dotprompt), ("a.prompty", prompty)] {
        assert_eq!(turns(&sent(&[file], task.clone())), [("user", "[1]{\"a\": 1}")]);
    }
    let counted = [("a.prompty", "user:\n{{list|length}}")];
    assert_eq!(turns(&sent(&counted, task)), [("user", "1")]);
    let project = role(&agreeing(), &counted, json!({"list": "[1]"}));
    project.run("status").exits(2).says("could be JSON or text");
}

#[test]
fn what_cannot_be_sent_right_is_refused_by_name() {
    let server = agreeing();
    for (name, text, cause) in [
        ("a.prompt", "{{media url=input}}", "{{media url=input}}"),
        ("a.prompt", "{{shout input}}", "{{shout input}}"),
        ("a.prompt", "{{#if input}}{{role \"system\"}}{{/if}}", "{{role \"system\"}}"),
        ("a.prompt", "{{#if input}}a", "never closed"),
        ("a.prompt", "a {{input", "never closed"),
        ("a.prompt", "{{> gone}}", "_gone.prompt"),
        ("a.prompt", "{{other}}", "has no `other`"),
        ("a.prompt", "{{#each input}}a{{/each}}", "is not JSON"),
        ("a.prompt", "---\noutput: {schema: Menu}\n---\na", "`Menu`"),
        ("a.prompt", "---\nconfig: {temperature: hot}\n---\na", "`temperature`"),
        ("a.prompty", "user:\n![photo](a.png)", "![photo]"),
        ("a.prompty", "user:\n{{input}}\nassistant:\na", "example turn"),
        ("a.prompty", "user:\na\nsystem:\nb", "`system` message out of order"),
        ("a.prompty", "{% if input %}\nuser:\na{% endif %}", "spans"),
        ("a.prompty", "---\ntemplate: mustache\n---\na", "mustache"),
        ("a.prompty", "---\nmodel: {configuration: {api_key: abc}}\n---\na", "API key"),
        ("a.prompt.yml", "model: a", "`messages`"),
        ("a.md", "---\rmodel: a\r---\rb", "CR alone"),
    ] {
        role(&server, &[(name, text)], json!({"input": "x"})).run("record").exits(2).says(cause);
    }
    assert_eq!(server.calls(), 0);
}

#[test]
fn an_include_is_part_of_the_prompt_and_of_its_sources() {
    let server = agreeing();
    let main = "A {%- include 'parts/b.md' %} {% raw %}{% include 'c' %}{% endraw %}";
    let files = [
        ("a.md", main),
        ("parts/b.md", "B{% include \"c.md\" %}"),
        ("parts/c.md", "{{ input }}\r\n"),
    ];
    let project = role(&server, &files, json!({"input": "x"}));
    project.append(SUITE, "template = true\n");
    project.run("record").exits(0);
    assert_eq!(server.take()[0].system(), "ABx\n {% include 'c' %}");
    let golden: Value = serde_json::from_str(&project.read(crate::project::GOLDEN)).unwrap();
    let source = json!({"path": "prompts/parts/c.md", "text": ["{{ input }}", ""], "crlf": true});
    assert_eq!(golden["definition"]["sources"][2], source);
    project.write("prompts/parts/c.md", "other");
    project.run("status").says("prompts/parts/c.md");
}

#[test]
fn a_source_keeps_its_mark_and_mixed_line_endings() {
    let server = agreeing();
    let project = role(&server, &[("a.md", "\u{feff}a\r\nb\n")], json!({"input": "x"}));
    project.run("record").exits(0);
    assert_eq!(server.take()[0].system(), "a\nb\n");
    let golden: Value = serde_json::from_str(&project.read(crate::project::GOLDEN)).unwrap();
    let source = json!({"path": "prompts/a.md", "text": ["\u{feff}a\r", "b", ""]});
    assert_eq!(golden["definition"]["sources"][0], source);
}

#[test]
fn includes_stop_at_each_limit() {
    let server = agreeing();
    for (main, tag) in [("_0.prompt", "{{> N}}"), ("0.md", "{% include 'N.md' %}")] {
        let file = |number: usize| format!("prompts/{}", main.replace('0', &number.to_string()));
        let tag = |number: usize| tag.replace('N', &number.to_string());
        let chain = |depth: usize, copies: usize, last: &str| {
            let project = role(&server, &[(main, "")], json!({"input": "x"}));
            project.append(SUITE, "template = true\n");
            (0..depth).for_each(|at| project.write(&file(at), tag(at + 1).repeat(copies)));
            project.write(&file(depth), last);
            project.run("status")
        };
        chain(64, 1, "end").exits(0);
        chain(65, 1, "end").exits(2).says("64 deep");
        chain(2, 1, &tag(1)).exits(2).says("include cycle");
        chain(60, 2, &"x".repeat(2000)).exits(2).says("4 MiB");
        chain(0, 1, &"x".repeat((4 << 20) + 1)).exits(2).says("4 MiB");
    }
    let deep = format!("---\nname: a: b\ntools: {}{}\n---\na", "[".repeat(65), "]".repeat(65));
    role(&server, &[("a.md", &deep)], json!({"input": "x"})).run("status").exits(2).says("64 deep");
}

#[test]
fn init_adopts_a_folder_of_every_format() {
    let project = Project::empty();
    for (file, text) in [
        ("agents/plain.md", "No front matter."),
        ("agents/README.md", "Not a prompt."),
        ("b/plain.agent.md", "---\nmodel: [Big One, Small One]\n---\nA"),
        ("pdf/SKILL.md", "---\nname: pdf\nmodel: sonnet\nmetadata: {version: \"3.2\"}\n---\nA"),
        ("pdf/agents/notes.md", "Material."),
        ("triage.prompt.yml", GITHUB),
        ("chat.prompty", PROMPTY),
        ("tools.json", TOOLS),
        ("menu.prompt", DOTPROMPT),
        ("_rules.prompt", RULES),
        ("photo.prompt", "{{media url=a}}"),
    ] {
        project.write(&format!("my app/{file}"), text);
    }
    project.run("init .").exits(0).says("left out my app/photo.prompt").says("roledrift record");
    let status = project.run("status --format json").exits(0).json();
    let roles: Vec<_> =
        status["results"].as_array().unwrap().iter().map(|it| &it["role"]).collect();
    assert_eq!(roles, ["chat", "menu", "pdf", "plain", "plain-2", "routing", "triage"]);
    assert!(project.read("suites/pdf.toml").starts_with("version = \"3.2.0\""));
    assert!(project.read("suites/chat.toml").starts_with("version = \"2.1.0\""));
    assert!(project.read("suites/chat/tasks.yaml").contains("question: \"Why?\""));
    assert!(project.read("suites/triage/tasks.yaml").contains("expected: \"bug\""));
}

#[test]
fn init_only_adds_to_a_project() {
    let server = agreeing();
    let project = Project::reviewer(&server, 4);
    let config =
        format!("\u{feff}[aliases] # mine\n{}", project.read(CONFIG)).replace('\n', "\r\n");
    project.write(CONFIG, &config);
    project.write("app/reviewer.md", "---\nmodel: inherit\n---\nMine.");
    let before = project.files("");
    project.run("init app/reviewer.md app/gone.md").exits(2).says("gone.md");
    assert_eq!(project.files(""), before);
    project.run("-C app init reviewer.md").exits(0).says("only stands in");
    assert_eq!(project.read(CONFIG), config.replace("mine\r\n", "mine\r\ninherit = \"local\"\r\n"));
    let after = project.files("");
    assert!(before.iter().all(|file| file.0.ends_with(CONFIG) || after.contains(file)));
    project.run("init app/reviewer.md").exits(0).says("has a suite already");
    assert_eq!(project.files(""), after);
    project.run("record reviewer-2").exits(0);
    assert_eq!(server.take()[0].system(), "Mine.");
}

#[test]
fn a_prompty_that_both_versions_can_read_sends_its_outputs_unless_recorded_without() {
    let plain = "---\nname: a\n---\nuser:\n{{question}}\n";
    let with_outputs = plain.replace("name: a", "name: a\noutputs: {verdict: {kind: string}}");
    let body = sent(&[("a.prompty", &with_outputs)], json!({"question": "Why?"}));
    assert!(body["response_format"]["json_schema"]["schema"]["properties"]["verdict"].is_object());

    let server = agreeing();
    let project = role(&server, &[("a.prompty", plain)], json!({"question": "Why?"}));
    project.run("record").exits(0);
    let golden = crate::project::GOLDEN;
    let mut first: Value = serde_json::from_str(&project.read(golden)).unwrap();
    first["definition"].as_object_mut().unwrap().shift_remove("edition").unwrap();
    project.write(golden, first.to_string());
    project.write("prompts/a.prompty", with_outputs);
    project.run("check").exits(1).says("this change alters no request").says("earlier-rules");
}
