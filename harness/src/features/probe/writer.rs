//! The model that writes tasks.

use super::briefs::{self, Brief};
use super::budget::CallBudget;
use super::result::Probe;
use super::side::AT_ONCE;
use super::written::{TaskReader, cells};
use crate::error::{Error, Result};
use crate::gate::{Expected, RoleResult};
use crate::project::Project;
use crate::replay::Engine;
use crate::replay::estimate::Lacking;
use crate::replay::source::{Call, Caller, ReplySource};
use crate::replay::throttle::Halt;
use crate::role::{
    Api, CarrierSpec, Definition, Message, NamedCarrier, Request, Role, SentPrompt, Stdin, Task,
    hash,
};
use futures_util::{StreamExt, stream};
use serde_json::{Map, Value, json};
use std::cell::{Cell, RefCell};
use std::time::Instant;

/// How many of the suite's tasks the writer is shown.
const EXAMPLES: usize = 4;
/// Shown in their place, since a small model keeps to a format only once it has seen it.
const OTHER_JOB: (&str, [&str; 2]) = (
    "First an example from another job. The skill `rooms`: Books meeting rooms.\n\
     Write 2 different requests that a user would send for this skill.",
    [
        "Find me a room for six people on Tuesday at 10.",
        "Can you move our booking to the second floor?",
    ],
);

pub struct Writer<'a> {
    carrier: &'a NamedCarrier,
    source: ReplySource<'a>,
    budget: &'a CallBudget,
    /// All but the brief.
    opening: Request,
    reader: RefCell<TaskReader>,
    /// Each call has a number of its own, so that asking again gets another reply.
    asked: Cell<u32>,
}

/// The carrier that was named, as it is, or else the role's own model less what was set for the role's replies.
pub fn carrier(project: &Project, role: &Role, named: Option<&str>) -> Result<NamedCarrier> {
    if let Some(name) = named {
        return project.carrier(name).cloned();
    }
    let steps = role.definition.all_steps().into_iter().map(|it| &it.carrier_name);
    let own = role
        .carriers
        .iter()
        .map(|it| &it.name)
        .chain(steps)
        .filter_map(|it| project.carriers.get(it));
    // A program is no writer, and its tools would run.
    let mut models = own.map(|it| it.connection.through.as_deref().unwrap_or(it));
    let model = models.find(|it| it.spec.api != Api::Command).ok_or_else(|| {
        Error::input(format!(
            "{} runs on a program, so no model is known to write its tasks",
            role.name
        ))
        .remedy("name a carrier with --writer")
    })?;
    let mut extra = model.spec.extra.clone();
    let shapes_replies =
        ["response_format", "stop", "stop_sequences", "tool_choice", "logit_bias", "seed"];
    extra.retain(|key, _| !shapes_replies.contains(&key.as_str()));
    let (temperature, top_p, max_tokens, seed) = Default::default();
    let spec = CarrierSpec {
        temperature,
        top_p,
        max_tokens,
        seed,
        choose: false,
        extra,
        ..model.spec.clone()
    };
    Ok(NamedCarrier { spec, ..model.clone() })
}

