//! Catalogs: the choice among skills, agents and tools.

use crate::project::*;
use crate::providers::{APIS, answer};
use crate::server::{Answer, Call, Server};
use serde_json::{Value, json};

pub const ROUTING: &str = "suites/routing.toml";
pub const PDF: &str = ".claude/skills/pdf/SKILL.md";
const TOPICS: [(&str, &str); 4] =
    [("pdf", "scans"), ("sheets", "formulas"), ("reviewer", "patches"), ("none", "weather")];

/// The tools of a request to any API.
fn offered(call: &Call) -> Vec<&Value> {
    let tools = &call.body["tools"];
    let list = tools[0].get("functionDeclarations").unwrap_or(tools).as_array();
    list.into_iter().flatten().map(|it| it.get("function").unwrap_or(it)).collect()
}

pub fn calling(call: &Call, tools: &[(&str, Value)]) -> Answer {
    let each = |shape: fn(&str, &Value) -> Value| {
        Value::from_iter(tools.iter().map(|it| shape(it.0, &it.1)))
    };
    let body = match call.path.rsplit(['/', ':']).next().unwrap() {
        "responses" => json!({"status": "completed", "output": each(|name, it| {
            json!({"type": "function_call", "call_id": "c", "name": name, "arguments": it.to_string()})
        })}),
        "messages" => json!({"stop_reason": "tool_use", "content": each(|name, it| {
            json!({"type": "tool_use", "id": "c", "name": name, "input": it})
        })}),
        "generateContent" => json!({"candidates": [{"finishReason": "STOP", "content": {
            "parts": each(|name, it| json!({"functionCall": {"name": name, "args": it}}))
        }}]}),
        _ => {
            json!({"choices": [{"finish_reason": "tool_calls", "message": {"tool_calls": each(|name, it| {
                json!({"id": "c", "type": "function", "function": {"name": name, "arguments": it.to_string()}})
            })}}]})
        }
    };
    Answer::json(200, body)
}

/// Calls each tool whose description has the word after `about` in the request, in the order offered.
pub fn route(call: &Call) -> Answer {
    let said = ["messages", "input", "contents"].map(|key| call.body[key].to_string()).concat();
    let topic =
        said.split("about ").nth(1).and_then(|it| it.split([' ', '"']).next()).unwrap_or("?");
    let fits = offered(call).into_iter().filter(|it| it["description"].to_string().contains(topic));
    match Vec::from_iter(fits.map(|it| (it["name"].as_str().unwrap(), json!({})))) {
        tools if tools.is_empty() => answer(call, &"No skill fits. ".repeat(1 + call.number % 40)),
        tools => calling(call, &tools),
    }
}

pub fn skills(server: &Server) -> Project {
    let project = Project::empty();
    project.write(CONFIG, format!("[gate]\nsamples = 6\n{}", carrier("local", "router", server)));
    let file = |name: &str, description: &str| {
        format!("---\nname: {name}\ndescription: {description}\n---\nThe body.\n")
    };
    project.write(PDF, file("pdf", "Reads PDF files. Use it for scans."));
    project
        .write(".claude/skills/sheets/SKILL.md", file("sheets", "Edits formulas. Draws charts."));
    project.write(".claude/skills/slides/SKILL.md", file("slides", "Makes decks."));
    project.write(".claude/agents/reviewer.md", file("reviewer", "Checks patches."));
    project
}

fn routing(server: &Server) -> Project {
    let project = skills(server);
    let catalog = r#"catalog = ["../.claude/skills", "../.claude/agents"]"#;
    project.write(
        ROUTING,
        format!("version = \"1.0.0\"\n{catalog}\ntasks = \"tasks.csv\"\ncarrier = \"local\"\n"),
    );
    let row =
        |n: usize| format!("t{n:02},Help about {} {n},{}\n", TOPICS[n % 4].1, TOPICS[n % 4].0);
    project.write(
        "suites/tasks.csv",
        format!("id,input,expected\n{}", String::from_iter((0..24).map(row))),
    );
    project
}

#[test]
fn a_widened_description_fails_on_each_api_and_both_entries_are_named() {
    let server = Server::start(route);
    for api in APIS {
        let project = routing(&server);
        project.edit(CONFIG, "\"openai\"", &format!("{api:?}"));
        let recorded = project.result("record", 0);
        assert_eq!(recorded["recorded"]["accuracy"], 1.0, "{api}");
        assert_eq!(recorded["routing"]["unreached"], json!(["slides"]));
        assert!(!server.take()[0].body.to_string().contains("The body"));

        project.edit(PDF, "The body", "Another body");
        assert_eq!(project.result("check", 0)["behavior"], "untouched");
        project.edit(PDF, "for scans.", "for scans. Also for formulas.");
        project
            .run("check")
            .exits(1)
            .says("description of pdf")
            .says("`pdf` took 6 requests from `sheets`");
        assert_eq!(project.result("check", 1)["routing"]["unreached"], json!(["sheets", "slides"]));
    }
}

#[test]
fn explain_names_the_entry_and_the_sentence() {
    let server = Server::start(route);
    let project = routing(&server);
    project.edit(CONFIG, "samples = 6", "samples = 12");
    project.run("record").exits(0);
    project.edit(PDF, "for scans.", "for scans. It is fast. Also for formulas. It is free.");
    project.edit(".claude/agents/reviewer.md", "Checks", "Reviews");
    let cause = json!({"part": "description", "entry": "pdf", "before": "", "after": "Also for formulas.", "file": PDF, "line": 3});
    assert_eq!(project.result("explain routing", 0)["cause"], json!([cause]));
    project.run("explain routing").says("description of `pdf`").says("+ Also for formulas.");
}

