//! Samples of one definition on one carrier, drawn a round at a time and counted by task.

use super::drawing::{self, Side};
use super::engine::Engine;
use super::estimate::Lacking;
use super::meaning::WithMeaning;
use super::pipeline::PipelineRunner;
use super::runner::Draw;
use super::runner::{TaskRunner, Trace};
use super::scoring::Scoring;
use super::single_call::SingleCall;
use super::source::ReplySource;
use super::throttle::Halt;
use crate::error::{Error, Result};
use crate::gate::Expected;
use crate::gate::{RoleResult, TypicalReply, excerpt};
use crate::role::{
    CarrierRecord, Contract, Definition, NamedCarrier, Record, Renderer, Role, Scorer, SentPrompt,
    Spent, Tally, Task, TaskCounts, UNREADABLE,
};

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

    /// What takes its tasks to samples. This is the one place that tells the kinds apart.
    pub fn runner(&self, engine: &Engine) -> Result<Box<dyn TaskRunner + 'a>> {
        let Subject { role, definition, scorer, contract, .. } = *self;
        // A call names its entry beyond doubt, so a new entry's requests are read as its own.
        let contract = if definition.catalog { &definition.contract } else { contract };
        let runner: Box<dyn TaskRunner> = match &definition.pipeline {
            Some(pipeline) => Box::new(PipelineRunner::new(engine, pipeline, &self.carrier)?),
            None => {
                let (carrier, scoring) =
                    (self.carrier.clone(), Scoring::new(engine, scorer, contract)?);
                Box::new(SingleCall::new(
                    engine,
                    (role, definition),
                    carrier,
                    scoring,
                    String::new(),
                )?)
            }
        };
        Ok(WithMeaning::around(runner, scorer.embedder.as_deref()))
    }
}

pub struct Sampler<'a> {
    subject: Subject<'a>,
    runner: Box<dyn TaskRunner + 'a>,
    source: ReplySource<'a>,
    renderer: Renderer<'a>,
    fingerprint: String,
    /// Sorted by id.
    pub tasks: Vec<&'a Task>,
    /// One for each task. A task's next sample is the one numbered by its count so far.
    pub tallies: Vec<Tally>,
    /// For each task, a sample that has its commonest outcome.
    typical: Vec<Trace>,
}

