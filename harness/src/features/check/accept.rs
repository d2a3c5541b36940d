//! Giving a change the smallest bump that its evidence allows, and recording it.

use super::during_drift::refuse_during_drift;
use super::record::{Draft, failed};
use super::soundness::Vetting;
use super::trial::{Scope, Terms, Trial};
use super::{cases, editions};
use crate::command::{Hooks, StandingDrift};
use crate::error::Result;
use crate::gate::rules::{EMPTY_REPLIES, EVIDENCE_UNRECORDED, UNBUMPED_EDIT, UNEXERCISED_EDIT};
use crate::gate::{self, Accepted, Behavior, Level, Plan, PriorEvidence, RoleResult};
use crate::project::overwrite;
use crate::replay::{Engine, Loaded};
use crate::role::{Bump, CarrierRecord, Patch, Record, Renderer, UNREADABLE, hash};
use crate::stats::{self, DecisionRule, Look};
use crate::store::{changelog, goldens, new_record};

#[derive(Clone, Debug, Default)]
pub struct AcceptOptions {
    /// The least bump to make.
    pub bump: Bump,
    /// For the changelog.
    pub message: Option<String>,
    /// Record even what looks like an outage.
    pub force: bool,
}

impl AcceptOptions {
    /// A reported `drift` calls for a new minor, and is the reason unless another was given.
    fn after(&self, drift: Option<StandingDrift>) -> AcceptOptions {
        let mut options = self.clone();
        let Some(StandingDrift { began, is_unedited }) = drift else { return options };
        if is_unedited {
            options.bump = options.bump.max(Bump::Minor);
            options
                .message
                .get_or_insert(format!("Records a drift of the carrier, which began on {began}."));
        } else {
            options.message.get_or_insert(format!("The carrier had drifted since {began}, so not all that moved may be due to this edit."));
        }
        options
    }
}

pub async fn accept(
    engine: &Engine<'_>,
    hooks: &Hooks,
    mut roles: Vec<Loaded>,
    options: &AcceptOptions,
) -> Result<Vec<RoleResult>> {
    for loaded in &roles {
        overwrite::staged_edits(engine.project, &loaded.role.name)?;
    }
    let mut results = Vec::new();
    // A pipeline's golden names its members' versions, so they are accepted first.
    roles.sort_by_key(|loaded| loaded.role.definition.depth());
    let of_role =
        |loaded| Ok(options.after(hooks.first(|it| it.standing_drift(engine.project, loaded))?));
    let chosen: Vec<AcceptOptions> = roles.iter().map(of_role).collect::<Result<_>>()?;
    // Upkeep comes first, since a replay is compared with a whole golden.
    for (loaded, options) in roles.iter_mut().zip(&chosen) {
        let plan = Plan::new(&loaded.role, &loaded.history)?;
        if let Some(golden) =
            plan.golden.filter(|_| plan.golden_finding.is_some() && !is_new_line(&plan, options))
        {
            let mut upkeep = Draft::upkeep(engine, &loaded.role, golden, None)?;
            upkeep.vetting = Vetting::of(&plan, options.force);
            refuse_during_drift(engine, hooks, loaded, &upkeep)?;
            if engine.is_dry_run() {
                results.extend(upkeep.expected(Some(golden))?);
                continue;
            }
            let upkeep = upkeep.write(engine).await?;
            let has_failed = failed(&upkeep);
            results.extend(upkeep);
            if has_failed {
                return Ok(results);
            }
            loaded.history = goldens::history(&engine.project.root, &loaded.role.name)?;
        }
    }
    let plans = cases::plans(&roles)?;
    let scope =
        if options.bump == Bump::None { Scope::Unknown } else { Scope::UnknownOrUnexercised };
    let replayed = plans.iter().zip(&chosen).filter(|(plan, options)| !is_new_line(plan, options));
    let comparisons = scope.comparisons(replayed.map(|(plan, _)| plan));
    for (plan, options) in plans.iter().zip(&chosen) {
        let acceptance = Acceptance { engine, plan, options };
        results.extend(acceptance.run(scope, comparisons).await?);
    }
    Ok(results)
}

/// Two shallow goldens may not show a shift that the replay proved.
fn take_evidence(result: &mut RoleResult, replay: &RoleResult) {
    let RoleResult { evidence, moved, tasks, shifted_measures, .. } = replay.clone();
    (result.evidence, result.moved) = (evidence, moved);
    (result.tasks, result.shifted_measures) = (tasks, shifted_measures);
}

/// Whether a new golden is due whatever a replay would say.
fn is_new_line(plan: &Plan, options: &AcceptOptions) -> bool {
    plan.latest.is_none()
        || plan.declared.max(plan.contract_bump()).max(options.bump) >= Bump::Minor
}

#[derive(Clone, Copy)]
struct Acceptance<'a> {
    engine: &'a Engine<'a>,
    plan: &'a Plan<'a>,
    options: &'a AcceptOptions,
}

/// A role's results, and for each carrier that was replayed to a decision, the counts.
struct Checked {
    results: Vec<RoleResult>,
    carrier_records: Vec<Option<CarrierRecord>>,
}

