//! Replies for one stream: from the store where they are, and from a carrier where not.

use super::engine::Engine;
use super::estimate::{judge_key, subject_key};
use super::throttle::Halt;
use crate::error::{Error, Result};
use crate::gate::RoleResult;
use crate::role::CallTotals;
use crate::role::{FirstPrompts, Lost, NamedCarrier, Reply, Request, Spent, UNREADABLE, hash};
use crate::store::{CallId, LostAttempt, Sample, Stream};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Who makes a call. Two callers never share a stored reply.
#[derive(Clone, Copy)]
pub enum Caller<'a> {
    /// What is sampled, with the path of the pipeline's step, if it is one.
    Subject(&'a str),
    /// A judge, by its fingerprint.
    Judge(&'a str),
}

/// One draw of one request.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub carrier: &'a NamedCarrier,
    pub caller: Caller<'a>,
    pub task: &'a str,
    pub request: &'a Request,
    pub round: u32,
    /// Why it cannot be made anew, though a stored reply still serves.
    pub unreplayable: Option<&'a Error>,
}

impl Call<'_> {
    /// How many calls to a model `reply` took.
    fn calls_in(&self, reply: &Reply) -> u64 {
        self.carrier.spec.through.as_ref().map_or(1, |_| reply.model_calls.len() as u64)
    }

    pub fn id(&self) -> CallId {
        let mut bytes =
            serde_json::to_vec(&(self.task, self.request)).expect("a request is valid JSON");
        let (Caller::Subject(name) | Caller::Judge(name)) = self.caller;
        bytes.extend(name.bytes());
        CallId { request: hash::number(bytes), sample: self.round }
    }
}

pub struct ReplySource<'a> {
    pub engine: &'a Engine<'a>,
    stream: RefCell<Stream>,
    pub ledger: RefCell<Ledger>,
    /// For the samples under way that have any, by task and round.
    mishaps: RefCell<HashMap<(String, u32), Mishaps>>,
}

/// What went wrong in the calls of one sample.
#[derive(Default)]
struct Mishaps {
    lost_attempts: u32,
    has_empty_reply: bool,
}

/// The samples in which some reply was empty.
#[derive(Clone, Copy, Default)]
pub struct EmptySamples {
    pub all: u64,
    pub unreadable: u64,
    /// Where the stream has the first such reply.
    pub first: Option<u64>,
}

#[derive(Default)]
pub struct Ledger {
    pub paid_calls: u64,
    /// Attempts of this run that failed, and may be billed.
    lost_calls: u64,
    turned_away: u64,
    pub empty: EmptySamples,
    paid_cost: Option<f64>,
    pub seconds: f64,
    pub spent: Spent,
    /// The part of `spent` that no judge took.
    pub own: Spent,
    pub served: BTreeSet<String>,
    pub longest_inputs: BTreeMap<String, u64>,
    pub sent: FirstPrompts,
    /// By caller.
    pub totals: BTreeMap<String, CallTotals>,
    /// The same from each caller's first cached reply on. Those before it paid to fill the cache, which is paid once.
    warm: BTreeMap<String, CallTotals>,
}

impl Ledger {
    pub fn note_input(&mut self, step: &str, request: &Request, reply: &Reply) {
        let guess = request.bytes().div_ceil(super::estimate::BYTES_PER_TOKEN);
        self.note_tokens(
            step,
            reply.usage.map(|it| it.input).filter(|it| *it > 0).unwrap_or(guess),
        );
    }

    fn note_totals(&mut self, call: Call, reply: &Reply) {
        let Some(totals) =
            CallTotals::of(&call.carrier.spec.model, call.request, reply, call.calls_in(reply))
        else {
            return;
        };
        let key = match call.caller {
            Caller::Subject(step_path) => subject_key(step_path),
            Caller::Judge(_) => judge_key(call.carrier),
        };
        if totals.tokens.cached > 0 || self.warm.contains_key(&key) {
            self.warm.entry(key.clone()).or_default().add(&totals);
        }
        self.totals.entry(key).or_default().add(&totals);
    }

    /// What each caller's next calls are likely to take.
    pub fn steady_totals(&self) -> BTreeMap<String, CallTotals> {
        self.totals.clone().into_iter().chain(self.warm.clone()).collect()
    }

    pub fn note_tokens(&mut self, step: &str, tokens: u64) {
        let longest = self.longest_inputs.entry(step.into()).or_default();
        *longest = tokens.max(*longest);
    }

    pub fn add(&mut self, other: &RoleResult) {
        let answered = other.spent.calls.saturating_sub(other.reused);
        self.paid_calls += answered;
        self.lost_calls += other.calls.saturating_sub(answered);
        self.turned_away += other.turned_away;
        self.paid_cost = [self.paid_cost, other.cost].into_iter().flatten().reduce(|a, b| a + b);
        // Shards run side by side.
        self.seconds = self.seconds.max(other.seconds);
        self.spent += other.spent;
        self.served.extend(other.served.iter().cloned());
    }
}

impl<'a> ReplySource<'a> {
    pub fn open(engine: &'a Engine<'a>, role: &str, stream: String) -> Result<Self> {
        let stream = Stream::open(&engine.project.root, role, stream)?.into();
        Ok(ReplySource { engine, stream, ledger: RefCell::default(), mishaps: RefCell::default() })
    }

    /// A source whose every reply is new. `name` seeds a carrier that owns its sampler.
    pub fn unkept(engine: &'a Engine<'a>, name: String) -> Self {
        ReplySource {
            engine,
            stream: Stream::unkept(name).into(),
            ledger: RefCell::default(),
            mishaps: RefCell::default(),
        }
    }

    pub fn stored(&self, call: Call) -> Option<Reply> {
        self.stored_at(call.id())
    }

