//! Calls grouped into roles, each with a varied sample of its tasks, in bounded memory.

use super::traced::{Traced, TracedModel, Unusable, key_of};
use crate::role::{EarlierCall, Message, Speaker, Tool, hash};
use serde_json::{Map, Value, json};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

/// More than any model's context holds.
const HISTORY_BYTES: usize = 2 << 20;
/// Past either of these, the role with the fewest calls is forgotten.
const ROLES: usize = 500;
const KEPT_BYTES: usize = 64 << 20;
/// How many calls are remembered, to count duplicates and to join log events to their spans.
const REMEMBERED: usize = 1_500_000;
const TOOLS: usize = 1000;

#[derive(Default)]
pub struct Selection {
    /// The most tasks in a role.
    limit: usize,
    pub roles: HashMap<u64, TracedRole>,
    pub conversations: usize,
    pub calls: usize,
    pub tool_calls: usize,
    pub duplicates: usize,
    pub unusable: BTreeMap<Unusable, usize>,
    seen: HashSet<u64>,
    /// The models of spans that have no messages. Log events may have them.
    spans: HashMap<u64, Rc<TracedModel>>,
    models: HashSet<Rc<TracedModel>>,
    joined: usize,
    bytes: usize,
}

#[derive(Default)]
pub struct TracedRole {
    pub system: String,
    pub tools: Vec<Tool>,
    pub schema: Value,
    pub forces_tool: bool,
    /// Where the traces define no tool: each that was called, with its arguments' types.
    pub called: BTreeMap<String, Map<String, Value>>,
    /// Its calls, less duplicates.
    pub calls: usize,
    /// How many calls of any role came before its first.
    pub first: usize,
    /// By kind of decision, and then by hash, which is as good as by lot.
    kinds: BTreeMap<u64, BTreeMap<u64, TracedTask>>,
    kept: usize,
    bytes: usize,
}

pub struct TracedTask {
    pub history: Vec<Message>,
    pub reply: Option<Message>,
    /// Its place in the traces.
    pub number: usize,
    model: Option<TracedModel>,
    span: u64,
    bytes: usize,
}

impl Selection {
    pub fn new(limit: usize) -> Self {
        Selection { limit, ..Selection::default() }
    }

    pub fn add(&mut self, mut traced: Traced) {
        if traced.turns.is_empty() && !traced.is_whole {
            self.remember_span(&traced);
        }
        self.joined += usize::from(traced.model.is_none() && traced.span != 0);
        if let Err(why) = self.add_calls(&mut traced) {
            *self.unusable.entry(why).or_default() += 1;
        }
        while self.roles.len() > ROLES || self.bytes > KEPT_BYTES && self.roles.len() > 1 {
            let least = self.roles.iter().min_by_key(|(_, it)| (it.calls, it.first));
            let Some(role) = least.map(|(key, _)| *key).and_then(|it| self.roles.remove(&it))
            else {
                break;
            };
            self.bytes -= role.bytes;
        }
    }

    fn remember_span(&mut self, traced: &Traced) {
        let Some(model) = traced.model.as_ref().filter(|_| self.spans.len() < REMEMBERED) else {
            return;
        };
        if self.models.len() < ROLES && !self.models.contains(model) {
            self.models.insert(Rc::new(model.clone()));
        }
        self.spans.extend(self.models.get(model).map(|model| (traced.span, model.clone())));
    }

    /// How many calls have no messages, in their spans or in log events.
    pub fn without_content(&self) -> usize {
        self.unusable.get(&Unusable::NoContent).map_or(0, |it| it.saturating_sub(self.joined))
    }

    fn add_calls(&mut self, traced: &mut Traced) -> Result<(), Unusable> {
        let (system, mut messages) = traced.conversation()?;
        let tools = traced.tools()?;
        renumber(&mut messages);
        let mut definitions: Vec<String> = tools.iter().map(|it| json!(it).to_string()).collect();
        definitions.sort();
        let schema = traced.schema.to_string();
        let mut key = key_of((&system, &definitions, &schema));
        let role = self.roles.entry(key).or_insert_with(|| {
            // Parsed JSON takes several times its text.
            let json = schema.len() + definitions.iter().map(String::len).sum::<usize>();
            let (bytes, first) = (system.len() + 8 * json, self.calls);
            self.bytes += bytes;
            TracedRole {
                system,
                tools,
                schema: traced.schema.take(),
                bytes,
                first,
                ..TracedRole::default()
            }
        });
        role.forces_tool |= traced.forces_tool;
        role.learn_tools(&messages);
        let (mut bytes, mut is_opening) = (0, true);
        // A call is made before each of the assistant's turns, and may be made after the last turn.
        for (at, message) in messages.iter().enumerate() {
            key = key_of((key, message.role, &message.content, message.is_error));
            for call in &message.tool_calls {
                key = key_of((key, &call.name, &call.arguments));
            }
            bytes += message.bytes() + size_of::<Message>();
            is_opening &= message.role != Speaker::Assistant;
            let reply = messages.get(at + 1);
            let is_call = message.role != Speaker::Assistant
                && reply.is_none_or(|it| it.role == Speaker::Assistant)
                && (traced.is_whole || at + 2 >= messages.len());
            if !is_call {
                continue;
            }
            if bytes > HISTORY_BYTES {
                return Err(Unusable::Has("more than 2 MiB of messages".into()));
            }
            self.calls += 1;
            self.conversations += usize::from(is_opening);
            self.tool_calls += reply.map_or(0, |it| it.tool_calls.len());
            let history = &messages[..=at];
            let is_kept = role.kinds.values().any(|tasks| tasks.contains_key(&key));
            if is_kept || self.seen.contains(&key) {
                self.duplicates += 1;
                continue;
            }
            self.seen.extend((self.seen.len() < REMEMBERED).then_some(key));
            let before = role.bytes;
            role.offer(kind(history, reply), key, self.limit, || TracedTask {
                history: history.to_vec(),
                reply: reply.cloned(),
                number: self.calls,
                model: traced.model.clone(),
                span: traced.span,
                bytes: bytes + reply.map_or(0, Message::bytes),
            });
            self.bytes = self.bytes + role.bytes - before;
        }
        Ok(())
    }

