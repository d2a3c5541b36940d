//! Versions × carriers, a round of each in turn, until each is decided against the first.

use super::cell::{self, CellFigures, CellResult, Parted};
use super::lineup::CellSpec;
use crate::error::{Error, Result};
use crate::gate::{self, Behavior, Expected, RoleResult, recorded_pairs};
use crate::replay::sampler::{Sampler, Subject};
use crate::replay::{Engine, rounds};
use crate::role::{CarrierRecord, Definition, Record, Role, Scorer, Spent, Task};
use crate::stats::{self, Comparison, Decision, DecisionRule, Look};
use crate::store::golden_purpose;

/// A shift may be plain after one round, but steadiness and accuracy are not.
const FEWEST_ROUNDS: u32 = 3;
/// Tasks that are shown with a reply from each cell.
const MOST_PARTED: usize = 5;

#[derive(Clone, Copy)]
pub struct CompareOptions {
    /// Draw this many rounds of every cell, and look once.
    pub samples: Option<u32>,
    /// Use no golden, and no sample from before today.
    pub replay: bool,
}

/// A cell as it is being drawn.
struct CellSampler<'a> {
    spec: &'a CellSpec,
    subject: Subject<'a>,
    purpose: String,
    sampler: Sampler<'a>,
    /// Where a golden gives the counts, so that none is drawn.
    golden: Option<(&'a Record, &'a CarrierRecord)>,
    /// Its last look, and the first cell's counts at that time.
    looked: Option<(Comparison, CarrierRecord)>,
    error: Option<Error>,
}

/// One result for each cell. The first is what the others are compared with.
pub async fn compare(
    engine: &Engine<'_>,
    role: &Role,
    specs: &[CellSpec],
    options: CompareOptions,
) -> Result<Vec<RoleResult>> {
    engine.lock(std::slice::from_ref(&role.name)).await?;
    let mut settings = role.settings.clone();
    settings.samples = options.samples.unwrap_or(settings.samples);
    let rule = DecisionRule { settings: &settings, comparisons: specs.len() - 1 };
    let mut samplers = Vec::new();
    for spec in specs {
        let cell_sampler = CellSampler::open(engine, role, spec, options, &samplers)?;
        samplers.push(cell_sampler);
    }
    let fewest = options.samples.unwrap_or(FEWEST_ROUNDS.min(settings.samples));
    sample_until_decided(&mut samplers, rule, fewest).await;

    let mut results: Vec<CellResult> =
        samplers.iter().map(|it| it.result(role, &samplers[0])).collect();
    results[0].gate.baseline = None;
    if samplers[0].error.is_none() {
        results[0].gate.behavior = Behavior::Untouched;
    }
    if engine.is_dry_run() {
        return expected(&mut samplers, results, rule, fewest);
    }
    cell::judge_cells(role, &mut results);
    let parting = cell::parting_tasks(&results).into_iter().take(MOST_PARTED);
    let task = |id: &str| role.tasks.iter().position(|task| task.id == id);
    let parting: Vec<usize> = parting.filter_map(task).collect();
    for (cell_sampler, result) in samplers.iter().zip(&mut results) {
        cell_sampler.show(&parting, result).await?;
    }
    Ok(results.into_iter().map(CellResult::into_result).collect())
}

