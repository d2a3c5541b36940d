//! The gate: replay what the plans cannot settle, then judge.

use super::base::{AtBase, Base};
use super::rules::{BASE_UNACCEPTED, EARLIER_RULES};
use super::trial::{Scope, Terms, Trial};
use crate::error::Result;
use crate::gate::{self, Behavior, Finding, Plan, RoleResult, Slice};
use crate::replay::{Engine, Loaded};
use serde::{Deserialize, Serialize};

pub fn plans(roles: &[Loaded]) -> Result<Vec<Plan<'_>>> {
    crate::replay::cores::map(roles, |loaded| Plan::new(&loaded.role, &loaded.history))
}

/// What can be said with no call.
pub fn status(roles: &[Loaded]) -> Result<Vec<RoleResult>> {
    Ok(Check::new(roles, None, Scope::Unknown)?.judge(Vec::new()))
}

pub struct Check<'a> {
    cases: Vec<CheckedRole<'a>>,
    scope: Scope,
}

struct CheckedRole<'a> {
    own: Plan<'a>,
    at_base: Option<&'a AtBase>,
    /// The plan under the base's suite and recorded versions.
    on_base_suite: Option<Plan<'a>>,
    unaccepted: Option<Finding>,
}

/// What the replays of one role on one carrier found, not yet judged. Shards hand these to `merge`.
#[derive(Serialize, Deserialize)]
pub struct Replayed {
    role: String,
    carrier: String,
    own: Option<RoleResult>,
    on_base_suite: Option<RoleResult>,
}

impl<'a> Check<'a> {
    pub fn new(roles: &'a [Loaded], base: Option<&'a Base>, scope: Scope) -> Result<Self> {
        let mut cases = Vec::new();
        for (at, mut own) in plans(roles)?.into_iter().enumerate() {
            let at_base = base.map(|base| &base.roles[at]);
            let mut unaccepted = None;
            if at_base.is_some_and(|it| it.is_untouched) && scope != Scope::All {
                unaccepted = unaccepted_at_base(&own);
                own.take_as_untouched();
            }
            let on_base_suite = at_base
                .and_then(|it| it.on_base_suite.as_ref())
                .map(|it| Plan::new(&it.role, &it.history));
            let mut on_base_suite = on_base_suite.transpose()?;
            if let Some((on_base_suite, accepted)) = on_base_suite.as_mut().zip(own.latest) {
                on_base_suite.trust(accepted)?;
            }
            cases.push(CheckedRole { own, at_base, on_base_suite, unaccepted });
        }
        Ok(Check { cases, scope })
    }

    /// Each case and carrier that needs a replay.
    fn units(&self) -> impl Iterator<Item = (&CheckedRole<'a>, usize)> {
        let all = self
            .cases
            .iter()
            .flat_map(|case| (0..case.own.carriers.len()).map(move |at| (case, at)));
        all.filter(|(case, at)| case.plans().any(|plan| self.scope.covers(&plan.carriers[*at])))
    }

    /// Replays the units of `slice`, under the false-alarm budget of all of them.
    pub async fn replay(
        &self,
        engine: &Engine<'_>,
        slice: Slice,
        samples: Option<u32>,
    ) -> Result<Vec<Replayed>> {
        let units: Vec<_> = slice.of(self.units()).collect();
        let mut names: Vec<String> =
            units.iter().map(|(case, _)| case.own.role.name.clone()).collect();
        names.dedup();
        engine.lock(&names).await?;
        let comparisons = self.scope.comparisons(self.cases.iter().flat_map(CheckedRole::plans));
        let terms = Terms { scope: self.scope, comparisons, samples };
        let mut replayed = Vec::new();
        for (case, at) in units {
            let blamed = async |plan: &Plan<'a>| -> Result<Option<RoleResult>> {
                Ok(Trial::run(engine, plan, &plan.carriers[at], terms).await?.map(|it| it.result))
            };
            let own = blamed(&case.own).await?;
            let on_base_suite =
                match case.stricter().filter(|_| own.as_ref().is_none_or(found_no_shift)) {
                    Some(plan) => blamed(plan).await?,
                    None => None,
                };
            let (role, carrier) =
                (case.own.role.name.clone(), case.own.carriers[at].carrier.name.clone());
            replayed.push(Replayed { role, carrier, own, on_base_suite });
        }
        Ok(replayed)
    }

    /// One result for each role and carrier. One whose replay is not in `replayed` says that it needs one.
    pub fn judge(&self, mut replayed: Vec<Replayed>) -> Vec<RoleResult> {
        let judged = |case: &CheckedRole| {
            let of_role: Vec<Replayed> =
                replayed.extract_if(.., |it| it.role == case.own.role.name).collect();
            case.judge(of_role)
        };
        self.cases.iter().flat_map(judged).collect()
    }
}

