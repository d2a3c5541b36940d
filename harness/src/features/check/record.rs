//! Recording a golden, and its upkeep.

use super::added_measures::{self, AddedMeasures};
use super::depths;
use super::editions;
use super::kept_replies;
use super::soundness::{self, Vetting};
use crate::error::{Error, Result};
use crate::gate::{self, Behavior, Plan, RoleResult};
use crate::replay::sampler::{Sampler, Subject};
use crate::replay::{Engine, Loaded};
use crate::role::{Bump, NamedCarrier, Record, Renderer, Role, Task};
use crate::stats;
use crate::store::{self, UNFINISHED, golden_purpose, goldens, new_record};
use semver::Version;

#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct RecordOptions {
    /// Record the role as it stands, over an existing golden.
    pub force: bool,
    /// The depth, where it is not the suite's.
    pub samples: Option<u32>,
}

/// A golden's samples, drawn but not yet written.
pub struct Draft<'a> {
    role: &'a Role,
    /// With no carriers until all are drawn.
    record: Record,
    pub(super) samplers: Vec<Sampler<'a>>,
    /// The golden that this is upkeep of.
    kept: Option<&'a Record>,
    pub(super) depths: Vec<u32>,
    /// The tasks that get fewer samples, by their places.
    shallow: Vec<usize>,
    pub(super) vetting: Vetting<'a>,
    /// Whether upkeep has to count some recorded task anew.
    recounts: bool,
}

impl<'a> Draft<'a> {
    /// A new golden of the role as it stands.
    pub fn fresh(
        engine: &'a Engine<'a>,
        role: &'a Role,
        version: Version,
        samples: Option<u32>,
    ) -> Result<Self> {
        let sampler = |carrier: &NamedCarrier| {
            Sampler::new(
                engine,
                Subject::of_role(role, carrier),
                role.tasks.iter().collect(),
                UNFINISHED,
            )
        };
        let samplers: Vec<Sampler> = role.carriers.iter().map(sampler).collect::<Result<_>>()?;
        samplers.iter().try_for_each(Sampler::renew_if_outdated)?;
        Ok(Draft {
            role,
            record: new_record(role, version),
            samplers,
            kept: None,
            depths: depths::of(role, samples, None),
            shallow: Vec::new(),
            vetting: Vetting::Off,
            recounts: false,
        })
    }

    /// Gives fewer samples to the tasks that are `steady`, by samples that this golden will not hold.
    pub fn spare(&mut self, steady: impl Fn(&Task) -> bool) {
        let Role { tasks, settings, .. } = self.role;
        let depth = stats::shallow_depth(tasks.len(), settings);
        for (at, task) in tasks.iter().enumerate() {
            if depth < self.depths[at] && !task.critical && steady(task) {
                self.depths[at] = depth;
                self.shallow.push(at);
            }
        }
    }

    /// What `golden` lacks of the suite, under the golden's own definition and carriers.
    pub fn upkeep(
        engine: &'a Engine<'a>,
        role: &'a Role,
        golden: &'a Record,
        samples: Option<u32>,
    ) -> Result<Self> {
        let definition = &golden.definition;
        let renderer = Renderer::new(definition)?;
        let same_scorer = golden.scorer_hash == role.scorer.hash();
        let is_read_again = role.scorer.is_later_edition_of(&golden.scorer);
        let mut depths = depths::of(role, samples, Some(golden));
        let (mut samplers, mut recounts) = (Vec::new(), false);
        for carrier_record in &golden.carriers {
            let subject = Subject::of_golden(engine, role, golden, carrier_record);
            let mut sampler = Sampler::new(
                engine,
                subject,
                role.tasks.iter().collect(),
                &golden_purpose(golden),
            )?;
            let recorded = soundness::recorded(role, golden, carrier_record)?;
            for (((task, counts), tally), depth) in
                role.tasks.iter().zip(recorded).zip(&mut sampler.tallies).zip(&mut depths)
            {
                match counts {
                    // A scoring program is told the task's id, and may go by it.
                    Some(counts)
                        if same_scorer
                            && (counts.id == task.id || role.scorer.command.is_none()) =>
                    {
                        *tally = counts.tally.clone()
                    }
                    Some(counts) => (*depth, recounts) = (counts.tally.samples().max(*depth), true),
                    None => drop(
                        renderer
                            .request(task, &carrier_record.carrier)
                            .map_err(|it| unfit(role, golden, it))?,
                    ),
                }
            }
            samplers.push(sampler);
        }
        let record = Record {
            recorded_at: golden.recorded_at.clone(),
            tool: golden.tool.clone(),
            restores: golden.restores.clone(),
            definition: definition.clone(),
            ..new_record(role, golden.version.clone())
        };
        let mut draft = Draft {
            role,
            record,
            samplers,
            kept: Some(golden),
            depths,
            shallow: Vec::new(),
            vetting: Vetting::Off,
            recounts,
        };
        // Which tasks are shallow was settled before their samples were drawn, and is not revised by them.
        draft.spare(|task| {
            let hash = renderer.task_hash(task, &golden.scorer);
            let counts = golden.carriers[0].task(&task.id);
            samples.is_none()
                && (same_scorer || is_read_again)
                && counts.is_some_and(|it| it.shallow && it.hash == hash)
        });
        Ok(draft)
    }

