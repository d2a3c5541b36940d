//! promptfoo's `response.output`, which has each provider's reasoning and tool calls in its own way.

use super::entry::{plain, tool_call};
use crate::role::{Reply, ToolCall};
use regex::Regex;
use serde_json::Value;
use std::sync::LazyLock;

/// Anthropic's thinking, whose end is marked.
static SIGNED_THINKING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:\A|\n\n)(?:Thinking: (?s:.*?)\nSignature|Redacted Thinking): \S*(?:\n\n|\z)")
        .expect("the pattern is valid")
});

/// `raw` is the provider's own body, where promptfoo kept it.
pub fn reply(output: &Value, raw: &Value) -> Reply {
    let Some(text) = output.as_str() else {
        return of_parts(output).unwrap_or_else(|| Reply::text(plain(output)));
    };
    let text = without_reasoning(text, raw);
    let calls_in = |text: &str| {
        of_parts(&serde_json::from_str(text).ok()?).filter(|it| !it.tool_calls.is_empty())
    };
    if let Some(reply) = calls_in(&text) {
        return reply;
    }
    // Beside text, each call is a line of JSON.
    let (mut lines, mut tool_calls) = (Vec::new(), Vec::new());
    for line in text.lines() {
        match calls_in(line) {
            Some(reply) => tool_calls.extend(reply.tool_calls),
            None => lines.push(line),
        }
    }
    match tool_calls.is_empty() {
        true => Reply::text(text.as_str()),
        false => Reply { tool_calls, ..Reply::text(lines.join("\n").trim()) },
    }
}

fn without_reasoning(text: &str, raw: &Value) -> String {
    let mut text = text;
    // Many a model writes `Reasoning:` itself, so only the Responses body tells whose it is.
    for item in raw["output"].as_array().into_iter().flatten() {
        let parts = item["summary"].as_array().into_iter().flatten();
        let summary: Vec<&str> = parts.filter_map(|it| it["text"].as_str()).collect();
        let rest = text.strip_prefix(&format!("Reasoning: {}", summary.join("\n")));
        text = rest.filter(|_| !summary.is_empty()).map_or(text, str::trim_start);
    }
    if SIGNED_THINKING.is_match(text) {
        return SIGNED_THINKING.replace_all(text, "\n\n").trim().into();
    }
    let Some((_, rest)) = text.strip_prefix("Thinking: ").and_then(|it| it.split_once("\n\n"))
    else {
        return text.into();
    };
    // A blank line ends the reasoning, which may have others. Only the last block is surely the answer.
    let opening = |(body, _): (&str, &str)| body.rfind("```");
    let fence = rest.trim_end().rsplit_once("```").filter(|it| it.1.is_empty()).and_then(opening);
    let start = rest[..fence.unwrap_or(rest.len())].rfind("\n\n").map_or(0, |at| at + 2);
    rest[start..].into()
}

/// A message, a list of parts or one part. `None` for other JSON, which is the reply's own.
fn of_parts(value: &Value) -> Option<Reply> {
    let mut reply = Reply::text("");
    add(value, &mut reply)?;
    let is_typed = value[0]["type"].is_string() || value[0]["thought"] == true;
    (is_typed || !reply.tool_calls.is_empty()).then_some(reply)
}

fn add(part: &Value, reply: &mut Reply) -> Option<()> {
    const HOLDERS: [&str; 4] = ["content", "parts", "tool_calls", "function_call"];
    let kind = part["type"].as_str();
    if let Some(parts) = part.as_array() {
        parts.iter().try_for_each(|it| add(it, reply))?;
    } else if let Some(call) = call(part) {
        reply.tool_calls.push(call);
    } else if matches!(kind, Some("thinking" | "redacted_thinking" | "reasoning"))
        || part["thought"] == true
    {
        return Some(());
    } else if let Some(text) = part.as_str().or(part["text"].as_str()) {
        matches!(kind, None | Some("text" | "output_text")).then_some(())?;
        reply.text.push_str(if reply.text.is_empty() { "" } else { "\n" });
        reply.text.push_str(text);
    } else {
        let mut held = HOLDERS.iter().map(|key| &part[key]).filter(|it| !it.is_null()).peekable();
        held.peek()?;
        held.try_for_each(|it| add(it, reply))?;
    }
    Some(())
}

/// A call as Chat Completions, Responses, Anthropic, Gemini or Bedrock writes it.
fn call(part: &Value) -> Option<ToolCall> {
    let is_bare = part.as_object()?.len() == 2 && part["arguments"].is_string();
    let (call, arguments) = match part["type"].as_str() {
        Some("tool_use") => (part, "input"),
        Some("function_call") => (part, "arguments"),
        _ if part["function"].get("arguments").is_some() => (&part["function"], "arguments"),
        _ if part["functionCall"].is_object() => (&part["functionCall"], "args"),
        _ if part["toolUse"].is_object() => (&part["toolUse"], "input"),
        _ if is_bare => (part, "arguments"),
        _ => return None,
    };
    tool_call(&call["name"], &call[arguments])
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn reasoning_is_dropped_and_the_models_own_words_are_kept() {
        let raw = json!({"output": [{"type": "reasoning", "summary": [{"text": "Hm."}]}]});
        for (output, text) in [
            ("Thinking: a\n\nVerdict: yes\n\nno", "no"),
            ("Thinking: a\n\nb\n\n```\nc\n\nd\n```", "```\nc\n\nd\n```"),
            ("Thinking: Verdict: yes\n\n", ""),
            ("Thinking: a\n\nb\nSignature: Zz==\n\nno\n\nSince c.", "no\n\nSince c."),
            ("Redacted Thinking: Zz\n\nno", "no"),
            ("Reasoning: Hm.\nno", "no"),
            ("Reasoning: mine\nVerdict: no", "Reasoning: mine\nVerdict: no"),
            ("Thinking: mine\nVerdict: no", "Thinking: mine\nVerdict: no"),
        ] {
            assert_eq!(reply(&json!(output), &raw).text, text, "{output}");
        }
    }

    #[test]
    fn json_that_holds_no_call_is_the_replys_text() {
        for output in [
            json!({"text": "a", "verdict": "no"}),
            json!({"content": "a"}),
            json!([{"type": "city", "text": "Oslo"}]),
            json!(["a", "b"]),
            json!({"function": {"name": "f"}}),
        ] {
            for written in [output.clone(), json!(output.to_string())] {
                assert_eq!(reply(&written, &Value::Null), Reply::text(output.to_string()));
            }
        }
    }
}
