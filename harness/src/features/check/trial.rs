//! One carrier of one role, replayed against its golden until the statistics decide.

use crate::error::Result;
use crate::gate::{CarrierPlan, Plan, PriorEvidence, RoleResult};
use crate::replay::Engine;
use crate::replay::edit::{EditReplay, Obstacle};
use crate::replay::sampler::{Sampler, Subject};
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

/// What a run asks of each of its replays.
#[derive(Clone, Copy)]
pub struct Terms {
    pub scope: Scope,
    /// How many share the false-alarm budget.
    pub comparisons: usize,
    /// The samples a task to go on to, where the usual limit leaves it undecided.
    pub samples: Option<u32>,
}

pub struct Trial<'a> {
    replay: EditReplay<'a>,
    pub result: RoleResult,
}

impl<'a> Trial<'a> {
    /// `None` where the scope leaves the carrier out. The caller holds the role's lock.
    pub async fn run(
        engine: &'a Engine<'a>,
        plan: &'a Plan<'a>,
        carrier: &'a CarrierPlan<'a>,
        Terms { scope, comparisons, samples }: Terms,
    ) -> Result<Option<Trial<'a>>> {
        let Some(golden) = plan.golden.filter(|_| scope.covers(carrier)) else { return Ok(None) };
        let role = plan.role;
        let subject = Subject {
            contract: &golden.definition.contract,
            ..Subject::of_role(role, carrier.carrier)
        };
        let purpose =
            if matches!(carrier.prior, PriorEvidence::Unknown) { "check" } else { "replay" };
        let stream = EditReplay::stream(purpose, golden);
        let alone = Sampler::new(engine, subject, role.tasks.iter().collect(), &stream)?;
        let mut replay = EditReplay::new(role, (golden, carrier.baseline), purpose, alone);
        if matches!(carrier.prior, PriorEvidence::Golden) {
            replay.obstacle = Some(Obstacle::Unedited);
        } else if let Some(file) = unrecorded_code(plan, carrier, golden) {
            let why = format!("its program runs {file}, which no version records as it is");
            replay.obstacle = Some(Obstacle::Failed(why));
        }
        let rule = DecisionRule { settings: &role.settings, comparisons: comparisons.max(1) };
        let mut result = RoleResult::default();
        match replay.decide(rule, samples, &mut result).await {
            Ok(_) => {}
            Err(_) if engine.is_dry_run() => {
                result.expected = Some(replay.expected(rule, samples)?)
            }
            Err(error) => result.error = Some(error.into()),
        }
        Ok(Some(Trial { replay, result }))
    }

    /// The counts, where they came to a decision, and the result.
    pub fn into_evidence(self) -> (Option<CarrierRecord>, RoleResult) {
        (self.replay.into_evidence(), self.result)
    }
}

/// A file that the golden's program would run today, and that is not known to be as it was then.
fn unrecorded_code<'a>(
    plan: &Plan<'a>,
    carrier: &CarrierPlan<'a>,
    golden: &Record,
) -> Option<&'a String> {
    let then = carrier.baseline.carrier.command.as_ref()?;
    let now = carrier.carrier.spec.command.as_ref();
    let own = now.filter(|it| it.arguments == then.arguments).map(|it| &it.files);
    let mut files = own.into_iter().flatten().chain(&plan.role.definition.watch);
    // A patch's code was found to behave as the golden's did.
    let is_accepted = |path: &String, hash: &String| {
        let programs = plan.latest.iter().flat_map(|it| &it.carriers);
        let programs = programs.filter_map(|it| Some(&it.carrier.command.as_ref()?.files));
        let watched = plan.latest.map(|it| &it.definition.watch);
        programs.chain(watched).any(|files| files.get(path) == Some(hash))
    };
    // The replay itself refuses a file that the golden has, if that has changed.
    let in_golden =
        |path: &String| then.files.contains_key(path) || golden.definition.watch.contains_key(path);
    files.find(|(path, hash)| !in_golden(path) && !is_accepted(path, hash)).map(|(path, _)| path)
}
