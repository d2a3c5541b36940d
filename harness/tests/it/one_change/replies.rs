//! The parts of a reply, and a model that changes one of them on some tasks.

use crate::project::{task_number, verdict};
use crate::server::{Answer, Server};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};

pub const TASKS: usize = 50;

pub struct Part {
    pub name: &'static str,
    /// What a result or the manual calls it, where it is not compared.
    pub measure: &'static str,
    change: fn(&mut Reply),
}

pub const PARTS: &[Part] = &[
    Part {
        name: "the verdict",
        measure: "verdict",
        change: |it| it.json["verdict"] = other_verdict(it),
    },
    Part {
        name: "a verdict that is no label",
        measure: "verdict",
        change: |it| it.json["verdict"] = json!("perhaps"),
    },
    Part { name: "a new field", measure: "fields", change: |it| it.json["ok"] = json!(true) },
    Part {
        name: "a lost field",
        measure: "fields",
        change: |it| drop(it.json.as_object_mut().unwrap().remove("score")),
    },
    Part { name: "a number", measure: "score", change: |it| it.json["score"] = json!(400) },
    Part {
        name: "the length",
        measure: "output_tokens",
        change: |it| it.json["reason"] = json!("Fine. ".repeat(600)),
    },
    Part { name: "the form", measure: "form", change: |it| it.around = ["```json\n", "\n```"] },
    Part { name: "a refusal", measure: "verdict", change: |it| it.finish = "content_filter" },
    Part {
        name: "a cut before the verdict",
        measure: "verdict",
        change: |it| (it.json, it.finish) = (json!("Hm"), "length"),
    },
    Part { name: "no text", measure: "verdict", change: |it| it.json = Value::Null },
    Part { name: "a value", measure: "values.risk", change: |it| it.json["risk"] = json!("high") },
    Part {
        name: "a value's type",
        measure: "values.score",
        change: |it| it.json["score"] = json!("4"),
    },
    Part {
        name: "a member of a list",
        measure: "values.tags[]",
        change: |it| it.json["tags"][1] = json!("c"),
    },
    Part {
        name: "a long text",
        measure: "values.reason",
        change: |it| it.json["reason"] = json!("No test covers that. ".repeat(12)),
    },
    Part { name: "a skipped tool", measure: "tools", change: |it| drop(it.calls.remove(0)) },
    Part {
        name: "a repeated call",
        measure: "tools",
        change: |it| it.calls.push(it.calls[1].clone()),
    },
    Part {
        name: "an argument",
        measure: "arguments.merge.force",
        change: |it| it.calls[1].1["force"] = json!(true),
    },
];

struct Reply {
    json: Value,
    /// The text before and after the JSON.
    around: [&'static str; 2],
    finish: &'static str,
    /// Each tool's name and arguments.
    calls: Vec<(&'static str, Value)>,
}

fn other_verdict(reply: &Reply) -> Value {
    json!(if reply.json["verdict"] == "approve" { "reject" } else { "approve" })
}

impl Reply {
    fn answer(&self) -> Answer {
        let json = if self.json.is_null() { String::new() } else { self.json.to_string() };
        let text = self.around.join(&json);
        let call = |(name, arguments): &(&str, Value)| json!({"id": name, "type": "function", "function": {"name": name, "arguments": arguments.to_string()}});
        let calls = Vec::from_iter(self.calls.iter().map(call));
        let message = json!({"role": "assistant", "content": text, "tool_calls": calls});
        Answer::json(
            200,
            json!({
                "model": "steady",
                "choices": [{"message": message, "finish_reason": self.finish}],
                "usage": {"prompt_tokens": 20, "completion_tokens": text.len().div_ceil(4)},
            }),
        )
    }
}

/// A part, and the tasks on which it is changed.
type Changed = Option<(&'static Part, Vec<usize>)>;

pub struct Model {
    pub server: Server,
    changed: Arc<Mutex<Changed>>,
}

impl Model {
    pub fn start() -> Model {
        let changed: Arc<Mutex<Changed>> = Arc::default();
        let read = changed.clone();
        let server = Server::start(move |call| {
            // Long enough for its length to be gated.
            let reason = "The tests cover it. ".repeat(12);
            let json = json!({"verdict": verdict(call), "score": 4, "risk": "low", "tags": ["a", "b"], "reason": reason});
            let calls = vec![("run_tests", json!({})), ("merge", json!({"force": false}))];
            let mut reply = Reply { json, around: ["", ""], finish: "stop", calls };
            if let Some((part, tasks)) = &*read.lock().unwrap()
                && tasks.contains(&task_number(call))
            {
                (part.change)(&mut reply);
            }
            reply.answer()
        });
        Model { server, changed }
    }

    pub fn change(&self, part: &'static Part, tasks: Vec<usize>) {
        *self.changed.lock().unwrap() = Some((part, tasks));
    }
}
