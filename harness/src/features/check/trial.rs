//! One carrier of one role, replayed against its golden until the statistics decide.

use crate::error::Result;
use crate::gate::{
    Behavior, CarrierPlan, GoldenReplay, Plan, PriorEvidence, RoleResult, empty_replies,
};
use crate::replay::sampler::{Sampler, Subject};
use crate::replay::{Engine, control, rounds};
use crate::role::{CarrierRecord, Record};
use crate::stats::DecisionRule;

/// Which carriers to replay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Those whose behavior is not known, and whose edit a replay can test.
    Unknown,
    /// Also those with an unexercised edit on top of stale evidence, for `accept`.
    UnknownOrUnexercised,
    /// Also those whose evidence stands, for `--replay`.
    All,
}

impl Scope {
    pub fn covers(self, carrier: &CarrierPlan) -> bool {
        let is_unknown = matches!(carrier.prior, PriorEvidence::Unknown);
        match self {
            Scope::Unknown => is_unknown && !carrier.unexercised,
            Scope::UnknownOrUnexercised => is_unknown,
            Scope::All => !carrier.unexercised,
        }
    }

    /// How many comparisons the plans' replays come to. They share one false-alarm budget.
    pub fn comparisons<'a>(self, plans: impl IntoIterator<Item = &'a Plan<'a>>) -> usize {
        plans.into_iter().flat_map(|plan| &plan.carriers).filter(|it| self.covers(it)).count()
    }
}

pub struct Trial<'a> {
    engine: &'a Engine<'a>,
    plan: &'a Plan<'a>,
    carrier: &'a CarrierPlan<'a>,
    golden: &'a Record,
    sampler: Sampler<'a>,
    pub result: RoleResult,
    look: Option<crate::role::DecidedAt>,
}

impl<'a> Trial<'a> {
    /// `None` where `scope` leaves the carrier out. The caller holds the role's lock.
    pub async fn run(
        engine: &'a Engine<'a>,
        plan: &'a Plan<'a>,
        carrier: &'a CarrierPlan<'a>,
        scope: Scope,
        comparisons: usize,
    ) -> Result<Option<Trial<'a>>> {
        let Some(golden) = plan.golden.filter(|_| scope.covers(carrier)) else { return Ok(None) };
        let role = plan.role;
        let subject = Subject {
            contract: &golden.definition.contract,
            ..Subject::of_role(role, carrier.carrier)
        };
        // One stream for each change and golden: a rerun is free, and cannot be re-rolled until it passes.
        let purpose =
            if matches!(carrier.prior, PriorEvidence::Unknown) { "check" } else { "replay" };
        let purpose = format!("{purpose}@{}", golden.identity());
        let mut sampler = Sampler::new(engine, subject, role.tasks.iter().collect(), &purpose)?;
        let rule = DecisionRule { settings: &role.settings, comparisons: comparisons.max(1) };
        let decided = rounds::decide(&mut sampler, carrier.baseline, rule).await;
        let (mut result, mut look) = (sampler.result(), None);
        match decided {
            Ok(decided) => {
                look = Some(decided.at);
                result.findings.extend(decided.outage.map(|share| empty_replies(role, share)));
                rounds::describe(&sampler, carrier.baseline, decided.comparison, &mut result);
            }
            Err(_) if engine.is_dry_run() => {
                result.expected = Some(rounds::expected(&sampler, carrier.baseline, rule)?);
            }
            Err(error) => result.error = Some(error.into()),
        }
        Ok(Some(Trial { engine, plan, carrier, golden, sampler, result, look }))
    }

    /// The counts, where they came to a decision, and the result.
    pub fn into_evidence(mut self) -> (Option<CarrierRecord>, RoleResult) {
        (
            self.look.map(|look| CarrierRecord { look: Some(look), ..self.sampler.take_record() }),
            self.result,
        )
    }

    /// A file that the golden's program would run today, and that is not known to be as it was then.
    fn unrecorded_code(&self) -> Option<&'a String> {
        let then = self.carrier.baseline.carrier.command.as_ref()?;
        let now = self.carrier.carrier.spec.command.as_ref();
        let own = now.filter(|it| it.arguments == then.arguments).map(|it| &it.files);
        let mut files = own.into_iter().flatten().chain(&self.plan.role.definition.watch);
        // A patch's code was found to behave as the golden's did.
        let is_accepted = |path: &String, hash: &String| {
            let programs = self.plan.latest.iter().flat_map(|it| &it.carriers);
            let programs = programs.filter_map(|it| Some(&it.carrier.command.as_ref()?.files));
            let watched = self.plan.latest.map(|it| &it.definition.watch);
            programs.chain(watched).any(|files| files.get(path) == Some(hash))
        };
        // The replay itself refuses a file that the golden has, if that has changed.
        let in_golden = |path: &String| {
            then.files.contains_key(path) || self.golden.definition.watch.contains_key(path)
        };
        files
            .find(|(path, hash)| !in_golden(path) && !is_accepted(path, hash))
            .map(|(path, _)| path)
    }

    /// A header that the golden lacks, and that its replay would borrow along with the credentials.
    fn added_header(&self) -> Option<&'a String> {
        let (now, then) = (self.carrier.carrier, &self.carrier.baseline.carrier);
        let is_lent = |name: &&String| {
            now.spec.is_same_server(then) && now.connection.header_digest(name).is_some()
        };
        now.spec.headers.keys().filter(is_lent).find(|name| !then.headers.contains_key(*name))
    }

    /// The result, once it is known whether the carrier alone explains a shift.
    pub async fn into_blame(mut self) -> Result<RoleResult> {
        let code = self.unrecorded_code();
        let unrecorded = (code
            .map(|file| format!("its program runs {file}, which no version records as it is")))
        .or(self
            .added_header()
            .map(|name| format!("it would be sent the new `{name}` header too")));
        match (self.result.behavior, &self.carrier.prior) {
            (Behavior::Shifted, PriorEvidence::Golden) => {
                self.result.golden_replay = Some(GoldenReplay::Moved)
            }
            (Behavior::Shifted, _) if unrecorded.is_some() => {
                self.result.golden_replay = unrecorded.map(GoldenReplay::Failed)
            }
            (Behavior::Shifted, _) if !self.engine.is_dry_run() => {
                let golden = (self.golden, self.carrier.baseline);
                control::replay_golden(
                    self.engine,
                    self.plan.role,
                    golden,
                    &self.sampler,
                    &mut self.result,
                )
                .await?;
            }
            _ => {}
        }
        Ok(self.result)
    }
}
