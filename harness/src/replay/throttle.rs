//! The calls to one carrier: how many calls are in flight, and what happens when one fails.

use super::budget::Budget;
use super::run_meter::RunMeter;
use crate::carrier::through::RelayedProgram;
use crate::carrier::{CallError, Carrier, DependsOnReply, Fault};
use crate::error::{Error, Result};
use crate::gate::plural;
use crate::role::{NamedCarrier, Prices, Reply, Request};
use std::cell::{Cell, RefCell};
use std::time::Duration;
use tokio::sync::{Notify, Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep_until};

/// Providers cache a prefix from about 1,000 tokens, and only once a reply to it has begun.
const CACHEABLE_BYTES: usize = 4096;
/// An attempt that fails sooner than this, or than the average answer comes, was not waiting for its reply.
const SOON: Duration = Duration::from_secs(1);

pub struct Throttle {
    name: String,
    carrier: Box<dyn Carrier>,
    prices: Option<Prices>,
    retries: Option<u32>,
    pub concurrency: usize,
    slots: Semaphore,
    /// How many slots there are now. Rate limits halve it, and answers win it back.
    width: Cell<usize>,
    /// Slots that are to be dropped as their calls end.
    surplus: Cell<usize>,
    narrowed_at: Cell<Instant>,
    paused_until: Cell<Instant>,
    answers: Cell<u64>,
    /// How long all those answers took.
    answering: Cell<Duration>,
    /// The most model calls that one run of a program has made.
    longest_run: Cell<u64>,
    /// Taken by each call that must go alone, until the first answer.
    first: tokio::sync::Mutex<()>,
    /// Why no call can succeed, so that the next role does not try again.
    dead: RefCell<Option<Error>>,
    /// Whether it has turned a request down for good.
    pub has_rejected: Cell<bool>,
}

pub struct TimedReply {
    pub reply: Reply,
    pub latency: Duration,
    pub cost: Option<f64>,
}

/// Set by the first call of a batch that fails for good. Calls in flight
/// finish, since they are paid for, and no other starts.
#[derive(Default)]
pub struct Halt {
    cause: RefCell<Option<Error>>,
    woken: Notify,
}

impl Halt {
    pub fn set(&self, cause: Error) {
        self.cause.borrow_mut().get_or_insert(cause);
        self.woken.notify_waiters();
    }

    pub fn check(&self) -> Result<()> {
        self.cause.borrow().clone().map_or(Ok(()), Err)
    }

    async fn wait_until(&self, time: Instant) -> Result<()> {
        self.check()?;
        if time > Instant::now() {
            tokio::select! { () = sleep_until(time) => {}, () = self.woken.notified() => {} }
        }
        self.check()
    }
}

impl Throttle {
    pub fn new(named: &NamedCarrier, carrier: Box<dyn Carrier>) -> Throttle {
        let concurrency = named.connection.concurrency.unwrap_or_else(|| carrier.concurrency());
        Throttle {
            name: named.name.clone(),
            carrier,
            prices: named.connection.prices,
            retries: named.connection.retries,
            concurrency,
            slots: Semaphore::new(concurrency),
            width: concurrency.into(),
            surplus: Cell::default(),
            narrowed_at: Instant::now().into(),
            paused_until: Instant::now().into(),
            answers: Cell::default(),
            answering: Cell::default(),
            longest_run: Cell::default(),
            first: Default::default(),
            dead: RefCell::default(),
            has_rejected: Cell::default(),
        }
    }

    /// Hides the secrets that a reply echoes, except those that are part of `own_words`.
    pub fn redact(&self, reply: Reply, own_words: &str) -> Reply {
        match self.carrier.secrets() {
            Some(secrets) => secrets.not_in(own_words).scrub_reply(reply),
            None => reply,
        }
    }

    /// `failed` is told of each attempt that fails, and whether it may have lost a reply.
    pub async fn call(
        &self,
        task: &str,
        request: &Request,
        draw: u64,
        budget: &Budget,
        halt: &Halt,
        failed: &dyn Fn(bool) -> Result<()>,
    ) -> Result<TimedReply> {
        // Until a program has run once, it is not known how many calls a run takes.
        let is_unsized =
            RelayedProgram::of(&*self.carrier).is_some() && budget.limits.max_calls.is_some();
        let goes_alone = is_unsized
            || request.system.len() >= CACHEABLE_BYTES
            || budget.limits.max_cost.is_some();
        let _alone = match goes_alone && self.answers.get() == 0 {
            true => Some(self.first.lock().await).filter(|_| self.answers.get() == 0),
            false => None,
        };
        let (mut failures, mut answers_seen) = (0, self.answers.get());
        loop {
            let failure = match self.attempt(request, draw, budget, halt, failed).await? {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };
            failed(failure.depends == DependsOnReply::Maybe)?;
            // Being told to wait while others are served is a queue, not a fault.
            let is_queued = failure.kind == Fault::RateLimited && self.answers.get() > answers_seen;
            answers_seen = self.answers.get();
            failures = if is_queued { 1 } else { failures + 1 };
            let retries = self.retries.unwrap_or(failure.usual_retries(answers_seen > 0));
            if !failure.kind.may_pass() || failures > retries {
                let error = self.give_up(task, failure, failures);
                halt.set(error.clone());
                return Err(error);
            }
            let resume = Instant::now() + failure.backoff(failures);
            if failure.kind == Fault::RateLimited && failure.retry_after.is_some() {
                self.paused_until.update(|until| until.max(resume));
            }
            halt.wait_until(resume).await?;
        }
    }

