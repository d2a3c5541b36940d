//! An edit, replayed against its golden: alone at first, and then in pairs with the golden's own definition.

use super::control;
use super::rounds;
use super::sampler::{Sampler, Subject};
use crate::error::{Error, Exit, Reason, Result};
use crate::gate::{
    Expected, GoingOn, GoldenReplay, RoleResult, empty_replies, recorded_pairs, sent_changes,
};
use crate::role::{Api, CarrierRecord, DecidedAt, NamedCarrier, Record, Role, Stage, Tally};
use crate::stats::{
    self, Blame, Comparison, Decision, DecisionRule, Draws, Pair, PairSet, Schedule, Tested, View,
};

/// Why no pair is drawn.
#[derive(Clone, PartialEq)]
pub enum Obstacle {
    /// The candidate is the golden's own definition.
    Unedited,
    /// An earlier release has paid to settle the blame in its own way.
    Settled,
    Failed(String),
}

pub struct EditReplay<'a> {
    role: &'a Role,
    golden: &'a Record,
    baseline: &'a CarrierRecord,
    /// Streams of one purpose, change and golden are shared: a rerun is free, and cannot be re-rolled until it passes.
    purpose: &'static str,
    pub alone: Sampler<'a>,
    /// For each [`PairSet`] that was begun, the old side and the new.
    sets: [Option<[Sampler<'a>; 2]>; 2],
    pub obstacle: Option<Obstacle>,
    /// The samples of the last pairs that were asked for and not drawn.
    pending: Option<u64>,
    /// Once it is decided: where, and on which counts.
    decided: Option<(DecidedAt, [Vec<Tally>; 2])>,
}

impl<'a> EditReplay<'a> {
    /// `baseline` has every one of the tasks of `alone`, whose stream is [`EditReplay::stream`].
    pub fn new(
        role: &'a Role,
        (golden, baseline): (&'a Record, &'a CarrierRecord),
        purpose: &'static str,
        alone: Sampler<'a>,
    ) -> Self {
        let obstacle = added_header(&alone, baseline)
            .map(|name| Obstacle::Failed(format!("it would be sent the new `{name}` header too")));
        let (sets, pending, decided) = Default::default();
        EditReplay { role, golden, baseline, purpose, alone, sets, obstacle, pending, decided }
    }

    pub fn stream(purpose: &str, golden: &Record) -> String {
        format!("{purpose}@{}", golden.identity())
    }

    /// Puts the decision into `result`, with its cost even where it fails. An undecided test goes on to `most` samples a task.
    pub async fn decide(
        &mut self,
        rule: DecisionRule<'_>,
        most: Option<u32>,
        result: &mut RoleResult,
    ) -> Result<Comparison> {
        self.alone.renew_if_outdated()?;
        let golden = self.recorded();
        let tested = stats::test_edit(&golden, rule, most, self).await;
        let drawn = self.alone.result();
        result.add_cost_of(&drawn);
        (result.carrier, result.spent, result.served) = (drawn.carrier, drawn.spent, drawn.served);
        self.sets.iter().flatten().flatten().for_each(|it| result.add_cost_of(&it.result()));
        let tested = tested?;
        self.decided = Some((tested.at, tested.view.sides(&golden, self)));
        self.describe(&tested, result)?;
        if self.obstacle == Some(Obstacle::Settled) {
            let (engine, golden) = (self.alone.engine(), (self.golden, self.baseline));
            control::replay_golden(engine, self.role, golden, &self.alone, result).await?;
        }
        Ok(tested.comparison)
    }

    /// The tasks with the golden's counts, on both sides.
    fn recorded(&self) -> Vec<Pair<'a>> {
        recorded_pairs(self.alone.tasks.iter().copied(), self.baseline)
    }

    /// The counts that the decision is of.
    pub fn compared(&self) -> Vec<Pair<'_>> {
        let sides = self.decided.as_ref().map(|(_, [before, after])| [&before[..], &after[..]]);
        sides.map_or(Vec::new(), |sides| stats::between(&self.recorded(), sides))
    }

    fn describe(&self, tested: &Tested, result: &mut RoleResult) -> Result<()> {
        let decision = tested.comparison.decision;
        if decision != Decision::Same {
            result.findings.extend(self.set_outage_aside()?.map(|it| empty_replies(self.role, it)));
        }
        result.set_compared(&self.compared(), tested.comparison.clone());
        result.changes.extend(sent_changes(&self.baseline.sent, &self.alone.sent()));
        let shown = match (tested.view, &self.sets[PairSet::Whole as usize]) {
            (View::OldSide, Some([old, _])) => old,
            (View::Pooled | View::Fresh, Some([_, new])) => new,
            _ => &self.alone,
        };
        result.replies = rounds::replies(shown, &result.moved);
        for replies in result.replies.iter_mut().filter(|_| tested.view != View::OldSide) {
            let mut old_sides = self.sets.iter().flatten().map(|[old, _]| old);
            replies.before = old_sides.find_map(|it| it.typical_reply(&replies.task));
        }
        result.golden_replay = match (tested.blame, &self.obstacle) {
            (Some(Blame::Edit | Blame::Neither), _) => Some(GoldenReplay::Held),
            (Some(Blame::Carrier), _) => Some(GoldenReplay::Moved),
            (Some(Blame::Both), _) => Some(GoldenReplay::Both),
            (Some(Blame::Unproven), _) => Some(GoldenReplay::Undecided),
            (None, Some(Obstacle::Unedited)) if decision == Decision::Shifted => {
                Some(GoldenReplay::Moved)
            }
            (None, Some(Obstacle::Failed(why))) if self.pending.is_some() => {
                Some(GoldenReplay::Failed(why.clone()))
            }
            (None, _) => None,
        };
        let from = tested.stopped_at.filter(|_| self.obstacle.is_none());
        result.going_on =
            from.map(|from| self.going_on(from, &tested.comparison)).transpose()?.flatten();
        Ok(())
    }

    /// The share of empty replies, where those may be all that stands in the way of `same`.
    fn set_outage_aside(&self) -> Result<Option<f64>> {
        let outage = |it: &Sampler| it.outage(Some(self.baseline), self.role.settings.margin / 2.0);
        let mut found = outage(&self.alone);
        if found.is_some() {
            self.alone.set_outage_aside()?;
        }
        for sides in self.sets.iter().flatten() {
            if let Some(share) = sides.iter().find_map(outage) {
                found.get_or_insert(share);
                // Half a pair is no use.
                sides.iter().try_for_each(Sampler::set_all_aside)?;
            }
        }
        Ok(found)
    }

    fn going_on(&self, from: u32, comparison: &Comparison) -> Result<Option<GoingOn>> {
        let evidence = &comparison.evidence;
        if evidence.samples_to_settle.is_none() && evidence.lost.is_some() {
            return Ok(None);
        }
        let samples =
            evidence.samples_to_settle.unwrap_or(0).max(2 * from).min(GoingOn::MOST_SAMPLES);
        let more = u64::from(samples.saturating_sub(from)) * self.alone.tasks.len() as u64;
        let Expected { calls, cost, .. } = self.price_of_pairs(more, more)?;
        Ok((more > 0).then_some(GoingOn { from, samples, calls, cost }))
    }

    /// What is left to pay for a decision: `calls` if behavior is the same, and `most_calls` whatever it is.
    pub fn expected(&self, rule: DecisionRule, most: Option<u32>) -> Result<Expected> {
        let (golden, settings) = (self.recorded(), rule.settings);
        let schedule = Schedule::of(&golden, settings);
        let samples =
            |rounds| stats::wanted(&golden, rule, rounds).into_iter().map(u64::from).sum::<u64>();
        let drawn = |it: &Sampler| it.tallies.iter().map(|it| u64::from(it.samples())).sum::<u64>();
        let can_pair = self.obstacle.is_none();
        let rounds_alone =
            if can_pair { schedule.alone } else { schedule.alone.max(settings.samples) };

        let likely = stats::forecast(&golden, rule).calls;
        let mut expected = Expected::default();
        if self.pending.is_none() || !can_pair {
            let lacking = self.alone.lacking(&stats::wanted(&golden, rule, rounds_alone))?;
            expected = lacking
                .expected(likely.saturating_sub(drawn(&self.alone)).max(1), Some(self.baseline));
        }
        if !can_pair {
            return Ok(expected);
        }
        let paired: u64 = self.sets.iter().flatten().map(|[_, new]| drawn(new)).sum();
        let likely = (likely.saturating_sub(samples(schedule.alone)) / 2).saturating_sub(paired);
        let rounds = schedule.paired.max(most.unwrap_or(0).saturating_sub(schedule.alone));
        // A check that goes on has outrun the forecast, and is priced to its end, as `undecided` priced it.
        let likely = match (most, &self.sets[PairSet::Whole as usize]) {
            (Some(most), Some([_, new])) if likely == 0 => {
                samples(most).saturating_sub(drawn(&self.alone) + drawn(new))
            }
            _ => likely,
        };
        let likely = likely.max(self.pending.unwrap_or(0));
        let suspects =
            golden.len().min(stats::MOST_SUSPECTS) as u64 * u64::from(stats::SUSPECTS_ROUNDS);
        let all = (suspects + samples(rounds)).saturating_sub(paired).max(likely);
        Ok(expected.and(self.price_of_pairs(likely, all)?, true))
    }

    fn price_of_pairs(&self, likely: u64, most: u64) -> Result<Expected> {
        let new = self.alone.price_of(likely, most, self.baseline)?;
        // To price an old program would take a checkout of it.
        let old = match self.baseline.carrier.api == Api::Command {
            true => new,
            false => self.old_side("unpaid")?.price_of(likely, most, self.baseline).unwrap_or(new),
        };
        Ok(new.and(old, true))
    }

    /// The counts as a patch keeps them, where they came to a decision.
    pub fn into_evidence(mut self) -> Option<CarrierRecord> {
        let (at, [_, after]) = self.decided.take()?;
        self.alone.tallies = after;
        let whole = self.sets[PairSet::Whole as usize].take();
        let old_side = whole.filter(|_| matches!(at.stage, Stage::Paired { .. }));
        let old_side = old_side.map(|[mut old, _]| Box::new(old.take_record()));
        Some(CarrierRecord { look: Some(at), old_side, ..self.alone.take_record() })
    }

    fn set_name(&self, set: PairSet) -> String {
        format!("{}-{}", self.purpose, ["suspects", "pairs"][set as usize])
    }

    fn old_side(&self, name: &str) -> Result<Sampler<'a>> {
        let engine = self.alone.engine();
        let subject = Subject::of_golden(engine, self.role, self.golden, self.baseline);
        let stream =
            Self::stream(&format!("{name}-{}", &self.alone.fingerprint()[..16]), self.golden);
        Sampler::new(engine, subject, self.alone.tasks.clone(), &stream)
    }

    fn new_side(&self, set: PairSet) -> Result<Sampler<'a>> {
        self.alone.for_purpose(&Self::stream(&self.set_name(set), self.golden))
    }

    fn begin(&mut self, set: PairSet) -> Result<()> {
        let is_first = self.sets.iter().all(Option::is_none);
        if is_first
            && self.old_side(control::PURPOSE).is_ok_and(|it| it.stored_rounds(1) > 0)
            && !self.role.settings.is_auto
        {
            self.obstacle = Some(Obstacle::Settled);
            return Ok(());
        }
        match self.old_side(&self.set_name(set)) {
            Ok(old) => {
                let sides = [old, self.new_side(set)?];
                Sampler::renew_together(&sides)?;
                self.sets[set as usize] = Some(sides);
            }
            Err(error) => self.obstacle = Some(Obstacle::Failed(error.message)),
        }
        Ok(())
    }

    /// Whether an error of the old side means that it cannot be run at all. A fault that may pass must not send
    /// the check back to the golden alone, since that is just when the golden misleads.
    fn is_impossible(&self, [old, new]: &[Sampler; 2], error: &Error) -> bool {
        let engine = self.alone.engine();
        if engine.budget.has_run_out() || error.reason == Reason::ScorerFailed {
            return false;
        }
        let is_own = |carrier: &&NamedCarrier| {
            let is_shared = |it: &&NamedCarrier| {
                it.spec.is_same_server(&carrier.spec)
                    && (&it.spec.model, &it.spec.headers)
                        == (&carrier.spec.model, &carrier.spec.headers)
            };
            carrier.spec.api == Api::Command || !new.carriers().iter().any(is_shared)
        };
        let mut old_sides = self.sets.iter().flatten().flat_map(|[old, _]| &old.tallies);
        let never_ran = old_sides.all(|it| it.samples() == 0);
        error.exit != Exit::Unfinished
            || old.was_rejected()
            || never_ran && old.carriers().iter().any(is_own) && error.reason != Reason::DryRun
    }
}