    /// Takes the parts that were found for the tasks of a golden which lacked them.
    fn with(mut self, added: &[AddedMeasures]) -> Self {
        for (sampler, added) in self.samplers.iter_mut().zip(added) {
            for (task, tally) in sampler.tasks.iter().zip(&mut sampler.tallies) {
                match added.parts.get(&task.id) {
                    Some(parts) if tally.lacks_parts() => tally.parts = parts.clone(),
                    Some(parts) => {
                        tally.parts.prose = parts.prose.clone();
                        tally.parts.meaning = parts.meaning.clone();
                    }
                    None => {}
                }
            }
        }
        self
    }

    /// Draws all that is missing. The results say what that cost, and hold the error if it failed.
    pub async fn draw(&mut self) -> Vec<RoleResult> {
        let mut results = Vec::new();
        for (at, sampler) in self.samplers.iter_mut().enumerate() {
            let drawn = sampler.draw_to(&self.depths).await;
            let drawn = drawn.map_err(|error| upkeep_advice(self.role, self.kept, error));
            let mut drawn =
                drawn.and_then(|()| self.vetting.admit(self.role, sampler, self.kept.is_none()));
            if let Some(golden) =
                self.kept.filter(|_| drawn.is_ok() && self.recounts && sampler.has_called())
            {
                drawn =
                    soundness::verify_redrawn(self.role, (golden, &golden.carriers[at]), sampler)
                        .await;
            } else if let Some(golden) = self.kept.filter(|_| drawn.is_ok() && !self.recounts) {
                drawn =
                    soundness::verify_deepened(self.role, (golden, &golden.carriers[at]), sampler);
            }
            results.push(RoleResult {
                role: self.role.name.clone(),
                version: self.record.version.to_string(),
                error: drawn.err().map(Into::into),
                ..sampler.result()
            });
            if failed(&results) {
                return results;
            }
        }
        self.record.carriers = self.samplers.iter_mut().map(Sampler::take_record).collect();
        for carrier_record in &mut self.record.carriers {
            carrier_record.drop_ungated_prose(&self.role.settings);
            self.shallow.iter().for_each(|&at| carrier_record.tasks[at].shallow = true);
        }
        let kept = self.kept.filter(|golden| golden.scorer_hash == self.record.scorer_hash);
        let is_new = self.is_new(kept);
        for (at, (carrier_record, result)) in
            self.record.carriers.iter_mut().zip(&mut results).enumerate()
        {
            if let Some(old) = kept.map(|golden| &golden.carriers[at]) {
                result
                    .findings
                    .extend(gate::served_model_changed(&old.served, &carrier_record.served));
                carrier_record.spent += old.spent;
                old.totals.iter().for_each(|(key, it)| {
                    carrier_record.totals.entry(key.clone()).or_default().add(it)
                });
                if !old.sent.is_empty() {
                    carrier_record.sent.clone_from(&old.sent);
                }
                carrier_record.served.extend(old.served.iter().cloned());
                for (step, &tokens) in &old.longest_inputs {
                    let longest = carrier_record.longest_inputs.entry(step.clone()).or_default();
                    *longest = tokens.max(*longest);
                }
            }
            result.behavior = Behavior::Untouched;
            let file = goldens::file(&self.role.name, &self.record.version);
            gate::summarize(self.role, carrier_record, file, is_new, result);
        }
        results
    }

    /// What [`Draft::draw`] would pay. `golden` tells how long replies are.
    pub fn expected(&self, golden: Option<&Record>) -> Result<Vec<RoleResult>> {
        let expected = |sampler: &Sampler| {
            let result = sampler.result();
            let carrier_record = golden.map(|it| {
                it.carriers.iter().find(|it| it.name == result.carrier).unwrap_or(&it.carriers[0])
            });
            Ok(RoleResult {
                role: self.role.name.clone(),
                version: self.record.version.to_string(),
                expected: Some(sampler.lacking(&self.depths)?.expected(u64::MAX, carrier_record)),
                ..result
            })
        };
        self.samplers.iter().map(expected).collect()
    }

    /// In a dry run, the same by the tokens of the replies that an unfinished run has left.
    pub async fn estimate(&self, golden: Option<&Record>) -> Result<Vec<RoleResult>> {
        for sampler in self.samplers.iter().filter(|_| !self.is_upkeep()) {
            sampler.read_stored().await;
        }
        self.expected(golden)
    }

    fn is_new(&self, kept: Option<&Record>) -> bool {
        let same_counts = |old: &Record| {
            old.carriers.iter().zip(&self.record.carriers).all(|(a, b)| a.tasks == b.tasks)
        };
        !kept
            .is_some_and(|old| old.scorer.edition == self.record.scorer.edition && same_counts(old))
    }

    pub fn is_upkeep(&self) -> bool {
        self.kept.is_some()
    }

    pub fn record(&self) -> &Record {
        &self.record
    }