impl Acceptance<'_> {
    async fn check(self, scope: Scope, comparisons: usize) -> Result<Checked> {
        let (mut carrier_records, mut replays) = (Vec::new(), Vec::new());
        for carrier in &self.plan.carriers {
            let trial = Trial::run(
                self.engine,
                self.plan,
                carrier,
                Terms { scope, comparisons, samples: None },
            )
            .await?;
            let (carrier_record, replay) = trial.map(Trial::into_evidence).unzip();
            carrier_records.push(carrier_record.flatten());
            replays.push(replay);
        }
        Ok(Checked { results: gate::judge(self.plan, replays), carrier_records })
    }

    async fn run(self, scope: Scope, comparisons: usize) -> Result<Vec<RoleResult>> {
        let Acceptance { engine, plan, options } = self;
        if plan.is_regressed() {
            return Ok(gate::judge(plan, Vec::new()));
        }
        if engine.is_dry_run() {
            return self.expected(scope, comparisons).await;
        }
        if is_new_line(plan, options) {
            return self.new_golden(plan.contract_bump(), Vec::new()).await;
        }
        let checked = self.check(scope, comparisons).await?;
        let is_chosen = |result: &RoleResult| {
            options.bump > Bump::None && result.findings.iter().any(|it| it.is(UNEXERCISED_EDIT))
        };
        let is_open =
            |result: &RoleResult| result.behavior == Behavior::Undecided && !is_chosen(result);
        let results = &checked.results;
        let is_outage = results.iter().flat_map(|it| &it.findings).any(|it| it.is(EMPTY_REPLIES));
        if is_outage && !options.force {
            Ok(checked.results)
        } else if !failed(results)
            && results.iter().any(|result| result.behavior == Behavior::Shifted)
        {
            let required =
                results.iter().map(RoleResult::bump_for_behavior).fold(Bump::Minor, Bump::max);
            self.new_golden(required, checked.results).await
        } else if results.iter().any(is_open) {
            let mut results = checked.results;
            // Refusing to guess a level is `undecided`, not a broken rule.
            let findings = results.iter_mut().flat_map(|result| &mut result.findings);
            findings.filter(|it| it.is(UNEXERCISED_EDIT)).for_each(|it| it.level = Level::Warning);
            Ok(results)
        } else {
            self.patch(checked)
        }
    }

    /// What the replay would cost, with the new golden that a shift calls for.
    async fn expected(self, scope: Scope, comparisons: usize) -> Result<Vec<RoleResult>> {
        let Acceptance { engine, plan, options } = self;
        let mut results = Draft::fresh(engine, plan.role, plan.role.version.clone(), None)?
            .estimate(plan.last_golden)
            .await?;
        if is_new_line(plan, options) {
            return Ok(results);
        }
        let replays = self.check(scope, comparisons).await?.results;
        let is_due = replays.iter().any(|it| it.behavior == Behavior::Shifted);
        let may_be_due = is_due || replays.iter().any(|it| it.behavior == Behavior::Undecided);
        for (result, replay) in results.iter_mut().zip(replays) {
            let golden = result.expected.filter(|_| may_be_due).unwrap_or_default();
            result.expected = Some(replay.expected.unwrap_or_default().and(golden, is_due));
        }
        Ok(results)
    }

    /// `replays` holds what a check found on the way here, if there was one.
    async fn new_golden(self, required: Bump, replays: Vec<RoleResult>) -> Result<Vec<RoleResult>> {
        let Acceptance { engine, plan, options } = self;
        let version = plan.version_after(required.max(options.bump));
        let role = editions::renewed(engine.project, plan.role)?;
        let mut draft = Draft::fresh(engine, &role, version, None)?;
        draft.vetting = Vetting::of(plan, options.force);
        let steady = gate::steady_tasks(&replays);
        draft.spare(|task| steady.contains(task.id.as_str()));
        let mut results = draft.draw().await;
        for (result, replay) in results.iter_mut().zip(&replays) {
            result.add_cost_of(replay);
        }
        if failed(&results) {
            return Ok(results);
        }
        for (at, (result, carrier_record)) in
            results.iter_mut().zip(&draft.record().carriers).enumerate()
        {
            self.describe_move(draft.record(), carrier_record, result)?;
            // The replay made the decision. The deeper counts only describe it better.
            if let Some(replay) =
                replays.get(at).filter(|replay| replay.behavior == Behavior::Shifted)
            {
                if role.settings.is_auto && result.behavior != Behavior::Shifted {
                    take_evidence(result, replay);
                }
                result.behavior = Behavior::Shifted;
            }
            let before = plan.last_golden.map(|it| &it.definition);
            gate::outline(plan.role, before, Some(carrier_record.spent), result);
            result.required_bump = required.max(result.behavior.required_bump());
        }
        self.commit(draft.record(), &mut results)?;
        draft.close()?;
        Ok(results)
    }

    /// Compares a new golden's carrier record with the last golden, over the tasks that both have.
    fn describe_move(
        self,
        new: &Record,
        carrier_record: &CarrierRecord,
        result: &mut RoleResult,
    ) -> Result<()> {
        let role = self.plan.role;
        let Some(old) = self.plan.last_golden else { return Ok(()) };
        let before = old.baseline(&carrier_record.name, &carrier_record.carrier);
        result.baseline = Some(format!("{} on {}", old.version, before.name));
        result.changes = gate::changes(
            (&old.definition, &before.carrier),
            (&new.definition, &carrier_record.carrier),
        );
        let renderer = Renderer::new(&old.definition)?;
        let pairs = gate::pairs(&role.tasks, before, |_, task| {
            before
                .task(&task.id)
                .filter(|counts| counts.hash == renderer.task_hash(task, &old.scorer))?;
            Some(&carrier_record.task(&task.id)?.tally)
        });
        // A later edition may read the very replies that an earlier one could not.
        let is_read_alike = old.scorer.edition == new.scorer.edition
            || pairs.iter().all(|pair| !pair.before.outcomes.contains_key(UNREADABLE));
        if old.scorer_hash == new.scorer_hash && is_read_alike && !pairs.is_empty() {
            let rule = DecisionRule { settings: &role.settings, comparisons: new.carriers.len() };
            result.set_compared(&pairs, stats::compare(&pairs, rule, Look::Only));
        } else {
            result.behavior = Behavior::Undecided;
        }
        Ok(())
    }

    fn patch(self, Checked { mut results, carrier_records }: Checked) -> Result<Vec<RoleResult>> {
        let Acceptance { plan, options, .. } = self;
        let role = plan.role;
        let required = if plan.edited { Bump::Patch } else { Bump::None };
        let version = plan.version_after(required.max(options.bump));
        let is_new = plan.latest.is_none_or(|latest| latest.version != version);
        let Some(golden) =
            plan.golden.filter(|_| is_new || carrier_records.iter().any(Option::is_some))
        else {
            return Ok(results);
        };
        let carrier_record = |(carrier, replayed): (&gate::CarrierPlan, Option<CarrierRecord>)| {
            let empty = CarrierRecord::empty(
                carrier.carrier,
                role.definition.fingerprint(&carrier.carrier.spec),
            );
            match (replayed, &carrier.prior) {
                (Some(carrier_record), _) => carrier_record,
                (None, PriorEvidence::Evidence(carrier_record, _)) => CarrierRecord {
                    name: empty.name,
                    fingerprint: empty.fingerprint,
                    ..(*carrier_record).clone()
                },
                (None, _) => empty,
            }
        };
        let patch = Patch {
            golden: golden.version.clone(),
            golden_hash: golden.counts_hash(),
            tasks_hash: role.tasks_hash(&Renderer::new(&role.definition)?),
            settings_hash: hash::short(&role.settings),
        };
        let carriers = plan.carriers.iter().zip(carrier_records).map(carrier_record).collect();
        let restores = plan.latest.filter(|_| !is_new).and_then(|it| it.restores.clone());
        let record = Record { patch: Some(patch), restores, carriers, ..new_record(role, version) };
        let answered = [UNBUMPED_EDIT, UNEXERCISED_EDIT, EVIDENCE_UNRECORDED];
        for result in &mut results {
            result.findings.retain(|finding| !answered.iter().any(|it| finding.is(*it)));
        }
        self.commit(&record, &mut results)?;
        Ok(results)
    }

    /// Writes the record, the suite's version and the changelog, all or none.
    fn commit(self, record: &Record, results: &mut [RoleResult]) -> Result<()> {
        let Acceptance { engine, plan, options } = self;
        let (project, role, version) = (engine.project, plan.role, &record.version);
        let mut record = record.clone();
        project.refresh_members(&mut record.definition)?;
        record.carriers.iter_mut().for_each(|it| it.drop_ungated_prose(&role.settings));
        let record = &record;
        let mut commit = overwrite::staged_edits(project, &role.name)?;
        commit.add(goldens::file(&role.name, version), goldens::to_text(record));
        if let Some((file, text)) =
            super::kept_replies::to_write(&project.root, role, record, &mut results[0])
        {
            commit.add(file, text);
        }
        if *version != role.version {
            commit.add(&role.suite_file, project.suite_with_version(role, version)?);
        }
        if plan.latest.is_none_or(|latest| latest.version != *version) {
            let changes = plan.latest.map(|latest| gate::changes_between(latest, record));
            let body =
                gate::entry(options.message.as_deref(), &changes.unwrap_or_default(), results);
            let file = project.changelog_file(&role.name);
            let text = changelog::with_entry(
                &project.root.join(&file),
                &role.name,
                version,
                record.date(),
                &body,
            )?;
            commit.add(file, text);
        }
        let accepted = Accepted {
            from: plan.latest.map(|latest| latest.version.to_string()),
            to: version.to_string(),
            bump: plan.latest.map_or(Bump::None, |latest| Bump::between(&latest.version, version)),
            files: commit.apply(&project.root)?,
        };
        for result in results {
            result.version = accepted.to.clone();
            result.declared_bump = accepted.bump;
            result.accepted = Some(accepted.clone());
        }
        Ok(())
    }
}
