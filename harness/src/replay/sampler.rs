//! Samples of one definition on one carrier, drawn a round at a time and counted by task.

use super::engine::Engine;
use super::estimate::Lacking;
use super::flow::{Checkpoints, PipelineRunner};
use super::scoring::Scoring;
use super::source::{Call, ReplySource};
use super::throttle::Halt;
use crate::error::{Error, Result};
use crate::gate::{RoleResult, TypicalReply, command, excerpt};
use crate::measure::substance;
use crate::project::changed_code;
use crate::role::{
    CarrierRecord, CarrierSpec, Contract, Definition, NamedCarrier, Observation, Record, Renderer,
    Request, Role, Scorer, Spent, Tally, Task, TaskCounts,
};
use crate::store::CallId;
use futures_util::stream::{FuturesUnordered, StreamExt};
use std::future::poll_fn;
use std::task::Poll;
use std::time::Instant;

/// What is replayed, and how its replies are read.
#[derive(Clone)]
pub struct Subject<'a> {
    pub role: &'a str,
    pub definition: &'a Definition,
    pub carrier: NamedCarrier,
    pub scorer: &'a Scorer,
    /// The golden's, where there is one to compare with, so that both sides are read alike.
    pub contract: &'a Contract,
}

impl<'a> Subject<'a> {
    /// The role as it stands.
    pub fn of_role(role: &'a Role, carrier: &NamedCarrier) -> Self {
        let Role { name, definition, scorer, .. } = role;
        Subject {
            role: name,
            definition,
            carrier: carrier.clone(),
            scorer,
            contract: &definition.contract,
        }
    }

    /// A recorded version on one of its carriers, read with the suite's scorer.
    pub fn of_golden(
        engine: &Engine,
        role: &'a Role,
        record: &'a Record,
        carrier_record: &CarrierRecord,
    ) -> Self {
        let (definition, carrier) = (&record.definition, engine.project.carrier_of(carrier_record));
        Subject {
            role: &role.name,
            definition,
            carrier,
            scorer: &role.scorer,
            contract: &definition.contract,
        }
    }
}

pub struct Sampler<'a> {
    player: TaskRunner<'a>,
    /// Sorted by id.
    pub tasks: Vec<&'a Task>,
    /// One for each task. A task's next sample is the one numbered by its count so far.
    pub tallies: Vec<Tally>,
    /// For each task, a sample that has its commonest outcome.
    typical: Vec<Trace>,
}

/// How to find a sample's replies in the store.
#[derive(Clone)]
enum Trace {
    Round(u32),
    /// One for each step of a pipeline.
    Steps(Box<[Option<CallId>]>),
}

/// Takes one task to one observation.
struct TaskRunner<'a> {
    subject: Subject<'a>,
    renderer: Renderer<'a>,
    scoring: Scoring<'a>,
    fingerprint: String,
    barred: Option<Error>,
    flow: Option<PipelineRunner<'a>>,
    source: ReplySource<'a>,
}

fn stream_name(fingerprint: &str, purpose: &str) -> String {
    format!("{}-{purpose}", &fingerprint[..16])
}

/// Why a definition can get no new reply, if it cannot.
pub(super) fn barred(
    engine: &Engine,
    role: &str,
    definition: &Definition,
    carrier: &CarrierSpec,
) -> Option<Error> {
    let file = changed_code(&engine.project.root, definition, carrier)?;
    let message = format!("that version of {role} cannot be replayed: {file} has changed since");
    Some(Error::unfinished(message).remedy(format!(
        "restore that file for this run, or else start anew: {} --bump minor",
        command("accept", role)
    )))
}

/// Each sample still to draw, as a task's place and a round: all of one round before the next.
fn slots<'a>(had: &'a [u32], wanted: &'a [u32]) -> impl Iterator<Item = (usize, u32)> + 'a {
    let rounds = had.iter().min().copied().unwrap_or(0)..wanted.iter().max().copied().unwrap_or(0);
    rounds.flat_map(move |round| {
        (0..had.len())
            .filter(move |&at| (had[at]..wanted[at]).contains(&round))
            .map(move |at| (at, round))
    })
}

