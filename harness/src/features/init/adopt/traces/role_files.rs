//! The files of a role that was found in traces.

use super::super::spelling::{as_yaml, prompt_file};
use super::selection::{TracedRole, TracedTask};
use crate::role::{Speaker, Tool};
use serde_json::json;

/// Each path from the project's root, with its text.
pub fn of(role: &TracedRole, name: &str, carrier: &str, origin: &str) -> Vec<(String, String)> {
    let tools = if role.tools.is_empty() { inferred_tools(role) } else { role.tools.clone() };
    let mut suite = format!(
        "{origin}version = \"1.0.0\"\nprompt = \"{name}/prompt.md\"\ntasks = \"{name}/tasks.yaml\"\ncarrier = {}\n",
        toml::Value::from(carrier)
    );
    let tasks: Vec<String> = role.tasks().into_iter().map(task).collect();
    let mut files = vec![
        (format!("suites/{name}/prompt.md"), prompt_file(&role.system)),
        (format!("suites/{name}/tasks.yaml"), tasks.join("\n")),
    ];
    if !tools.is_empty() {
        suite += &format!("tools = \"{name}/tools.json\"\n");
        files.push((format!("suites/{name}/tools.json"), format!("{:#}\n", json!(tools))));
    }
    if role.schema.is_object() {
        suite += &format!("\n[verdict]\nschema = \"{name}/schema.json\"\nstructured = true\n");
        files.push((format!("suites/{name}/schema.json"), format!("{:#}\n", role.schema)));
    } else if !tools.is_empty() {
        suite += "\n[verdict]\ntool = true   # the verdict is the tool that is called, or `none`\n";
    }
    files.push((format!("suites/{name}.toml"), suite));
    files
}

fn inferred_tools(role: &TracedRole) -> Vec<Tool> {
    let tool = |(name, properties): (&String, _)| Tool {
        name: name.clone(),
        description: String::new(),
        parameters: Some(json!({"type": "object", "properties": properties})),
    };
    role.called.iter().map(tool).collect()
}

fn task(task: &TracedTask) -> String {
    let mut text = format!("- id: {}\n", task.id());
    let (earlier, input) = match task.history.split_last() {
        Some((last, earlier)) if last.role == Speaker::User && !last.content.trim().is_empty() => {
            (earlier, Some(&last.content))
        }
        _ => (&task.history[..], None),
    };
    if !earlier.is_empty() {
        text += "  messages:\n";
        text.extend(earlier.iter().map(|turn| format!("    - {}\n", as_yaml(&json!(turn)))));
    }
    text.extend(input.map(|input| format!("  input: {}\n", as_yaml(&json!(input)))));
    if let Some(reply) = &task.reply {
        let calls = reply.tool_calls.iter().map(|it| json!({ &it.name: it.arguments }));
        let shown = if calls.len() == 0 { json!(reply.content) } else { calls.collect() };
        text += &format!(
            "  # In the trace: {}\n",
            as_yaml(&shown).chars().take(200).collect::<String>()
        );
    }
    text
}