    /// The outer error is the run's own: it has halted, or spent its budget.
    async fn attempt(
        &self,
        request: &Request,
        draw: u64,
        budget: &Budget,
        halt: &Halt,
        failed: &dyn Fn(bool) -> Result<()>,
    ) -> Result<Result<TimedReply, CallError>> {
        let slot = self.slots.acquire().await.expect("the semaphore is never closed");
        halt.wait_until(self.paused_until.get()).await?;
        self.dead.borrow().clone().map_or(Ok(()), Err)?;
        let started = Instant::now();
        let mut answer =
            self.metered(request, draw, budget, failed).await?.map(|reply| TimedReply {
                cost: self.prices.zip(reply.tokens()).map(|(prices, usage)| prices.cost(&usage)),
                latency: started.elapsed(),
                reply,
            });
        match &mut answer {
            Ok(answer) => self.count_answer(answer.latency),
            Err(failure) if failure.kind == Fault::RateLimited => self.narrow(started),
            Err(failure) if failure.depends == DependsOnReply::IfLate => {
                let usual = self.answering.get().div_f64(self.answers.get().max(1) as f64);
                if started.elapsed() >= usual.max(SOON) {
                    failure.depends = DependsOnReply::Maybe;
                }
            }
            Err(_) => {}
        }
        self.release(slot);
        Ok(answer)
    }

    /// One attempt, with each model call that it makes taken from the budget.
    async fn metered(
        &self,
        request: &Request,
        draw: u64,
        budget: &Budget,
        failed: &dyn Fn(bool) -> Result<()>,
    ) -> Result<Result<Reply, CallError>> {
        let Some(program) = RelayedProgram::of(&*self.carrier) else {
            budget.claim()?;
            let answer = self.carrier.call(request, draw).await;
            budget.settle(&self.name, self.prices, answer.as_ref().ok());
            return Ok(answer);
        };
        let meter = RunMeter::begin(budget, &self.name, self.prices, self.longest_run.get())?;
        let answer = program.run(request, &meter).await;
        meter.retried.take().into_iter().try_for_each(failed)?;
        meter.check()?;
        let calls = answer.as_ref().map_or(0, |reply| reply.model_calls.len() as u64);
        self.longest_run.update(|longest| longest.max(calls));
        Ok(answer)
    }

    fn count_answer(&self, latency: Duration) {
        const ANSWERS_PER_SLOT: u64 = 8;
        self.answers.update(|answers| answers + 1);
        self.answering.update(|all| all + latency);
        let width = self.width.get();
        if width < self.concurrency
            && self.answers.get().is_multiple_of(ANSWERS_PER_SLOT * width as u64)
        {
            self.width.set(width + 1);
            self.slots.add_permits(1);
        }
    }

    /// Halves the calls in flight, once for all that had begun before the last halving.
    fn narrow(&self, call_started: Instant) {
        if call_started >= self.narrowed_at.get() {
            let dropped = self.width.get() / 2;
            self.width.update(|width| width - dropped);
            self.surplus.update(|surplus| surplus + dropped - self.slots.forget_permits(dropped));
            self.narrowed_at.set(Instant::now());
        }
    }

    fn release(&self, slot: SemaphorePermit) {
        if self.surplus.get() > 0 {
            self.surplus.update(|surplus| surplus - 1);
            slot.forget();
        }
    }

    fn give_up(&self, task: &str, failure: CallError, attempts: u32) -> Error {
        let CallError { kind, message, remedy, .. } = failure;
        self.has_rejected.update(|it| it || kind == Fault::Rejected);
        let is_down = kind == Fault::Fatal || (kind != Fault::Rejected && self.answers.get() == 0);
        let what = match kind {
            Fault::Fatal => "cannot be used".to_owned(),
            Fault::Rejected => format!("rejected task `{task}`"),
            _ => format!("gave no answer for task `{task}` in {}", plural(attempts, "attempt")),
        };
        let error = Error::unfinished(format!("carrier `{}` {what}: {message}", self.name));
        let error = match remedy {
            Some(remedy) => error.remedy(remedy),
            None => error.resumable("once that is mended"),
        };
        if is_down {
            self.dead.replace(Some(error.clone()));
        }
        error
    }
}