/// Says that a role which the change left alone is not the one that its golden was recorded for.
fn unaccepted_at_base(plan: &Plan) -> Option<Finding> {
    let (name, version) = (&plan.role.name, &plan.latest?.version);
    let message = format!(
        "{name} differs from its recorded version {version}. The base has that edit too, so it was not replayed"
    );
    let finding = BASE_UNACCEPTED.finding(message);
    plan.edited
        .then(|| finding.next("next:", gate::command("check", name), "tests it, with no --base"))
}

fn unnoticed_trade(plan: &Plan) -> Option<Finding> {
    let carrier = plan.carriers.iter().find(|it| it.unnoticed_trade)?;
    let message = format!(
        "{} keeps the rules that it was recorded under. The latest would call it an edit that `{}` has taken another carrier's place",
        plan.role.name, carrier.carrier.name
    );
    let renew = format!("{} --bump minor", gate::command("accept", &plan.role.name));
    Some(EARLIER_RULES.finding(message).next("next:", renew, "records it under the latest"))
}

/// `undecided` counts, since a weakened suite may be too blind to decide.
fn found_no_shift(result: &RoleResult) -> bool {
    result.behavior != Behavior::Shifted && result.error.is_none()
}

impl<'a> CheckedRole<'a> {
    /// The plan under the base's suite, where that may find what the role's own does not.
    fn stricter(&self) -> Option<&Plan<'a>> {
        let at_base = self.at_base?;
        let differs = !at_base.differences.is_empty() || at_base.renamed_from.is_some();
        let fails_anyway = self.own.carriers.is_empty()
            || at_base.findings.iter().any(|it| it.level == gate::Level::Error);
        self.on_base_suite
            .as_ref()
            .filter(|on_base_suite| differs && !fails_anyway && !on_base_suite.carriers.is_empty())
    }

    fn plans(&self) -> impl Iterator<Item = &Plan<'a>> {
        [Some(&self.own), self.stricter()].into_iter().flatten()
    }

    fn judge(&self, mut replayed: Vec<Replayed>) -> Vec<RoleResult> {
        let take = |carrier: &gate::CarrierPlan| match replayed
            .iter_mut()
            .find(|it| it.carrier == carrier.carrier.name)
        {
            Some(it) => (it.own.take(), it.on_base_suite.take()),
            None => (None, None),
        };
        let (own, on_base_suite): (Vec<_>, Vec<_>) = self.own.carriers.iter().map(take).unzip();
        let mut results = gate::judge(&self.own, own);
        results[0].findings.extend(self.unaccepted.clone());
        results[0].findings.extend(unnoticed_trade(&self.own));
        if self.stricter().is_none() && results.iter().any(|it| it.behavior == Behavior::Same) {
            results[0].findings.extend(gate::unseen::dropped_tasks(&self.own));
        }
        let Some(at_base) = self.at_base else { return results };
        if let Some(plan) = self.stricter() {
            for (own, on_base_suite) in results
                .iter_mut()
                .zip(gate::judge(plan, on_base_suite))
                .filter(|(own, _)| found_no_shift(own))
            {
                gate::base::overrule(
                    own,
                    on_base_suite,
                    &at_base.differences,
                    at_base.renamed_from.as_deref(),
                );
            }
        }
        let against_base =
            self.on_base_suite.as_ref().and_then(|plan| plan.version_finding.clone());
        results[0].findings.extend(against_base.filter(|_| self.own.version_finding.is_none()));
        results[0].findings.extend(at_base.findings.iter().cloned());
        results
    }
}
