//! One night of one role on one carrier: new samples, compared with the baseline and pooled.

use super::baseline::Baseline;
use super::nights::{NightCounts, NightEntry, Nights, OwnBaseline};
use super::result::{Night, Shift};
use super::rules::OWN_BASELINE;
use crate::error::{Error, Exit, Reason, Result};
use crate::gate::{self, Behavior, Expected, RoleResult, command, pairs, plural, recorded_pairs};
use crate::replay::sampler::{Sampler, Subject};
use crate::replay::{Engine, rounds};
use crate::role::{CarrierRecord, Renderer, Role, Tally, Task, serves_another};
use crate::stats::{self, Comparison, Decision, DecisionRule, Look, Move, Pair, Stretch};
use crate::store;
use serde::{Deserialize, Serialize};

pub struct Tonight<'a> {
    engine: &'a Engine<'a>,
    role: &'a Role,
    baseline: &'a Baseline,
    nights: &'a Nights,
    rule: DecisionRule<'a>,
    keys: Vec<String>,
    result: RoleResult,
    entry: NightEntry,
    pooled: usize,
}

impl<'a> Tonight<'a> {
    pub fn new(
        engine: &'a Engine<'a>,
        role: &'a Role,
        baseline: &'a Baseline,
        nights: &'a Nights,
        rule: DecisionRule<'a>,
    ) -> Result<Self> {
        let (at, version) = (store::now(), baseline.record.version.to_string());
        let result = RoleResult {
            role: role.name.clone(),
            version: role.version.to_string(),
            carrier: baseline.carrier.clone(),
            baseline: Some(format!("{version} on {}", baseline.carrier_record().name)),
            ..RoleResult::default()
        };
        let entry = NightEntry {
            carrier: baseline.carrier.clone(),
            baseline_id: baseline.id.clone(),
            night: Night { date: at[..10].into(), baseline: version, ..Night::default() },
            at,
            ..NightEntry::default()
        };
        let keys = baseline.keys(role)?;
        Ok(Tonight { engine, role, baseline, nights, rule, keys, result, entry, pooled: 0 })
    }

    pub async fn run(mut self) -> Result<DrawnNight> {
        let mut is_night = !self.engine.is_dry_run();
        if !is_night {
            self.result.expected = Some(self.expected()?);
        } else if let Err(error) = self.draw().await {
            is_night = error.exit == Exit::Unfinished;
            self.entry.night.gap = Some(error.message.chars().take(200).collect());
            self.result.error = Some(starts_anew(error).into());
        }
        let Tonight { result, entry, pooled, .. } = self;
        Ok(DrawnNight { result, entry: is_night.then_some(entry), pooled })
    }