impl Draws for EditReplay<'_> {
    type Error = Error;

    async fn draw_alone(&mut self, depths: &[u32]) -> Result<()> {
        self.alone.draw_to(depths).await
    }

    async fn draw_pairs(&mut self, set: PairSet, depths: &[u32]) -> Result<bool> {
        self.pending = Some(0);
        if self.obstacle.is_none() && self.sets[set as usize].is_none() {
            self.begin(set)?;
        }
        let sides = self.sets[set as usize].as_mut().filter(|_| self.obstacle.is_none());
        let Some(sides) = sides else { return Ok(false) };
        let Err((side, error)) = Sampler::draw_together(sides, depths).await else {
            return Ok(true);
        };
        let left =
            sides[1].tallies.iter().zip(depths).map(|(it, all)| all.saturating_sub(it.samples()));
        self.pending = Some(left.map(u64::from).sum::<u64>().max(1));
        match self.sets[set as usize]
            .as_ref()
            .is_some_and(|it| side == 0 && self.is_impossible(it, &error))
        {
            true => self.obstacle = Some(Obstacle::Failed(error.message)),
            false => return Err(error),
        }
        Ok(false)
    }

    fn alone(&self) -> &[Tally] {
        &self.alone.tallies
    }

    fn pairs(&self, set: PairSet) -> [&[Tally]; 2] {
        let sides = self.sets[set as usize].as_ref();
        [0, 1].map(|side| sides.map_or(&[][..], |it| &it[side].tallies))
    }

    fn stored_rounds(&self) -> u32 {
        self.new_side(PairSet::Whole).map_or(0, |it| it.stored_rounds(self.alone.tasks.len()))
    }
}

/// A header that the golden lacks, and that its replay would borrow along with the credentials.
fn added_header<'s>(candidate: &'s Sampler, baseline: &CarrierRecord) -> Option<&'s String> {
    let (now, then) = (candidate.carrier(), &baseline.carrier);
    let is_lent = |name: &&String| {
        now.spec.is_same_server(then) && now.connection.header_digest(name).is_some()
    };
    now.spec.headers.keys().filter(is_lent).find(|name| !then.headers.contains_key(*name))
}