    pub fn stored_at(&self, id: CallId) -> Option<Reply> {
        self.stream.borrow_mut().get(id).map(|sample| sample.reply)
    }

    pub async fn reply(&self, call: Call<'_>, halt: &Halt) -> Result<Reply> {
        let id = call.id();
        let stored = self.stream.borrow_mut().get(id);
        let Sample { reply, milliseconds, .. } = match stored {
            Some(sample) => sample,
            None => self.pay_for(call, id, halt).await?,
        };
        let mut ledger = self.ledger.borrow_mut();
        let calls = call.calls_in(&reply);
        let mut spent =
            if calls == 0 { Spent::default() } else { Spent::on_call(&reply, milliseconds) };
        spent.calls = calls;
        ledger.spent += spent;
        ledger.note_totals(call, &reply);
        if matches!(call.caller, Caller::Subject(_)) {
            ledger.own += spent;
            ledger.sent.note(call.round, call.task, &reply);
        }
        ledger.served.extend(reply.steps().chain([&reply]).filter_map(|it| it.model.clone()));
        let stream = self.stream.borrow();
        let (lost, empty_at) =
            (stream.times_lost(id), stream.offset(id).filter(|_| reply.is_empty()));
        if lost > 0 || empty_at.is_some() {
            let mut mishaps = self.mishaps.borrow_mut();
            let mishaps = mishaps.entry((call.task.into(), call.round)).or_default();
            mishaps.lost_attempts += lost;
            mishaps.has_empty_reply |= empty_at.is_some();
            ledger.empty.first = ledger.empty.first.into_iter().chain(empty_at).min();
        }
        Ok(reply)
    }

    /// Counts a sample whose calls are all made, and gives the attempts that they lost.
    pub fn end_sample(&self, task: &str, round: u32, outcome: &str) -> Lost {
        let mishaps = self.mishaps.borrow_mut().remove(&(task.into(), round)).unwrap_or_default();
        let mut ledger = self.ledger.borrow_mut();
        ledger.spent.samples += 1;
        ledger.empty.all += u64::from(mishaps.has_empty_reply);
        ledger.empty.unreadable += u64::from(mishaps.has_empty_reply && outcome == UNREADABLE);
        Lost::of_sample(mishaps.lost_attempts)
    }

    /// Whether the stream lost attempts under a `timeout` or `concurrency` that has since been changed.
    /// It must then start anew: to redraw only the lost ones would favor the replies that came in time.
    /// So does one with no reply at all, as after a program that could not start.
    pub fn is_outdated(&self) -> bool {
        let (stream, carriers) = (self.stream.borrow(), || self.engine.project.carriers.values());
        stream
            .lost()
            .any(|lost| !stream.has_replies() || carriers().any(|it| lost.is_outdated_by(it)))
    }

    pub fn renew(&self) -> Result<()> {
        self.set_aside_from(0)?;
        self.stream.borrow_mut().forget_from(0);
        Ok(())
    }

    pub fn stored_rounds(&self, calls: usize) -> u32 {
        self.stream.borrow().rounds(calls)
    }

    pub fn set_aside_from(&self, offset: u64) -> Result<()> {
        match self.engine.is_dry_run() {
            true => Ok(()),
            false => self.stream.borrow_mut().set_aside_from(offset),
        }
    }

    async fn pay_for(&self, call: Call<'_>, id: CallId, halt: &Halt) -> Result<Sample> {
        call.unreplayable.cloned().map_or(Ok(()), Err)?;
        let throttle = self.engine.throttle(call.carrier)?;
        let failed = |is_lost: bool| {
            let mut ledger = self.ledger.borrow_mut();
            if !is_lost {
                ledger.turned_away += 1;
                return Ok(());
            }
            ledger.lost_calls += 1;
            self.stream.borrow_mut().put_lost(id, LostAttempt::on(call.carrier))
        };
        let answer = throttle
            .call(call.task, call.request, self.draw(id), &self.engine.budget, halt, &failed)
            .await?;
        let milliseconds = answer.latency.as_millis() as u64;
        let reply = throttle.redact(answer.reply, &self.engine.own_words.borrow());
        let sample = Sample { task: call.task.into(), milliseconds, reply };
        self.stream.borrow_mut().put(id, &sample)?;
        // A program sends what it likes of its task.
        if call.carrier.spec.through.is_none() {
            self.engine.inspect(call.carrier, call.request, &sample.reply);
        }
        let mut ledger = self.ledger.borrow_mut();
        ledger.paid_calls += call.calls_in(&sample.reply);
        if let Some(cost) = answer.cost {
            *ledger.paid_cost.get_or_insert(0.0) += cost;
        }
        Ok(sample)
    }

    /// What a seeded sampler draws this sample from. What follows the `@` of a stream's
    /// name is a golden's identity, left out so that a seeded run can be repeated.
    fn draw(&self, id: CallId) -> u64 {
        let stream = self.stream.borrow();
        let name = stream.name().split('@').next().unwrap_or_default();
        hash::number(format!("{name}/{}/{}", id.request, id.sample))
    }

    /// What has been paid and served so far.
    pub fn result(&self) -> RoleResult {
        let ledger = self.ledger.borrow();
        RoleResult {
            calls: ledger.paid_calls + ledger.lost_calls,
            turned_away: ledger.turned_away,
            reused: ledger.spent.calls - ledger.paid_calls,
            seconds: ledger.seconds,
            cost: ledger.paid_cost,
            spent: ledger.spent,
            served: ledger.served.clone(),
            ..RoleResult::default()
        }
    }

    pub fn rename(self, stream: String) -> Result<()> {
        self.stream.into_inner().rename(stream)
    }
}
