//! What is sampled: anything that turns a task into a sample. The engine knows only this.

use super::estimate::Lacking;
use super::source::ReplySource;
use super::throttle::Halt;
use crate::error::Result;
use crate::role::{Adaptation, NamedCarrier, Observation, Reply, SKIPPED, Step, Task, Work};
use crate::store::CallId;
use futures_util::future::LocalBoxFuture;
use std::ops::Range;

/// Turns a task into a sample. Its model calls go through [`ReplySource`], which stores, counts and limits them.
pub trait TaskRunner {
    /// The carriers that a sample may call.
    fn carriers(&self) -> Vec<&NamedCarrier>;

    fn sample<'f>(&'f self, draw: Draw<'f>) -> LocalBoxFuture<'f, Result<TaskSample>>;

    /// Like `sample`, but it goes on from `journal`, and stops where a person must approve a step.
    fn resume<'f>(
        &'f self,
        draw: Draw<'f>,
        _journal: &'f dyn Journal,
    ) -> LocalBoxFuture<'f, Result<Resumed>> {
        Box::pin(async move { Ok(Resumed::Finished(self.sample(draw).await?.into())) })
    }

    /// The calls that these rounds of these tasks would have to pay for.
    fn lacking(&self, source: &ReplySource, samples: &[(&Task, Range<u32>)]) -> Result<Lacking>;

    /// An earlier sample's replies, read from the store for a person.
    fn stored_text(&self, source: &ReplySource, task: &Task, trace: &Trace) -> Option<String>;
}

/// Which sample to draw, and from where.
#[derive(Clone, Copy)]
pub struct Draw<'a> {
    pub source: &'a ReplySource<'a>,
    pub task: &'a Task,
    pub round: u32,
    pub halt: &'a Halt,
}

pub struct TaskSample {
    /// The final reply.
    pub reply: Reply,
    /// An error where the reply came and its scorer failed.
    pub observation: Result<Observation>,
    pub trace: Trace,
}

/// How to find a sample's replies in the store.
#[derive(Clone, Default)]
pub struct Trace {
    pub round: u32,
    /// The calls whose requests the task alone does not tell. `None` for a step that made none.
    pub calls: Box<[Option<CallId>]>,
}

/// How far a task got.
pub enum Resumed {
    Finished(Box<TaskSample>),
    /// The steps whose hand-offs wait for a person.
    AtCheckpoints(Vec<String>),
}

/// The steps of one task that are done, across runs.
pub trait Journal {
    fn recall(&self, step: &Step) -> Option<StepResult>;
    /// Takes what the step at this place has just come to.
    fn note(&self, at: usize, done: &StepResult) -> Result<()>;
}

/// What one step came to.
#[derive(Clone, Default)]
pub struct StepResult {
    pub reply: Reply,
    pub observation: Observation,
    /// Where the store has the reply. `None` where the step was skipped, nested, or handed off.
    pub call: Option<CallId>,
    /// Whether the reply is the task's approved hand-off.
    pub is_approved: bool,
    pub adaptation: Option<Adaptation>,
    /// All the calls that led to it.
    pub work: Work,
}

impl StepResult {
    /// Whether it is a hand-off that a person has yet to approve.
    pub fn awaits_approval(&self, step: &Step) -> bool {
        step.checkpoint && !self.is_approved && self.observation.outcome != SKIPPED
    }

    pub(super) fn without_reply(outcome: &str) -> StepResult {
        StepResult { observation: Observation::of(outcome), ..StepResult::default() }
    }
}