    /// The models that a role's tasks ran on, the commonest first.
    pub fn models_of<'a>(&'a self, role: &'a TracedRole) -> Vec<&'a TracedModel> {
        let mut counts: BTreeMap<&TracedModel, usize> = BTreeMap::new();
        for task in role.tasks() {
            if let Some(model) = task.model.as_ref().or(self.spans.get(&task.span).map(|it| &**it))
            {
                *counts.entry(model).or_default() += 1;
            }
        }
        let mut models: Vec<&TracedModel> = counts.keys().copied().collect();
        models.sort_by_key(|model| Reverse(counts[model]));
        models
    }
}

impl TracedRole {
    /// In the order of the traces.
    pub fn tasks(&self) -> Vec<&TracedTask> {
        let mut tasks: Vec<_> = self.kinds.values().flat_map(BTreeMap::values).collect();
        tasks.sort_by_key(|task| task.number);
        tasks
    }

    /// Room is made in the kind that has most tasks, so a rare kind keeps its few.
    fn offer(&mut self, kind: u64, key: u64, limit: usize, task: impl FnOnce() -> TracedTask) {
        self.calls += 1;
        if self.kept == limit {
            let rank = |(other, tasks): (&u64, &BTreeMap<u64, TracedTask>)| {
                let last = tasks.keys().next_back().copied();
                match *other == kind {
                    true => (tasks.len() + 1, last.max(Some(key)), kind),
                    false => (tasks.len(), last, *other),
                }
            };
            let alone = (1, Some(key), kind);
            let (_, last, fullest) = self.kinds.iter().map(rank).fold(alone, Ord::max);
            if last == Some(key) {
                return;
            }
            let dropped = self.kinds.get_mut(&fullest).and_then(BTreeMap::pop_last);
            self.bytes -= dropped.map_or(0, |(_, task)| task.bytes);
            self.kinds.retain(|_, tasks| !tasks.is_empty());
            self.kept -= 1;
        }
        let task = task();
        self.bytes += task.bytes;
        self.kept += 1;
        self.kinds.entry(kind).or_default().insert(key, task);
    }

    fn learn_tools(&mut self, messages: &[Message]) {
        for call in messages.iter().flat_map(|it| &it.tool_calls) {
            if !self.tools.is_empty() || self.called.len() >= TOOLS {
                return;
            }
            let known = self.called.entry(call.name.clone()).or_default();
            for (name, value) in call.arguments.as_object().into_iter().flatten() {
                let kind = match value {
                    Value::Null => continue,
                    Value::Bool(_) => json!({"type": "boolean"}),
                    Value::Number(_) => json!({"type": "number"}),
                    Value::String(_) => json!({"type": "string"}),
                    Value::Array(_) => json!({"type": "array", "items": {}}),
                    Value::Object(_) => json!({"type": "object"}),
                };
                if known.len() < 100 {
                    known.entry(name).or_insert(kind);
                }
            }
        }
    }
}

impl TracedTask {
    /// The first words of the user's last turn, the number of the model call, and a hash.
    pub fn id(&self) -> String {
        let asked = self.history.iter().rfind(|it| it.role == Speaker::User);
        let words = asked.map_or("", |it| &it.content).split(|c: char| !c.is_ascii_alphanumeric());
        let words = words.filter(|word| !word.is_empty()).take(3);
        let words: String = words.map(|it| it[..it.len().min(12)].to_lowercase() + "-").collect();
        let step = 1 + self.history.iter().filter(|it| it.role == Speaker::Assistant).count();
        format!("{words}step{step}-{}", &hash::short(&self.history)[..10])
    }
}

/// The kind of a decision: which tools' results it follows, whether one failed, and which tools it calls.
fn kind(history: &[Message], reply: Option<&Message>) -> u64 {
    fn names(message: Option<&Message>) -> BTreeSet<&str> {
        message.iter().flat_map(|it| &it.tool_calls).map(|call| call.name.as_str()).collect()
    }
    let results = history.iter().rev().take_while(|it| it.role == Speaker::Tool);
    let has_failed = results.clone().any(|it| it.is_error);
    let before = history.iter().rev().nth(results.count());
    key_of((names(before), has_failed, names(reply)))
}

/// A provider's ids are random, and may be of a form that another refuses.
fn renumber(messages: &mut [Message]) {
    let (mut calls, mut results) = (0, 0);
    for message in messages {
        for call in &mut message.tool_calls {
            calls += 1;
            call.id = EarlierCall::numbered_id(calls);
        }
        if message.role == Speaker::Tool {
            results += 1;
            message.tool_call_id = EarlierCall::numbered_id(results);
        }
    }
}