impl<'a> Sampler<'a> {
    /// Samplers of one subject and `purpose` share their samples, also across runs. Others are independent.
    pub fn new(
        engine: &'a Engine<'a>,
        subject: Subject<'a>,
        tasks: Vec<&'a Task>,
        purpose: &str,
    ) -> Result<Self> {
        let fingerprint = subject.definition.fingerprint(&subject.carrier.spec);
        let pipeline = subject.definition.pipeline.as_ref();
        let player = TaskRunner {
            barred: barred(engine, subject.role, subject.definition, &subject.carrier.spec),
            flow: pipeline
                .map(|it| PipelineRunner::new(engine, it, &subject.carrier))
                .transpose()?,
            source: ReplySource::open(engine, subject.role, stream_name(&fingerprint, purpose))?,
            renderer: Renderer::new(subject.definition)?,
            scoring: Scoring::new(engine, subject.scorer, subject.contract)?,
            subject,
            fingerprint,
        };
        Ok(Sampler {
            player,
            typical: vec![Trace::Round(0); tasks.len()],
            tallies: vec![Tally::default(); tasks.len()],
            tasks,
        })
    }

    /// Draws until each task has as many samples as `wanted` says.
    pub async fn draw_to(&mut self, wanted: &[u32]) -> Result<()> {
        let Sampler { player, tasks, tallies, typical } = self;
        let had: Vec<u32> = tallies.iter().map(Tally::samples).collect();
        let missing =
            wanted.iter().zip(&had).map(|(wanted, had)| u64::from(wanted.saturating_sub(*had)));
        let (Subject { role, carrier, .. }, progress) =
            (&player.subject, player.source.engine.progress);
        progress.begin(&format!("{role} on {}", carrier.name), missing.sum());
        let mut slots = slots(&had, wanted);
        let (started, halt) = (Instant::now(), Halt::default());
        let (player, mut drawing) = (&*player, FuturesUnordered::new());
        loop {
            let window = player.window();
            while drawing.len() < window && halt.check().is_ok() {
                let Some((at, round)) = slots.next() else { break };
                let (task, halt) = (tasks[at], &halt);
                drawing.push(async move { (at, player.observe(task, round, halt).await) });
            }
            // The first call that the store cannot answer opens the line, which widens the window.
            let next = poll_fn(|context| match drawing.poll_next_unpin(context) {
                Poll::Pending if player.window() > window => Poll::Ready(None),
                polled => polled.map(Some),
            });
            match next.await {
                Some(Some((at, Ok((observation, trace))))) => {
                    let outcome = observation.outcome.clone();
                    tallies[at].add(observation);
                    if tallies[at].commonest() == Some(&outcome) {
                        typical[at] = trace;
                    }
                }
                Some(Some((_, Err(error)))) => halt.set(error),
                Some(None) => break,
                None => continue,
            }
            progress.advance();
        }
        progress.end();
        player.source.ledger.borrow_mut().seconds += started.elapsed().as_secs_f64();
        halt.check()
    }

    /// The calls that [`Sampler::draw_to`] would have to pay for.
    pub fn lacking(&self, wanted: &[u32]) -> Result<Lacking> {
        let TaskRunner { subject, renderer, scoring, source, .. } = &self.player;
        if let Some(flow) = &self.player.flow {
            let rounds =
                self.tallies.iter().zip(wanted).map(|(had, &wanted)| had.samples()..wanted);
            return flow.lacking(source, &Vec::from_iter(self.tasks.iter().copied().zip(rounds)));
        }
        let mut lacking = Lacking::new(&subject.carrier, scoring.judge_carrier());
        for ((task, tally), &wanted) in self.tasks.iter().zip(&self.tallies).zip(wanted) {
            let request = renderer.request(task, &subject.carrier.spec)?;
            for round in tally.samples()..wanted {
                match source.stored(self.player.call(task, &request, round)) {
                    None => lacking.add_sample(&request),
                    Some(reply) if scoring.needs_call(source, task, round, &reply) => {
                        lacking.add_ruling()
                    }
                    Some(_) => {}
                }
            }
        }
        Ok(lacking)
    }

    pub fn fingerprint(&self) -> &str {
        &self.player.fingerprint
    }

    fn request(&self, id: &str) -> Option<(usize, Request)> {
        let at = self.tasks.binary_search_by(|task| task.id.as_str().cmp(id)).ok()?;
        Some((
            at,
            self.player.renderer.request(self.tasks[at], &self.player.subject.carrier.spec).ok()?,
        ))
    }

    /// A task as the model was given it.
    pub fn input(&self, id: &str) -> Option<String> {
        Some(excerpt(&self.request(id)?.1.messages.last()?.content))
    }

    /// A reply with a task's commonest outcome, if this sampler drew any.
    pub fn typical_reply(&self, id: &str) -> Option<TypicalReply> {
        let (at, request) = self.request(id)?;
        let TaskRunner { source, flow, .. } = &self.player;
        let text = match &self.typical[at] {
            Trace::Round(round) => {
                substance(&source.stored(self.player.call(self.tasks[at], &request, *round))?)
            }
            Trace::Steps(calls) => {
                let replies =
                    flow.as_ref()?.stages.iter().zip(calls).filter_map(|(stage, call)| {
                        Some(format!(
                            "{}: {}",
                            stage.step.id,
                            substance(&source.stored_at((*call)?)?)
                        ))
                    });
                replies.collect::<Vec<_>>().join("\n")
            }
        };
        Some(TypicalReply { outcome: self.tallies[at].commonest()?.clone(), text: excerpt(&text) })
    }