    /// Call once the golden is written. Its samples are kept for upkeep, which can score them again.
    pub fn close(self) -> Result<()> {
        let purpose = golden_purpose(&self.record);
        self.samplers.into_iter().try_for_each(|sampler| sampler.repurpose(&purpose))
    }

    /// Draws, and writes the golden unless a call failed or it is as it was.
    pub async fn write(mut self, engine: &Engine<'_>) -> Result<Vec<RoleResult>> {
        let mut results = self.draw().await;
        let root = &engine.project.root;
        let is_whole = !failed(&results) && results[0].recorded.is_some();
        let replies = is_whole
            .then(|| kept_replies::to_write(root, self.role, &self.record, &mut results[0]));
        if let Some((file, text)) = replies.flatten() {
            store::replace(&root.join(file), text)?;
        }
        if let Some(recorded) = results[0].recorded.as_ref().filter(|recorded| recorded.written) {
            store::replace(
                &engine.project.root.join(&recorded.file),
                goldens::to_text(&self.record),
            )?;
            self.close()?;
        }
        Ok(results)
    }
}

pub fn failed(results: &[RoleResult]) -> bool {
    results.iter().any(|result| result.error.is_some())
}

fn start_anew(role: &Role) -> String {
    format!("{} --bump minor records the role as it stands", gate::command("accept", &role.name))
}

fn unfit(role: &Role, golden: &Record, error: Error) -> Error {
    let message = format!("{} {} cannot be replayed: {}", role.name, golden.version, error.message);
    Error::input(message).remedy(format!("give the task that, or else {}", start_anew(role)))
}

/// Upkeep may call a carrier that the role has left, which a person would not expect.
fn upkeep_advice(role: &Role, kept: Option<&Record>, error: Error) -> Error {
    let in_use = |spec: &_| role.carriers.iter().any(|carrier| carrier.spec == *spec);
    match kept.filter(|golden| {
        !golden.carriers.iter().all(|carrier_record| in_use(&carrier_record.carrier))
    }) {
        Some(golden) => error.remedy(format!(
            "upkeep replays {} on the carrier that it was recorded on. If that is gone, {}",
            golden.version,
            start_anew(role)
        )),
        None => error,
    }
}

pub async fn record(
    engine: &Engine<'_>,
    roles: &[Loaded],
    options: RecordOptions,
) -> Result<Vec<RoleResult>> {
    let mut results = Vec::new();
    let mut roles = editions::for_record(engine.project, roles, options.force)?;
    editions::bring_in_reading(engine, &mut roles).await?;
    for plan in super::cases::plans(&roles)? {
        let is_upkeep = plan.version_finding.is_none() && !options.force && !is_new_line(&plan);
        let added = match plan.golden.filter(|_| is_upkeep) {
            Some(golden) => added_measures::read(engine, plan.role, golden).await?,
            None => Vec::new(),
        };
        if let Some(failed) = added.iter().find(|it| it.paid.error.is_some()) {
            let (role, version) = (plan.role.name.clone(), plan.role.version.to_string());
            results.push(RoleResult { role, version, ..failed.paid.clone() });
            continue;
        }
        let mut own = match draft(engine, &plan, options)? {
            Some(draft) if engine.is_dry_run() => draft.estimate(plan.last_golden).await?,
            Some(draft) => finish(engine, &plan, draft.with(&added)).await?,
            None => gate::judge(&plan, Vec::new()),
        };
        for (result, AddedMeasures { paid, .. }) in own.iter_mut().zip(&added) {
            result.add_cost_of(paid);
            if let Some((expected, more)) = result.expected.as_mut().zip(paid.expected) {
                *expected = expected.and(more, true);
            }
        }
        results.extend(own);
    }
    Ok(results)
}

pub(super) async fn finish(
    engine: &Engine<'_>,
    plan: &Plan<'_>,
    draft: Draft<'_>,
) -> Result<Vec<RoleResult>> {
    let is_upkeep = draft.kept.is_some();
    let mut results = draft.write(engine).await?;
    if is_upkeep && plan.edited {
        results[0].findings.push(gate::edit_not_recorded(plan.role));
    }
    Ok(results)
}

/// A patch whose golden is gone is not a new line, and recording it would excuse any edit.
fn is_new_line(plan: &Plan) -> bool {
    plan.latest.is_none() || plan.declared >= Bump::Minor
}

/// What `record` is to draw for a role. `None` where a rule forbids recording it.
pub(super) fn draft<'a>(
    engine: &'a Engine<'a>,
    plan: &Plan<'a>,
    options: RecordOptions,
) -> Result<Option<Draft<'a>>> {
    let role = plan.role;
    let draft = match plan.golden {
        _ if plan.version_finding.is_some() => Ok(None),
        _ if options.force || is_new_line(plan) => {
            Draft::fresh(engine, role, role.version.clone(), options.samples).map(Some)
        }
        Some(golden) => Draft::upkeep(engine, role, golden, options.samples).map(Some),
        None => Ok(None),
    };
    Ok(draft?.map(|draft| Draft { vetting: Vetting::of(plan, options.force), ..draft }))
}