impl<'a> Writer<'a> {
    /// `earlier` is the definition that the role is compared with, and `sent` what its program sent.
    pub fn new(
        engine: &'a Engine<'a>,
        (carrier, budget): (&'a NamedCarrier, &'a CallBudget),
        role: &'a Role,
        (earlier, sent): (Option<&'a Definition>, &[SentPrompt]),
        purpose: &str,
    ) -> Result<Self> {
        let mut reader = TaskReader::new(role, earlier)?;
        let shape = Map::from_iter(reader.columns.iter().map(|it| (it.clone(), json!("…"))));
        let system = briefs::system(&role.definition, sent, &Value::Object(shape).to_string());
        let messages = example_turns(role, &mut reader);
        let stream = format!("{}-writer-{purpose}", hash::short(&carrier.spec));
        Ok(Writer {
            carrier,
            source: ReplySource::open(engine, &role.name, stream)?,
            budget,
            opening: Request {
                system,
                shared_messages: messages.len(),
                messages,
                ..Request::default()
            },
            reader: reader.into(),
            asked: Cell::new(0),
        })
    }

    /// A task on one line, for a brief.
    pub fn shown(&self, task: &Task) -> String {
        example(task, &self.reader.borrow()).to_string()
    }

    fn request(&self, brief: &str) -> Request {
        let mut request = self.opening.clone();
        request.messages.push(Message::user(brief));
        if self.carrier.spec.stdin == Stdin::Text {
            let turns: String = request.messages.iter().map(|it| format!("\n\n{it}")).collect();
            return Request {
                messages: vec![Message::user(request.system + &turns)],
                ..Request::default()
            };
        }
        request
    }

    /// The new tasks of each brief, as far as the budget goes.
    pub async fn write(&self, briefs: &[Brief]) -> Result<Vec<Vec<Task>>> {
        let briefs = &briefs[..briefs.len().min(self.budget.left() as usize)];
        let (Writer { carrier, source, .. }, halt) = (self, &Halt::default());
        let (progress, started) = (source.engine.progress, Instant::now());
        let first = self.asked.replace(self.asked.get() + briefs.len() as u32);
        self.budget.spend(briefs.len() as u64);
        progress.begin(&format!("tasks from {}", carrier.name), briefs.len() as u64);
        let calls = stream::iter((first..).zip(briefs)).map(|(round, brief)| async move {
            halt.check().ok()?;
            let (request, caller) = (&self.request(&brief.text), Caller::Subject(""));
            let call = Call { carrier, caller, task: "writer", request, round, unreplayable: None };
            let reply = source.reply(call, halt).await.map_err(|error| halt.set(error)).ok();
            progress.advance();
            reply
        });
        let replies: Vec<_> = calls.buffered(AT_ONCE).collect().await;
        progress.end();
        source.ledger.borrow_mut().seconds += started.elapsed().as_secs_f64();
        halt.check()?;
        let mut reader = self.reader.borrow_mut();
        Ok(replies
            .iter()
            .flatten()
            .zip(briefs)
            .map(|(reply, it)| reader.read(reply, it.most))
            .collect())
    }

    /// A task with each of the role's columns, for an estimate of cost.
    pub fn blank_task(&self) -> Task {
        let columns = self.reader.borrow().columns.clone();
        Task {
            variables: columns.into_iter().map(|it| (it, "[]".into())).collect(),
            ..Task::default()
        }
    }

    pub fn expected(&self, calls: u64) -> Expected {
        let (mut lacking, request) = (Lacking::new(self.carrier, &[]), self.request(""));
        (0..calls).for_each(|_| lacking.add_sample(&request));
        lacking.expected(calls, None)
    }

    pub fn was_asked(&self) -> bool {
        self.asked.get() > 0
    }

    /// Adds what it wrote, and what that cost.
    pub fn report(&self, probe: &mut Probe, result: &mut RoleResult) {
        let reader = self.reader.borrow();
        (probe.written, probe.skipped) = (reader.written, reader.skipped);
        result.add_cost_of(&self.source.result());
    }
}

fn example(task: &Task, reader: &TaskReader) -> Value {
    let read = cells(task).into_iter().filter(|(name, _)| reader.columns.contains(name));
    let short =
        |value: Value| value.as_str().map(|it| json!(briefs::cut(it, 1000))).unwrap_or(value);
    Value::Object(read.map(|(name, value)| (name, short(value))).collect())
}

/// A request for tasks and a good reply to it, from all over the suite.
fn example_turns(role: &Role, reader: &mut TaskReader) -> Vec<Message> {
    let spread = role.tasks.iter().step_by(role.tasks.len().div_ceil(EXAMPLES).max(1));
    let mut tasks: Vec<Value> =
        spread.map(|it| example(it, reader)).filter(|it| *it != json!({})).collect();
    let mut brief = format!("Write {} typical tasks.", tasks.len());
    if tasks.is_empty() {
        if !reader.columns.iter().eq(["input"]) {
            return Vec::new();
        }
        brief = OTHER_JOB.0.into();
        for input in OTHER_JOB.1 {
            reader.exclude(&Task {
                variables: [("input".into(), input.into())].into(),
                ..Task::default()
            });
            tasks.push(json!({ "input": input }));
        }
    }
    vec![Message::user(brief), Message::assistant(json!({ "tasks": tasks }).to_string())]
}