    /// A stream that no other run has read, also for a carrier that seeds its draws from the name.
    fn sampler(&self, purpose: &str) -> Result<Sampler<'a>> {
        let Tonight { engine, role, baseline, .. } = *self;
        let subject = Subject::of_golden(engine, role, &baseline.record, baseline.carrier_record());
        let purpose = format!("{purpose}-{:016x}", fastrand::u64(..));
        Sampler::new(engine, subject, role.tasks.iter().collect(), &purpose)
    }

    /// Counts what `sampler` paid. Its replies take the place of last night's.
    fn settle(&mut self, sampler: Sampler, purpose: &str) -> Result<()> {
        let paid = sampler.result();
        self.result.add_cost_of(&paid);
        self.result.spent += paid.spent;
        self.result.served.extend(paid.served);
        sampler.repurpose(purpose)
    }

    /// For a patch or a shallow golden: a sampler with what there is of its own baseline, and the depths to draw to.
    fn own_baseline(&self) -> Result<Option<(Sampler<'a>, Vec<u32>)>> {
        if self.baseline.record.patch.is_none() && !self.lacks_depth() {
            return Ok(None);
        }
        let Role { tasks, settings, .. } = self.role;
        let mut sampler = self.sampler("drift-baseline")?;
        if let Some(own) = self.nights.own_baseline(&self.baseline.id) {
            sampler.tallies = own.counts.tallies(&self.keys);
        }
        let depth = |task: &Task| stats::golden_depth(task.critical, tasks.len(), settings);
        Ok(Some((sampler, tasks.iter().map(depth).collect())))
    }

    /// Whether the baseline is a golden that leaves its depth to each check. A night has no old carrier to draw that from.
    fn lacks_depth(&self) -> bool {
        let counts = recorded_pairs(&self.role.tasks, self.baseline.carrier_record());
        self.baseline.record.patch.is_none() && stats::lacks_depth(&counts, &self.role.settings)
    }

    fn expected(&self) -> Result<Expected> {
        let (sampler, carrier_record) = (self.sampler("drift")?, self.baseline.carrier_record());
        let (tasks, settings, rule) = (&self.role.tasks, &self.role.settings, self.rule);
        let first = stats::night_looks(tasks.len(), settings)[0];
        let pairs = pairs(tasks, carrier_record, |at, _| Some(&sampler.tallies[at]));
        let wanted = |rounds| match pairs.len() == tasks.len() {
            true => stats::wanted(&pairs, stats::nightly(rule), rounds),
            false => vec![rounds; tasks.len()],
        };
        let planned: u64 = wanted(first).into_iter().map(u64::from).sum();
        let own = self.own_baseline()?;
        let likely = if own.is_some() { 0 } else { stats::forecast(&pairs, rule).calls };
        let lacking = sampler.lacking(&wanted(settings.samples))?;
        let night = lacking.expected(likely.max(planned), Some(carrier_record));
        let Some((own, depths)) = own else { return Ok(night) };
        Ok(night.and(own.lacking(&depths)?.expected(u64::MAX, Some(carrier_record)), true))
    }

    async fn draw(&mut self) -> Result<()> {
        let Some((mut sampler, depths)) = self.own_baseline()? else {
            return self.replay(self.baseline.carrier_record()).await;
        };
        let known = self.nights.own_baseline(&self.baseline.id);
        // A plain drift shows in a few rounds, and is found again each night until it is accepted.
        let first_look =
            (known.is_none() && self.lacks_depth()).then(|| vec![stats::AUTO_DEPTH; depths.len()]);
        let (mut drawn, mut has_moved) = (Ok(()), false);
        for depths in first_look.iter().chain([&depths]) {
            if drawn.is_ok() && !has_moved {
                drawn = sampler.draw_to(depths).await;
                has_moved =
                    drawn.is_ok() && known.is_none() && self.has_moved_since_recorded(&sampler)?;
            }
        }
        let is_in_doubt = drawn.is_ok()
            && !has_moved
            && self.lacks_depth()
            && stats::is_in_doubt(&self.since_recorded(&sampler)?, self.rule, known.is_none());
        let counts = NightCounts::of(&self.keys, &sampler.tallies, self.rule.settings);
        let mut carrier_record = sampler.take_record();
        self.settle(sampler, "drift-baseline")?;
        drawn?;
        if has_moved {
            return Ok(());
        }
        carrier_record.served = known.map_or(carrier_record.served, |it| it.served.clone());
        if carrier_record.spent.samples > 0 {
            self.entry.own_baseline =
                Some(OwnBaseline { served: carrier_record.served.clone(), counts });
            let why = match self.lacks_depth() {
                true => "is too shallow to show a drift".into(),
                false => {
                    format!("cannot stand for {} on this carrier", self.baseline.record.version)
                }
            };
            let message = format!(
                "the golden {why}, so {} went to a baseline of its own",
                plural(carrier_record.spent.samples, "sample")
            );
            self.result.findings.push(OWN_BASELINE.finding(message));
        }
        self.replay(&carrier_record).await?;
        if is_in_doubt && self.result.behavior == Behavior::Same {
            self.withhold_pass();
        }
        Ok(())
    }

    /// A night that is like its baseline says nothing of a drift that the baseline itself may hold.
    fn withhold_pass(&mut self) {
        (self.result.behavior, self.entry.night.behavior) =
            (Behavior::Undecided, Behavior::Undecided);
        let message = "tonight is like the baseline, but the golden is too shallow to show that \
            the carrier had not drifted before that baseline was drawn";
        let deepen = format!(
            "{} --samples {}",
            command("record", &self.role.name),
            self.role.settings.samples
        );
        let effect = "deepens the golden with today's behavior";
        self.result.findings.push(OWN_BASELINE.finding(message).next(
            "acceptable?",
            deepen,
            effect,
        ));
    }

    /// The recorded counts beside those of `sampler`, for the tasks that are read alike.
    fn since_recorded<'s>(&self, sampler: &'s Sampler) -> Result<Vec<Pair<'s>>>
    where
        'a: 's,
    {
        let Tonight { role, baseline, .. } = *self;
        let (record, carrier_record) = (&baseline.record, baseline.carrier_record());
        let renderer = Renderer::new(&record.definition)?;
        let is_scored_alike = record.scorer_hash == role.scorer.hash();
        Ok(pairs(&role.tasks, carrier_record, |at, task| {
            let is_alike =
                carrier_record.task(&task.id)?.hash == renderer.task_hash(task, &role.scorer);
            (is_scored_alike && is_alike).then(|| &sampler.tallies[at])
        }))
    }

    /// A carrier that drifted after the version was recorded must not become its baseline.
    fn has_moved_since_recorded(&mut self, sampler: &Sampler) -> Result<bool> {
        let Tonight { role, baseline, .. } = *self;
        let (carrier_record, pairs) = (baseline.carrier_record(), self.since_recorded(sampler)?);
        let comparison = stats::compare(&pairs, stats::nightly(self.rule), Look::Only);
        if comparison.decision != Decision::Shifted {
            return Ok(false);
        }
        let found = Move {
            stretch: Stretch { nights: 1, is_small: false },
            is_another: false,
            size: stats::size(&pairs, &role.settings),
        };
        self.describe(sampler, carrier_record, &pairs, comparison, Some(found));
        Ok(true)
    }

    async fn replay(&mut self, baseline: &CarrierRecord) -> Result<()> {
        let mut sampler = self.sampler("drift")?;
        let decided = self.decide(&mut sampler, baseline).await;
        self.settle(sampler, "drift")?;
        decided
    }

    async fn decide(&mut self, sampler: &mut Sampler<'_>, baseline: &CarrierRecord) -> Result<()> {
        let Tonight { role, rule, .. } = *self;
        let mut watch = self.nights.watch(&self.baseline.id, &self.keys);
        let mut looks = stats::night_looks(role.tasks.len(), &role.settings).into_iter();
        let mut planned: Option<Vec<Tally>> = None;
        let tonight = loop {
            let rounds = looks.next().unwrap_or(role.settings.samples);
            let wanted =
                stats::wanted(&rounds::paired(sampler, baseline), stats::nightly(rule), rounds);
            sampler.draw_to(&wanted).await?;
            planned.get_or_insert_with(|| sampler.tallies.clone());
            let comparison = watch.look(&rounds::paired(sampler, baseline), rule, rounds);
            if comparison.decision != Decision::Undecided || looks.len() == 0 {
                break comparison;
            }
        };
        let (planned, pairs) = (planned.unwrap_or_default(), rounds::paired(sampler, baseline));
        let mut found = watch.close(&stats::against(&pairs, &planned), &tonight, rule);
        self.entry.counts = Some(NightCounts::of(&self.keys, &planned, self.rule.settings));
        self.entry.lasted = found.map(|it| it.stretch.nights);
        self.pooled = watch.nights.len();

        let decision = tonight.decision;
        if let Some(found) = found.as_mut().filter(|_| decision == Decision::Shifted) {
            found.size = stats::size(&pairs, &role.settings);
        }
        self.describe(sampler, baseline, &pairs, tonight, found);
        // Where tonight alone shows too little, the evidence is that of all the move's nights.
        if let Some(Move { stretch, .. }) = found.filter(|_| decision != Decision::Shifted) {
            let pool = stats::pooled(&watch.nights[watch.nights.len() - stretch.nights..]);
            let (pairs, behavior) = (stats::against(&pairs, &pool), self.result.behavior);
            let comparison = stats::compare(&pairs, rule, Look::After(role.settings.samples));
            self.result.set_compared(&pairs, comparison);
            self.result.behavior = behavior;
            self.result.replies = rounds::replies(sampler, &self.result.moved);
            self.entry.shift.iter_mut().for_each(|it| it.nights = stretch.nights);
        }
        Ok(())
    }

    /// Puts what tonight's samples show into the result and the history's entry.
    fn describe(
        &mut self,
        sampler: &Sampler,
        baseline: &CarrierRecord,
        pairs: &[Pair],
        tonight: Comparison,
        found: Option<Move>,
    ) {
        let (last, night) = (self.nights.last_on(&self.baseline.id), &mut self.entry.night);
        night.samples = pairs.iter().map(|pair| u64::from(pair.after.samples())).sum();
        night.size = Some(stats::size(pairs, &self.role.settings));
        night.rates = tonight.evidence.rates.clone();
        night.served = sampler.result().served;
        night.notice = found.is_some_and(|it| it.stretch.is_small);
        self.result.set_compared(pairs, tonight);
        self.result.replies = rounds::replies(sampler, &self.result.moved);
        gate::withhold_blind_pass(self.role, &mut self.result);
        if found.is_some() && !night.notice {
            self.result.behavior = Behavior::Shifted;
        }
        night.behavior = self.result.behavior;

        let before = last.map_or(&baseline.served, |it| &it.night.served);
        self.entry.served_before = serves_another(before, &night.served).then(|| before.clone());
        self.entry.shift = found.map(|it| self.shift(it, last.and_then(|it| it.shift.as_ref())));
    }

    /// A notice that grows into a shift is news again, and still began when it did.
    fn shift(&self, found: Move, last: Option<&Shift>) -> Shift {
        let Move { stretch: Stretch { nights, is_small }, is_another, size } = found;
        let (today, known) = (&self.entry.night.date, last.filter(|_| !is_another));
        let onset = self.nights.pooled_date(&self.baseline.id, nights - 1).unwrap_or(today);
        let told = known.filter(|it| is_small || !it.is_small);
        Shift {
            began: known.map_or(onset, |it| &it.began).into(),
            reported: told.map_or(today, |it| &it.reported).clone(),
            is_new: told.is_none(),
            is_small,
            nights: 1,
            size,
        }
    }
}

/// Other commands go on from where they stopped, and their errors say so.
pub fn starts_anew(error: Error) -> Error {
    match error.reason {
        Reason::Resumable => error.remedy("that is no drift. The next run draws new samples"),
        _ => error,
    }
}

/// One role's night on one carrier, not yet in the history. Shards hand these to `merge`.
#[derive(Serialize, Deserialize)]
pub struct DrawnNight {
    pub(super) result: RoleResult,
    /// `None` after a dry run or bad input.
    pub(super) entry: Option<NightEntry>,
    /// How many nights are pooled from now on.
    pub(super) pooled: usize,
}
