//! A writer's reply to tasks. What cannot be used is counted and skipped.

use super::result::Skipped;
use crate::error::Result;
use crate::measure::{in_one_format, structure};
use crate::project::tasks;
use crate::role::{CarrierSpec, Definition, Edition, Renderer, Reply, Role, Task, variable_name};
use serde_json::{Deserializer, Map, Value};
use std::collections::{BTreeSet, HashSet};

pub const TAG: &str = "model-written";
const MOST_REPLY_BYTES: usize = 1 << 20;
/// A task may be this long, or twice as long as the suite's longest.
const MOST_TASK_BYTES: usize = 8 << 10;

pub struct TaskReader {
    /// What the role reads of a task, under any of the definitions.
    pub columns: BTreeSet<String>,
    definitions: Vec<Definition>,
    carrier: CarrierSpec,
    /// Whether `input` may be other than text.
    takes_json: bool,
    most_bytes: usize,
    seen: HashSet<String>,
    pub skipped: Skipped,
    pub written: usize,
}

impl TaskReader {
    /// A task must serve the role, and the `earlier` definition that it is compared with.
    pub fn new(role: &Role, earlier: Option<&Definition>) -> Result<Self> {
        let definitions = [&role.definition].into_iter().chain(earlier);
        let renderers: Vec<Renderer> =
            definitions.clone().map(Renderer::new).collect::<Result<_>>()?;
        let mut columns =
            BTreeSet::from_iter(renderers.iter().flat_map(|it| it.inputs()).map(String::from));
        columns.extend(role.scorer.all_judges().flat_map(|it| it.inputs.clone()));
        let longest = role.tasks.iter().map(bytes).max().unwrap_or(0);
        let mut reader = TaskReader {
            columns,
            definitions: definitions.cloned().collect(),
            carrier: role.carriers[0].spec.clone(),
            takes_json: role.definition.variables.get("input").is_some_and(|it| it.json)
                || role.tasks.iter().any(|it| it.typed.contains_key("input")),
            most_bytes: MOST_TASK_BYTES.max(2 * longest),
            seen: HashSet::new(),
            skipped: Skipped::default(),
            written: 0,
        };
        role.tasks.iter().for_each(|task| reader.exclude(task));
        Ok(reader)
    }

    /// Makes `task` a repeat.
    pub fn exclude(&mut self, task: &Task) {
        self.seen.insert(self.key(task));
    }

    /// What two tasks share if they differ only in case and spacing.
    fn key(&self, task: &Task) -> String {
        let texts = self.columns.iter().filter_map(|it| task.variables.get(it));
        Vec::from_iter(texts.flat_map(|it| it.split_whitespace().chain(["\n"])))
            .join(" ")
            .to_lowercase()
    }

    /// The first `most` new tasks of a reply.
    pub fn read(&mut self, reply: &Reply, most: usize) -> Vec<Task> {
        if reply.text.len() > MOST_REPLY_BYTES {
            self.skipped.oversized += 1;
            return Vec::new();
        }
        let items = items(reply).unwrap_or_else(|| {
            self.skipped.malformed += 1;
            whole_items(&reply.text)
        });
        let mut tasks = Vec::new();
        for item in &items {
            match self.task(item) {
                None => self.skipped.malformed += 1,
                Some(task) if self.seen.contains(&self.key(&task)) => self.skipped.repeated += 1,
                Some(task) if bytes(&task) > self.most_bytes || tasks.len() == most => {
                    self.skipped.oversized += 1
                }
                Some(task) => {
                    self.exclude(&task);
                    tasks.push(task);
                }
            }
        }
        self.written += tasks.len();
        tasks
    }

    /// Only the role's own columns are taken, so that a writer cannot set `expected`, or name a file.
    fn task(&self, item: &Value) -> Option<Task> {
        let cells =
            item.as_object()?.iter().map(|(name, value)| (variable_name(name), value.clone()));
        let is_own = |name: &str| {
            self.columns.contains(name) && (name == "input" || !tasks::COLUMNS.contains(&name))
        };
        let row: Map<String, Value> =
            cells.filter(|(name, value)| is_own(name) && !value.is_null()).collect();
        if !self.takes_json && row.get("input").is_some_and(|it| !it.is_string()) {
            return None;
        }
        let task = tasks::given(&Value::Object(row).to_string(), "writer").ok()?.pop()?;
        let texts = || task.variables.values();
        let is_text = texts().any(|it| it.contains(char::is_alphanumeric))
            && texts().all(|it| !it.contains('\0'));
        let mut renderers = self.definitions.iter().flat_map(Renderer::new);
        let serves = renderers.all(|it| it.request(&task, &self.carrier).is_ok());
        (is_text && serves).then(|| Task { tags: vec![TAG.into()], ..task.clone() })
    }
}

fn bytes(task: &Task) -> usize {
    task.variables.values().map(String::len).sum()
}

fn items(reply: &Reply) -> Option<Vec<Value>> {
    let (_, data) = structure(&in_one_format(reply, Edition::LATEST))?;
    data.get("tasks").unwrap_or(&data).as_array().cloned()
}

/// The items before the place where a reply was cut off, or stopped being JSON. They were paid for.
fn whole_items(text: &str) -> Vec<Value> {
    let list = text.rsplit_once("\"tasks\"").and_then(|(_, rest)| rest.split_once('['));
    let (mut rest, mut items) = (list.map_or("", |(_, rest)| rest), Vec::new());
    loop {
        let mut values = Deserializer::from_str(rest).into_iter::<Value>();
        let Some(Ok(item @ Value::Object(_))) = values.next() else { return items };
        items.push(item);
        rest = rest[values.byte_offset()..].trim_start().trim_start_matches(',');
    }
}

/// A task's columns, each with the type that it was given.
pub fn cells(task: &Task) -> Map<String, Value> {
    let cell = |(name, text): (&String, &String)| {
        (name.clone(), task.typed.get(name).cloned().unwrap_or_else(|| text.as_str().into()))
    };
    task.variables.iter().map(cell).collect()
}
