//! How the parts that a step is passed reach its model.

use super::{CarrierSpec, Message, Part, Renderer, Request, Speaker, Step, Task, variable_name};
use crate::error::Result;
use serde_json::Value;

/// A part, with its value in one sample.
pub type Passed<'a> = (&'a Part, Value);

/// A passed value as a model is shown it.
pub fn shown(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

impl Part {
    /// Whether a template that reads `path`, such as `reviewer.notes`, reads this part or some of it.
    fn is_read_by(&self, path: &str) -> bool {
        let mut read = path.split('.');
        let own = self.field.iter().flat_map(|field| field.split('.'));
        read.next().is_some_and(|it| variable_name(it) == variable_name(&self.step))
            && read.zip(own).all(|(a, b)| a == b)
    }
}

impl Step {
    /// The task as this step's member sees it: each producer is a variable, with its passed parts alone.
    pub fn task(&self, task: &Task, passed: &[Passed]) -> Task {
        let mut producers = serde_json::Map::new();
        for (part, value) in passed {
            let producer = producers.entry(variable_name(&part.step)).or_insert(Value::Null);
            let path = part.field.iter().flat_map(|field| field.split('.'));
            *path.fold(producer, |parent, key| &mut parent[key]) = value.clone();
        }
        let mut task = task.clone();
        task.typed.retain(|name, _| !producers.contains_key(name));
        task.variables.extend(producers.into_iter().map(|(name, value)| (name, value.to_string())));
        task
    }
}

impl Renderer<'_> {
    /// The request of a step, for a task from [`Step::task`]. Parts that no template places follow the user message.
    pub fn step_request(
        &self,
        task: &Task,
        passed: &[Passed],
        carrier: &CarrierSpec,
    ) -> Result<Request> {
        let mut request = self.request(task, carrier)?;
        for (part, value) in passed {
            if self.paths().iter().any(|path| part.is_read_by(path)) {
                continue;
            }
            let text = format!("{part}:\n{}", shown(value));
            match request.messages.last_mut().filter(|last| last.role == Speaker::User) {
                Some(last) => last.content += &format!("\n\n{text}"),
                None => request.messages.push(Message::user(text)),
            }
        }
        Ok(request)
    }
}
