//! A night of `drift` for every role and carrier, and its place in the history.

use super::baseline::Baseline;
use super::history_file;
use super::nights::{Nights, drift_findings, served_since};
use super::tonight::{DrawnNight, Tonight};
use crate::command::Hooks;
use crate::error::{Error, Result};
use crate::gate::{self, Behavior, Plan, RoleResult, Slice};
use crate::project::Project;
use crate::replay::{Engine, Loaded};
use crate::role::{Bump, hash};
use crate::stats::DecisionRule;

pub struct Watched<'a> {
    project: &'a Project,
    hooks: &'a Hooks,
    cases: Vec<WatchedRole<'a>>,
}

struct WatchedRole<'a> {
    plan: Plan<'a>,
    nights: Nights,
    /// None where a rule stops the role, as it would in `check`.
    baselines: Vec<Baseline>,
}

impl<'a> Watched<'a> {
    /// To add a night, the caller holds the roles' locks from here on.
    pub fn read(project: &'a Project, hooks: &'a Hooks, roles: &'a [Loaded]) -> Result<Self> {
        let case = |loaded: &'a Loaded| {
            let plan = Plan::new(&loaded.role, &loaded.history)?;
            let nights = history_file::read(&project.root, &loaded.role.name)?;
            let baselines = match plan.carriers.is_empty() {
                true => Vec::new(),
                false => Baseline::all(project, loaded, &nights)?,
            };
            Ok(WatchedRole { plan, nights, baselines })
        };
        Ok(Watched { project, hooks, cases: roles.iter().map(case).collect::<Result<_>>()? })
    }

    /// The hash of where the histories stand.
    pub fn state(&self) -> String {
        let last = |case: &WatchedRole| case.nights.entries.last().map(|it| it.at.clone());
        hash::short(&self.cases.iter().map(last).collect::<Vec<_>>())
    }

    /// Replays the units of `shard`, under the false-alarm budget of all of them.
    /// A whole run writes each night once it is drawn, so that a stop loses no finished one.
    pub async fn replay(
        &self,
        engine: &Engine<'_>,
        shard: Option<Slice>,
    ) -> Result<Vec<DrawnNight>> {
        let units = || self.cases.iter().flat_map(|it| it.baselines.iter().map(move |b| (it, b)));
        let (comparisons, mut drawn) = (units().count(), Vec::new());
        let mut written: Option<Nights> = None;
        for (WatchedRole { plan, nights, .. }, baseline) in
            shard.unwrap_or(Slice::WHOLE).of(units())
        {
            let (role, rule) =
                (plan.role, DecisionRule { settings: &plan.role.settings, comparisons });
            let night = Tonight::new(engine, role, baseline, nights, rule)?.run().await?;
            if let Some(entry) = night.entry.as_ref().filter(|_| shard.is_none()) {
                written.take_if(|it| it.file != nights.file);
                let written = written.get_or_insert_with(|| nights.clone());
                written.add(entry.clone(), night.pooled);
                history_file::write(&self.project.root, written)?;
            }
            drawn.push(night);
        }
        Ok(drawn)
    }

    /// Gives a result for each of `drawn`, with the nights before it, and for each role that was stopped.
    pub fn judge(&mut self, mut drawn: Vec<DrawnNight>) -> Vec<RoleResult> {
        let mut results = Vec::new();
        for WatchedRole { plan, nights, baselines } in &mut self.cases {
            if baselines.is_empty() {
                results.extend(gate::judge(plan, Vec::new()));
            }
            let first = results.len();
            for baseline in baselines.iter() {
                let Some(at) = drawn.iter().position(|it| it.is_of(plan, baseline)) else {
                    continue;
                };
                let DrawnNight { mut result, entry, pooled } = drawn.swap_remove(at);
                if let Some(entry) = entry {
                    nights.add(entry, pooled);
                    tell(self.project, self.hooks, plan, nights, baseline, &mut result);
                }
                results.push(result);
            }
            if let Some(result) = results.get_mut(first).filter(|_| plan.edited) {
                result.findings.push(gate::edit_not_recorded(plan.role));
            }
        }
        results
    }

    /// As [`Watched::judge`], for all the shards of a run, whose nights are then written.
    pub fn record(mut self, drawn: Vec<DrawnNight>) -> Result<Vec<RoleResult>> {
        for WatchedRole { plan, baselines, .. } in &self.cases {
            if let Some(it) = baselines.iter().find(|b| !drawn.iter().any(|it| it.is_of(plan, b))) {
                let (role, carrier) = (&plan.role.name, &it.carrier);
                return Err(Error::input(format!("no shard replayed {role} on {carrier}")));
            }
        }
        let before: Vec<usize> = self.cases.iter().map(|it| it.nights.entries.len()).collect();
        let results = self.judge(drawn);
        for (WatchedRole { nights, .. }, before) in self.cases.iter().zip(before) {
            if nights.entries.len() > before {
                history_file::write(&self.project.root, nights)?;
            }
        }
        Ok(results)
    }
}

impl DrawnNight {
    fn is_of(&self, plan: &Plan, baseline: &Baseline) -> bool {
        self.result.role == plan.role.name && self.result.carrier == baseline.carrier
    }
}

/// A result for each of a role's carriers that has a history, as its last night left it.
pub fn history(project: &Project, hooks: &Hooks, loaded: &Loaded) -> Result<Vec<RoleResult>> {
    let plan = Plan::new(&loaded.role, &loaded.history)?;
    let nights = history_file::read(&project.root, &loaded.role.name)?;
    let told = |baseline: &Baseline| {
        let last = nights.entries.iter().rfind(|it| it.carrier == baseline.carrier)?;
        let mut result = RoleResult {
            role: loaded.role.name.clone(),
            version: loaded.role.version.to_string(),
            carrier: baseline.carrier.clone(),
            behavior: Behavior::Untouched,
            ..RoleResult::default()
        };
        // A version that was recorded since has had no night yet.
        if last.baseline_id == baseline.id {
            (result.behavior, result.served) = (last.night.behavior, last.night.served.clone());
            result.error = last.night.gap.as_ref().map(|why| Error::unfinished(why).into());
        }
        tell(project, hooks, &plan, &nights, baseline, &mut result);
        Some(result)
    };
    Ok(Baseline::all(project, loaded, &nights)?.iter().filter_map(told).collect())
}

/// Adds to `result` what the nights show.
fn tell(
    project: &Project,
    hooks: &Hooks,
    plan: &Plan,
    nights: &Nights,
    baseline: &Baseline,
    result: &mut RoleResult,
) {
    let mut drift = nights.drift(&baseline.carrier, &baseline.id, plan.role.settings.margin);
    if let Some(shift) = &drift.shift {
        let made =
            hooks.each().find_map(|it| it.made_since(project, &plan.role.name, &shift.began));
        let (artifacts, warning) = made.unwrap_or_default();
        drift.artifacts = artifacts;
        result.findings.extend(warning);
    }
    let own = nights.own_baseline(&baseline.id);
    let recorded = own.map_or(&baseline.carrier_record().served, |it| &it.served);
    if nights.last_on(&baseline.id).is_some() {
        let mut findings = drift_findings(plan.role, &drift, &plan.version_after(Bump::Minor));
        findings.extend(served_since(recorded, &drift));
        result.findings.splice(..0, findings);
    }
    let is_shifted = result.behavior == Behavior::Shifted;
    result.required_bump = if is_shifted { Bump::Minor } else { Bump::None };
    result.details.set(&drift);
    let (definition, spent) = (&baseline.record.definition, baseline.carrier_record().spent);
    gate::outline(plan.role, Some(definition), Some(spent), result);
}