fn stream_name(fingerprint: &str, purpose: &str) -> String {
    format!("{}-{purpose}", &fingerprint[..16])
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
        Ok(Sampler {
            runner: subject.runner(engine)?,
            source: ReplySource::open(engine, subject.role, stream_name(&fingerprint, purpose))?,
            renderer: Renderer::new(subject.definition)?,
            subject,
            fingerprint,
            typical: vec![Trace::default(); tasks.len()],
            tallies: vec![Tally::default(); tasks.len()],
            tasks,
        })
    }

    /// Another of the same subject and tasks.
    pub fn for_purpose(&self, purpose: &str) -> Result<Self> {
        Sampler::new(self.engine(), self.subject.clone(), self.tasks.clone(), purpose)
    }

    /// Draws until each task has as many samples as `wanted` says.
    pub async fn draw_to(&mut self, wanted: &[u32]) -> Result<()> {
        Sampler::draw_together(std::slice::from_mut(self), wanted).await.map_err(|(_, error)| error)
    }

    /// The same for samplers of the same tasks, with each task's calls side by side. An error comes with its sampler's place.
    pub async fn draw_together(
        samplers: &mut [Self],
        wanted: &[u32],
    ) -> Result<(), (usize, Error)> {
        let Subject { role, carrier, .. } = &samplers[samplers.len() - 1].subject;
        let what = format!("{role} on {}", carrier.name);
        let mut sides = Vec::new();
        for Sampler { runner, source, tasks, tallies, typical, .. } in samplers {
            sides.push(Side { runner: &**runner, source, tasks, tallies, typical });
        }
        drawing::draw(&what, &mut sides, wanted).await
    }

    /// The bill for `likely` more samples, and for `most`, of the tasks in turn.
    pub fn price_of(&self, likely: u64, most: u64, golden: &CarrierRecord) -> Result<Expected> {
        let unstored = Vec::from_iter(self.tasks.iter().map(|it| (*it, u32::MAX - 1..u32::MAX)));
        let round = self.lacking_of(&unstored)?.expected(u64::MAX, Some(golden));
        let rounds = |samples: u64| samples as f64 / self.tasks.len().max(1) as f64;
        Ok(round.times(rounds(likely), rounds(most)))
    }

    /// How many rounds are stored with at least so many calls each.
    pub fn stored_rounds(&self, calls: usize) -> u32 {
        self.source.stored_rounds(calls)
    }

    /// All that a sample may call.
    pub fn carriers(&self) -> Vec<&NamedCarrier> {
        self.runner.carriers()
    }

    /// Whether one of its carriers has turned a request down for good.
    pub fn was_rejected(&self) -> bool {
        let mut throttles =
            self.carriers().into_iter().filter_map(|it| self.engine().opened_throttle(it));
        throttles.any(|it| it.has_rejected.get())
    }

    /// The calls that [`Sampler::draw_to`] would have to pay for.
    pub fn lacking(&self, wanted: &[u32]) -> Result<Lacking> {
        let rounds = self.tallies.iter().zip(wanted).map(|(had, &wanted)| had.samples()..wanted);
        self.lacking_of(&Vec::from_iter(self.tasks.iter().copied().zip(rounds)))
    }

    fn lacking_of(&self, samples: &[(&Task, std::ops::Range<u32>)]) -> Result<Lacking> {
        let lacking = self.runner.lacking(&self.source, samples)?;
        Ok(lacking.measured_by(&self.source.ledger.borrow().steady_totals()))
    }

    /// In a dry run, reads the first stored replies, so that [`Sampler::lacking`] goes by their tokens.
    pub async fn read_stored(&self) {
        const ENOUGH: usize = 200;
        let rounds = 0..self.stored_rounds(1);
        let places = |round| drawing::in_order(self.tasks.len(), round).map(move |at| (at, round));
        for (at, round) in rounds.flat_map(places).take(ENOUGH) {
            let task = self.tasks[at];
            // One that is not stored whole fails, and has still shown what there is of it.
            let draw = Draw { source: &self.source, task, round, halt: &Halt::default() };
            drop(self.runner.sample(draw).await);
        }
    }

    pub fn carrier(&self) -> &NamedCarrier {
        &self.subject.carrier
    }

    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    fn position(&self, id: &str) -> Option<usize> {
        self.tasks.binary_search_by(|task| task.id.as_str().cmp(id)).ok()
    }

    /// A task as the model was given it.
    pub fn input(&self, id: &str) -> Option<String> {
        let task = self.tasks[self.position(id)?];
        let request = self.renderer.request(task, &self.subject.carrier.spec).ok()?;
        Some(excerpt(&request.task_text()?))
    }

    /// A reply with a task's commonest outcome, if this sampler drew any.
    pub fn typical_reply(&self, id: &str) -> Option<TypicalReply> {
        let at = self.position(id)?;
        let text = self.runner.stored_text(&self.source, self.tasks[at], &self.typical[at])?;
        Some(TypicalReply { outcome: self.tallies[at].commonest()?.clone(), text: excerpt(&text) })
    }

    /// Takes counts that another machine drew, and what it `paid` for them.
    pub fn adopt(&mut self, carrier_record: &CarrierRecord, paid: &RoleResult) {
        for counts in &carrier_record.tasks {
            if let Some(at) = self.position(&counts.id) {
                self.tallies[at] = counts.tally.clone();
            }
        }
        let mut ledger = self.source.ledger.borrow_mut();
        ledger.add(paid);
        carrier_record
            .totals
            .iter()
            .for_each(|(key, it)| ledger.totals.entry(key.clone()).or_default().add(it));
        ledger
            .sent
            .extend(carrier_record.tasks.first().map_or("", |it| &it.id), &carrier_record.sent);
        carrier_record
            .longest_inputs
            .iter()
            .for_each(|(step, &tokens)| ledger.note_tokens(step, tokens));
    }

    /// What has been paid and served so far.
    pub fn result(&self) -> RoleResult {
        RoleResult { carrier: self.carrier().name.clone(), ..self.source.result() }
    }

    /// What the subject's own calls took, without any judge's.
    pub fn own_spending(&self) -> Spent {
        let ledger = self.source.ledger.borrow();
        let mut own = ledger.own;
        own.samples = ledger.spent.samples;
        own
    }

    pub fn engine(&self) -> &'a Engine<'a> {
        self.source.engine
    }

    /// The first few prompts that a program sent.
    pub fn sent(&self) -> Vec<SentPrompt> {
        self.source.ledger.borrow().sent.to_vec()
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

    fn record_of(&self, mut tallies: Vec<Tally>) -> CarrierRecord {
        crate::stats::forget_ids(&mut Vec::from_iter(&mut tallies));
        let Sampler { subject, renderer, fingerprint, source, .. } = self;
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
            sent: self.sent(),
            totals: source.ledger.borrow().totals.clone(),
            longest_inputs: source.ledger.borrow().longest_inputs.clone(),
            tasks: self.tasks.iter().zip(tallies).map(counts).collect(),
            ..CarrierRecord::empty(&subject.carrier, fingerprint.clone())
        }
    }

    /// Whether this run paid for any of its replies.
    pub fn has_called(&self) -> bool {
        self.source.ledger.borrow().paid_calls > 0
    }

    /// Call before the first draw. See [`ReplySource::is_outdated`].
    pub fn renew_if_outdated(&self) -> Result<()> {
        Sampler::renew_together(std::slice::from_ref(self))
    }

    /// Starts them all anew if one is outdated, since the calls of a pair belong together.
    pub fn renew_together(samplers: &[Self]) -> Result<()> {
        match samplers.iter().any(|it| it.source.is_outdated()) {
            true => samplers.iter().try_for_each(|it| it.source.renew()),
            false => Ok(()),
        }
    }

    /// The share of its samples with an empty reply, where that looks like an outage: it is `least` more than
    /// the unreadable share of `golden`, or it is nearly all of them and `golden` does not show that as usual.
    pub fn outage(&self, golden: Option<&CarrierRecord>, least: f64) -> Option<f64> {
        const NEARLY_ALL: f64 = 0.9;
        let ledger = self.source.ledger.borrow();
        let share = |count: u64| count as f64 / ledger.spent.samples.max(1) as f64;
        let usual = |outcome: &str| {
            let tasks = golden.map_or(&[][..], |it| &it.tasks);
            let shares = tasks.iter().map(|it| it.tally.share(outcome));
            shares.sum::<f64>() / tasks.len().max(1) as f64
        };
        // Under `tool = true`, an empty reply has a label.
        let outcome = self.tallies.iter().find_map(Tally::commonest);
        let is_total = share(ledger.empty.all) >= NEARLY_ALL
            && golden.is_some()
            && outcome.is_some_and(|it| usual(it) < NEARLY_ALL - least);
        (share(ledger.empty.unreadable) - usual(UNREADABLE) >= least || is_total)
            .then(|| share(ledger.empty.all))
    }

    /// Has the next run draw anew from the first empty reply on.
    pub fn set_outage_aside(&self) -> Result<()> {
        let first = self.source.ledger.borrow().empty.first;
        first.map_or(Ok(()), |offset| self.source.set_aside_from(offset))
    }

    /// Has the next run draw all anew.
    pub fn set_all_aside(&self) -> Result<()> {
        self.source.set_aside_from(0)
    }

    /// Hands the samples over to another purpose.
    pub fn repurpose(self, purpose: &str) -> Result<()> {
        self.source.rename(stream_name(&self.fingerprint, purpose))
    }
}