    /// Takes counts that another machine drew, and what it `paid` for them.
    pub fn adopt(&mut self, carrier_record: &CarrierRecord, paid: &RoleResult) {
        for counts in &carrier_record.tasks {
            if let Ok(at) = self.tasks.binary_search_by(|task| task.id.cmp(&counts.id)) {
                self.tallies[at] = counts.tally.clone();
            }
        }
        let mut ledger = self.player.source.ledger.borrow_mut();
        ledger.add(paid);
        carrier_record
            .longest_inputs
            .iter()
            .for_each(|(step, &tokens)| ledger.note_tokens(step, tokens));
    }

    /// What has been paid and served so far.
    pub fn result(&self) -> RoleResult {
        RoleResult {
            carrier: self.player.subject.carrier.name.clone(),
            ..self.player.source.result()
        }
    }

    /// What the subject's own calls took, without any judge's.
    pub fn own_spending(&self) -> Spent {
        let ledger = self.player.source.ledger.borrow();
        Spent { samples: ledger.spent.samples, ..ledger.own }
    }

    pub fn engine(&self) -> &'a Engine<'a> {
        self.player.source.engine
    }

    /// The counts so far, as a record keeps them.
    pub fn carrier_record(&self) -> CarrierRecord {
        self.record_of(self.tallies.clone())
    }

    /// Takes the counts, as a record keeps them.
    pub fn take_record(&mut self) -> CarrierRecord {
        let tallies = std::mem::take(&mut self.tallies);
        self.record_of(tallies)
    }

    fn record_of(&self, tallies: Vec<Tally>) -> CarrierRecord {
        let TaskRunner { subject, renderer, fingerprint, source, .. } = &self.player;
        let counts = |(task, tally): (&&Task, Tally)| TaskCounts {
            id: task.id.clone(),
            hash: renderer.task_hash(task, subject.scorer),
            shallow: false,
            tally,
        };
        let RoleResult { served, spent, .. } = source.result();
        CarrierRecord {
            served,
            spent,
            longest_inputs: source.ledger.borrow().longest_inputs.clone(),
            tasks: self.tasks.iter().zip(tallies).map(counts).collect(),
            ..CarrierRecord::empty(&subject.carrier, fingerprint.clone())
        }
    }

    /// Hands the samples over to another purpose.
    pub fn repurpose(self, purpose: &str) -> Result<()> {
        self.player.source.rename(stream_name(&self.player.fingerprint, purpose))
    }
}

impl TaskRunner<'_> {
    /// How many samples to have under way: more than the lines' width, so that a call
    /// which is waiting to retry leaves no slot idle.
    fn window(&self) -> usize {
        let carriers = [Some(&self.subject.carrier), self.scoring.judge_carrier()];
        let of_steps = self.flow.iter().flat_map(PipelineRunner::carriers);
        let lines = carriers
            .into_iter()
            .flatten()
            .chain(of_steps)
            .filter_map(|it| self.source.engine.open_line(it));
        lines.map(|line| 2 * line.concurrency).sum::<usize>().max(4)
    }

    fn call<'c>(&'c self, task: &'c Task, request: &'c Request, round: u32) -> Call<'c> {
        Call {
            carrier: &self.subject.carrier,
            party: "",
            task: &task.id,
            request,
            round,
            barred: self.barred.as_ref(),
        }
    }

    async fn observe(&self, task: &Task, round: u32, halt: &Halt) -> Result<(Observation, Trace)> {
        if let Some(flow) = &self.flow {
            let passage = flow.run(&self.source, (task, round), Checkpoints::Pass, halt).await?;
            self.source.ledger.borrow_mut().spent.samples += 1;
            let calls = passage.steps.iter().map(|step| step.as_ref()?.call).collect();
            return Ok((passage.end.unwrap_or_default().observation, Trace::Steps(calls)));
        }
        let request = self.renderer.request(task, &self.subject.carrier.spec)?;
        let reply = self.source.reply(self.call(task, &request, round), halt).await?;
        let observation = self.scoring.observe(&self.source, task, round, &reply, halt).await?;
        self.source.ledger.borrow_mut().spent.samples += 1;
        Ok((observation, Trace::Round(round)))
    }
}