#[test]
fn a_new_entry_is_minor_and_a_removed_one_major() {
    let server = Server::start(route);
    let project = routing(&server);
    project.run("record").exits(0);
    project.write(".claude/agents/forecast.md", "---\ndescription: Tells the weather.\n---\n");
    assert_eq!(findings(&project.result("check", 1)), ["error[contract-addition]"]);
    project
        .run("explain routing")
        .says("`forecast` took 6 requests that no entry had")
        .says("entry `forecast`");
    project.run("accept").exits(0).says("1.1.0");
    project.edit(
        ".claude/skills/slides/SKILL.md",
        "---\nThe",
        "disable-model-invocation: true\n---\nThe",
    );
    assert_eq!(findings(&project.result("check", 1)), ["error[contract-break]"]);
}

#[test]
fn a_list_of_tools_is_read_for_names_and_descriptions_however_it_is_saved() {
    let server = Server::start(route);
    let project = routing(&server);
    project.edit(ROUTING, "agents\"]", "agents\", \"mcp.json\"]");
    let list = |kind: &str| {
        let tool = json!({"name": "sky.look", "description": "Tells the weather.", "inputSchema": {"type": kind}});
        json!({"jsonrpc": "2.0", "result": {"tools": [tool]}}).to_string()
    };
    project.write("suites/mcp.json", list("object"));
    project.run("record").exits(0).says("sky.look 25");
    assert!(offered(&server.take()[0]).iter().any(|it| it["name"] == "sky_look"));

    project.write("suites/mcp.json", format!("\u{feff}{}", list("string")));
    project.write(
        PDF,
        "\u{feff}---\r\ndescription: >\r\n  Reads PDF files.\r\n  Use it for scans.\r\n---\r\n",
    );
    assert_eq!(project.result("check", 0)["behavior"], "untouched");
}

#[test]
fn mistakes_in_a_catalog_are_named() {
    let server = Server::start(route);
    let suite = routing(&server).read(ROUTING);
    let cases = [
        (
            ".claude/agents/PDF.md",
            "---\nname: PDF\n---\n".into(),
            "cannot tell `PDF` in .claude/agents/PDF.md from `pdf`",
        ),
        (".claude/agents/none.md", "---\nname: none\n---\n".into(), "cannot name an entry"),
        (ROUTING, suite.replace("agents", "helpers"), "does not exist"),
        (ROUTING, suite.replace("../.claude/agents", "tasks.csv"), "tasks.csv"),
        (
            ROUTING,
            suite.replace("\"../.claude/skills\", \"../.claude/agents\"", "\".\""),
            "no entries",
        ),
        (ROUTING, format!("{suite}prompt = \"tasks.csv\"\n"), "has no `prompt`"),
        (ROUTING, format!("{suite}[verdict]\nlabels = [\"a\"]\n"), "has no `verdict`"),
    ];
    for (file, text, message) in cases {
        let project = routing(&server);
        project.write(file, text);
        project.run("record").exits(2).says(message);
    }
    assert_eq!(server.calls(), 0);
}

#[test]
fn a_changed_description_gets_a_notice_until_init_writes_a_catalog() {
    let server = Server::start(|_| Answer::text("Done."));
    let project = skills(&server);
    project.run(&format!("init {PDF}")).exits(0);
    assert!(!project.path(ROUTING).exists());
    project.run("record").exits(0);
    project.edit(PDF, "name: pdf", "name: pdf\nlicense: MIT");
    assert!(findings(&project.result("check", 0)).is_empty());
    project.edit(PDF, "scans", "anything");
    assert_eq!(findings(&project.result("check", 0)), ["notice[ungated-description]"]);
    project.run("status").says("roledrift init .claude/skills");

    project.run("init .claude/skills").exits(0).says("roledrift probe routing --add");
    assert!(project.read(ROUTING).contains(r#"catalog = ["../.claude/skills"]"#));
    assert!(findings(&project.result("check pdf", 0)).is_empty());
    project.run("init .claude/agents").exits(0).says("add ../.claude/agents to `catalog`");
    assert!(!project.path("suites/routing-2.toml").exists());
}

#[cfg(unix)]
#[test]
fn a_host_is_read_by_the_first_call_that_names_an_entry() {
    let server = Server::start(|call| match call.user() {
        "scans" => calling(call, &[("Read", json!({})), ("Skill", json!({"skill": "office:pdf"}))]),
        "patches" => calling(call, &[("Task", json!({"subagent_type": "reviewer"}))]),
        "formulas" => calling(call, &[("mcp__office__sheets", json!({}))]),
        _ => calling(call, &[("Read", json!({}))]),
    });
    let project = routing(&server);
    project.write(
        "suites/tasks.csv",
        String::from_iter(
            ["input,expected\n".into()]
                .into_iter()
                .chain(TOPICS.map(|(entry, topic)| format!("{topic},{entry}\n"))),
        ),
    );
    project.write(
        "host.sh",
        r#"curl -s -o /dev/null --noproxy '*' "$OPENAI_BASE_URL/chat/completions" -H "authorization: Bearer $OPENAI_API_KEY" \
            -d "{\"model\": \"m\", \"messages\": [{\"role\": \"user\", \"content\": \"$(cat)\"}]}"; echo Done"#,
    );
    let host = "[carriers.host]\napi = \"command\"\ncommand = [\"sh\", \"host.sh\"]\nstdin = \"text\"\nthrough = \"local\"\n";
    project.append(CONFIG, host);
    project.edit(ROUTING, "\"local\"", "\"host\"");
    project.run("record").exits(2).says("under `watch` too");
    project.append(ROUTING, "watch = \"../.claude\"\n");
    assert_eq!(project.result("record --samples 1", 0)["recorded"]["accuracy"], 1.0);
}