/// Draws one round of each open cell in turn, so that a carrier's bad minute is no one cell's alone.
async fn sample_until_decided(
    samplers: &mut [CellSampler<'_>],
    rule: DecisionRule<'_>,
    fewest: u32,
) {
    let (first, others) = samplers.split_first_mut().expect("a lineup has two cells or more");
    let most = rule.settings.samples;
    let looks = stats::looks(most);
    for round in 1..=most {
        let is_compared = first.error.is_none() && others.iter().any(CellSampler::is_open);
        if round > fewest && !is_compared {
            break;
        }
        let wanted = first.wanted(rule, round);
        first.draw(&wanted).await;
        for cell_sampler in others.iter_mut().filter(|cell_sampler| cell_sampler.is_open()) {
            cell_sampler.draw(&wanted).await;
        }
        if first.error.is_some() {
            continue;
        }
        let baseline = first.sampler.carrier_record();
        for cell_sampler in others.iter_mut().filter(|cell_sampler| cell_sampler.is_open()) {
            let is_recorded = first.golden.is_some() && cell_sampler.golden.is_some();
            let look = match is_recorded || fewest == most {
                true => (round == most).then_some(Look::Only),
                false => (round >= fewest && looks.contains(&round)).then_some(Look::After(round)),
            };
            if let Some(look) = look {
                let pairs = rounds::paired(&cell_sampler.sampler, &baseline);
                cell_sampler.looked = Some((stats::compare(&pairs, rule, look), baseline.clone()));
            }
        }
    }
}

/// In place of each result, what is left to pay for it.
fn expected(
    samplers: &mut [CellSampler],
    results: Vec<CellResult>,
    rule: DecisionRule,
    fewest: u32,
) -> Result<Vec<RoleResult>> {
    let is_settled = samplers.iter().all(|cell_sampler| cell_sampler.error.is_none());
    let recorded = samplers
        .iter()
        .find_map(|cell_sampler| cell_sampler.golden)
        .map(|(_, carrier_record)| carrier_record);
    let tasks = &samplers[0].sampler.tasks;
    let forecast = recorded.map_or(0, |carrier_record| {
        stats::forecast(&recorded_pairs(tasks.iter().copied(), carrier_record), rule).calls
    });
    let likely = forecast.max(u64::from(fewest) * tasks.len() as u64);
    let deepest = samplers[0].wanted(rule, rule.settings.samples);
    let mut left = Vec::new();
    for (at, (cell_sampler, result)) in samplers.iter().zip(results).enumerate() {
        let expected = if cell_sampler.golden.is_some() {
            let tasks: Vec<&Task> =
                cell_sampler.sampler.tasks.iter().copied().take(MOST_PARTED).collect();
            let one_each = vec![1; tasks.len()];
            cell_sampler.typical_replies(tasks)?.lacking(&one_each)?.expected(0, recorded)
        } else if is_settled || (at > 0 && cell_sampler.is_decided()) {
            Expected::default()
        } else {
            let lacking = cell_sampler.sampler.lacking(&deepest)?;
            lacking.expected(likely.saturating_sub(result.spent.samples).max(1), recorded)
        };
        let RoleResult { role, version, carrier, .. } = result.gate;
        left.push(RoleResult {
            role,
            version,
            carrier,
            expected: Some(expected),
            ..RoleResult::default()
        });
    }
    Ok(left)
}

impl<'a> CellSampler<'a> {
    fn open(
        engine: &'a Engine<'a>,
        role: &'a Role,
        spec: &'a CellSpec,
        options: CompareOptions,
        earlier: &[CellSampler],
    ) -> Result<Self> {
        let CellSpec { definition, carrier, .. } = spec;
        let fingerprint = definition.fingerprint(&carrier.spec);
        // Cells that are one in all but name must not be compared with their own samples.
        let twins = earlier.iter().filter(|it| it.sampler.fingerprint() == fingerprint).count();
        let mut purpose = format!("compare-{twins}");
        if options.replay {
            purpose += &format!("@{}", jiff::Timestamp::now().strftime("%F"));
        }
        let serves = |carrier_record: &&CarrierRecord| {
            let is_deep =
                |rounds| carrier_record.tasks.iter().all(|it| it.tally.samples() >= rounds);
            let counts = recorded_pairs(&role.tasks, carrier_record);
            carrier_record.fingerprint == fingerprint
                && options.samples.map_or(!stats::lacks_depth(&counts, &role.settings), is_deep)
        };
        let golden = spec.golden.as_ref().filter(|_| twins == 0 && !options.replay);
        let golden = golden.and_then(|it| Some((it, it.carriers.iter().find(serves)?)));
        let subject = Subject {
            definition,
            contract: &definition.contract,
            ..Subject::of_role(role, carrier)
        };
        let mut sampler =
            Sampler::new(engine, subject.clone(), role.tasks.iter().collect(), &purpose)?;
        // A task that an old version cannot render is found before any call.
        sampler.lacking(&vec![0; role.tasks.len()])?;
        if let Some((_, carrier_record)) = golden {
            sampler.adopt(carrier_record, &RoleResult::default());
        }
        Ok(CellSampler { spec, subject, purpose, sampler, golden, looked: None, error: None })
    }

    fn is_decided(&self) -> bool {
        self.looked.as_ref().is_some_and(|(it, _)| it.decision != Decision::Undecided)
    }

    fn is_open(&self) -> bool {
        self.error.is_none() && !self.is_decided()
    }

    fn wanted(&self, rule: DecisionRule, rounds: u32) -> Vec<u32> {
        stats::wanted(&rounds::paired(&self.sampler, &self.sampler.carrier_record()), rule, rounds)
    }

    async fn draw(&mut self, wanted: &[u32]) {
        if self.golden.is_none() && self.error.is_none() {
            self.error = self.sampler.draw_to(wanted).await.err();
        }
    }

    fn result(&self, role: &Role, first: &CellSampler) -> CellResult {
        let CellSpec { version, definition, carrier, .. } = self.spec;
        let before = first.spec;
        let mut result = RoleResult {
            role: role.name.clone(),
            version: version.clone(),
            baseline: Some(format!("{} on {}", before.version, before.carrier.name)),
            changes: gate::changes(
                (&before.definition, &before.carrier.spec),
                (definition, &carrier.spec),
            ),
            error: self.error.clone().map(Into::into),
            ..self.sampler.result()
        };
        if let Some((comparison, baseline)) = &self.looked {
            result.set_compared(&rounds::paired(&self.sampler, baseline), comparison.clone());
        }
        let contract = gate::contract::changes(&before.definition, definition);
        result.required_bump = result.required_bump.max(gate::contract::required_bump(&contract));
        let mut spent = self.sampler.own_spending();
        if let Some((_, carrier_record)) = self.golden {
            result.served = carrier_record.served.clone();
            // A golden's totals do not tell a judge's calls from the role's own.
            spent = if is_judged(&role.scorer, definition) {
                Spent::default()
            } else {
                carrier_record.spent
            };
        }
        let cell = CellFigures::measure(role, carrier, &self.sampler.tallies, spent);
        let golden = self.golden.map(|(record, _)| record.date().to_owned());
        CellResult { gate: result, cell: cell.map(|cell| CellFigures { golden, ..cell }) }
    }

    /// A sampler of `tasks` that has the golden's own replies, if they are still on this machine.
    fn typical_replies(&self, mut tasks: Vec<&'a Task>) -> Result<Sampler<'a>> {
        tasks.sort_by_key(|task| &task.id);
        let open = |purpose: &str| {
            Sampler::new(self.sampler.engine(), self.subject.clone(), tasks.clone(), purpose)
        };
        if let Some((golden, _)) = self.golden {
            let kept = open(&golden_purpose(golden))?;
            if kept.lacking(&vec![1; tasks.len()])?.expected(0, None).most_calls == 0 {
                return Ok(kept);
            }
        }
        open(&self.purpose)
    }

    /// Adds this cell's side of the tasks at the places `parting`.
    async fn show(&self, parting: &[usize], result: &mut CellResult) -> Result<()> {
        let Sampler { tasks, tallies, .. } = &self.sampler;
        let mut drawn = None;
        if self.golden.is_some() {
            let mut sampler =
                self.typical_replies(parting.iter().map(|&at| tasks[at]).collect())?;
            // The counts are the evidence, and stand whether or not a reply can be had.
            if let Err(error) = sampler.draw_to(&vec![1; parting.len()]).await {
                let warning = format!("no reply of {} to show: {}", result.carrier, error.message);
                self.sampler.engine().progress.warn(&warning);
            }
            result.gate.add_cost_of(&sampler.result());
            drawn = Some(sampler);
        }
        let side = |&at: &usize| Parted {
            task: tasks[at].id.clone(),
            input: self.sampler.input(&tasks[at].id).unwrap_or_default(),
            outcomes: tallies[at].outcomes.clone(),
            reply: drawn.as_ref().unwrap_or(&self.sampler).typical_reply(&tasks[at].id),
        };
        result.cell.iter_mut().for_each(|cell| cell.parted = parting.iter().map(side).collect());
        Ok(())
    }
}

fn is_judged(scorer: &Scorer, definition: &Definition) -> bool {
    let mut steps = definition.pipeline.iter().flat_map(|it| &it.steps);
    scorer.all_judges().next().is_some()
        || scorer.embedder.as_ref().is_some_and(|it| it.spec.api != crate::role::Api::Embedded)
        || steps.any(|step| is_judged(&step.scorer, &step.definition))
}
