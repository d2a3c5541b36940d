//! Tools and steps need a bump, whatever a replay would show.

use crate::pipelines::{FAN_OUT, SHIP, ship, team};
use crate::project::*;
use crate::server::{Answer, Server};
use serde_json::{Value, json};

fn tool(name: &str, properties: Value, required: &[&str]) -> Value {
    let parameters = json!({"type": "object", "properties": properties, "required": required});
    json!({"name": name, "description": "Does it.", "parameters": parameters})
}

/// The bump that `status` asks for, if it asks for more than a patch.
fn bump(project: &Project, role: &str) -> String {
    let result = project.run(&format!("status {role} --format json")).json()["results"][0].take();
    let is_ruled = findings(&result).iter().any(|it| it.starts_with("error[contract-"));
    if is_ruled { result["required_bump"].as_str().unwrap().into() } else { "patch".into() }
}

#[test]
fn a_gained_tool_is_a_minor_and_a_lost_one_a_major_where_calls_are_the_output() {
    let call = json!({"id": "1", "type": "function", "function": {"name": "rule", "arguments": "{\"verdict\": \"approve\"}"}});
    let message = json!({"role": "assistant", "content": "approve", "tool_calls": [call]});
    let server = Server::start(move |_| {
        Answer::json(200, json!({"choices": [{"message": message, "finish_reason": "stop"}]}))
    });
    let (text, number) = (json!({"type": "string"}), json!({"type": "number"}));
    let rule = tool("rule", json!({"verdict": text}), &[]);
    let find = tool("find", json!({"path": text}), &["path"]);
    for (scorer, loss) in [("", "minor"), ("tool = \"rule\"\n", "major")] {
        let project = Project::reviewer(&server, 1);
        project.edit(SUITE, "carrier =", "tools = \"tools.json\"\ncarrier =");
        project.append(SUITE, scorer);
        project.write("suites/tools.json", json!([rule, find]).to_string());
        project.run("record --samples 2").exits(0);
        server.take();
        for (tools, expected) in [
            (json!([rule, find, tool("delete", json!({}), &[])]), "minor"),
            (json!([rule]), loss),
            (json!([rule, tool("find", json!({"path": number}), &["path"])]), loss),
            (json!([rule, tool("find", json!({"path": text, "n": number}), &["path", "n"])]), loss),
            (json!([rule, tool("find", json!({"path": text, "n": number}), &["path"])]), "patch"),
            (json!([find, rule]), "patch"),
        ] {
            project.write("suites/tools.json", tools.to_string());
            assert_eq!(bump(&project, "reviewer"), expected, "{scorer}{tools}");
        }
        assert_eq!(server.calls(), 0);
    }
}

#[test]
fn an_agents_front_matter_is_versioned_with_no_call() {
    let server = steady_model();
    let project = Project::reviewer(&server, 2);
    let give = |keys: &str| project.write(PROMPT, format!("---\nname: r\n{keys}\n---\nReview.\n"));
    give("tools: Read, Bash(git diff, git log)");
    project.run("record --samples 2").exits(0);
    server.take();
    for (keys, expected) in [
        ("tools: ['Bash(git diff, git log)', Read]", "patch"),
        ("tools: Read, Bash", "minor"),
        ("tools: Read", "minor"),
        ("color: red", "minor"),
        ("tools: Read, Bash(git diff, git log)\ndisallowedTools: Read", "minor"),
    ] {
        give(keys);
        assert_eq!(bump(&project, "reviewer"), expected, "{keys}");
    }
    give("tools: Read, Write, Bash(git diff, git log)");
    project.run("check").exits(1).says("tool `Write` added");
    assert_eq!(server.calls(), 0);
    project.run("accept").exits(0).says("1.1.0");
    project.run("check").exits(0);
}

#[test]
fn a_gained_step_is_a_minor_and_a_new_id_is_not() {
    let server = Server::start(team);
    let project = ship(&server, 2, FAN_OUT);
    project.run("record ship --samples 2").exits(0);
    project.edit(SHIP, "role = \"auditor\"", "role = \"auditor\"\nid = \"audit\"");
    assert_eq!(bump(&project, "ship"), "patch");
    project.edit(SHIP, "[merge]", "[[steps]]\nrole = \"auditor\"\nid = \"again\"\n[merge]");
    project.run("check ship").exits(1).says("step `again` added").says("makes it 1.1.0");
}
