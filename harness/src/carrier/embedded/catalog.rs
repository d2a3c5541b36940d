//! A catalog on a model that has no tools: the entries are listed as text, and it picks a name.

use crate::role::catalog::{NONE, PROMPT, labels};
use crate::role::{Message, Reply, Request, Speaker, Tool, ToolCall};

/// Whether a request is a catalog's.
pub fn is_of_catalog(request: &Request) -> bool {
    request.system == PROMPT && !request.tools.is_empty()
}

/// Such a request, with the entries as text.
pub fn as_choice(request: &Request) -> Request {
    let line = |it: &Tool| {
        format!("- {}: {}\n", it.name, Vec::from_iter(it.description.split_whitespace()).join(" "))
    };
    let list: String = request.tools.iter().map(line).collect();
    let names: Vec<&str> = request.tools.iter().map(|it| it.name.as_str()).collect();
    let system = format!(
        "These skills are at hand:\n{list}\nClassify the user's request as the skill that fits it: {}, or {NONE}.\n\
         Reply with the name only.",
        names.join(", ")
    );
    let as_text = |turn: &Message| match turn.tool_calls.first() {
        Some(call) => Some(Message::assistant(&call.name)),
        None => (turn.role != Speaker::Tool).then(|| turn.clone()),
    };
    let shared = &request.messages[..request.shared_messages];
    Request {
        system,
        messages: request.messages.iter().filter_map(as_text).collect(),
        shared_messages: shared.iter().filter_map(as_text).count(),
        choices: labels(&request.tools),
        ..Request::default()
    }
}

/// The reply to [`as_choice`], as the call that it stands for.
pub fn as_call(reply: Reply) -> Reply {
    if reply.text == NONE {
        return reply;
    }
    let call = ToolCall { name: reply.text.clone(), arguments: serde_json::json!({}) };
    Reply { text: String::new(), tool_calls: vec![call], ..reply }
}
