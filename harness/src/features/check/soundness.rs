//! What keeps a bad hour or a drift out of a golden.

use crate::error::{Error, Exit, Result};
use crate::gate::{self, Plan};
use crate::project::first_changed;
use crate::replay::sampler::{Sampler, Subject};
use crate::role::{CarrierRecord, Record, Renderer, Role, Tally, TaskCounts, is_answer};
use crate::stats::{self, Decision, DecisionRule, Look, Pair};
use crate::store::golden_purpose;
use std::collections::{HashMap, HashSet};

/// With no golden to say how many empty replies are usual, this share is an outage.
const EMPTY_AT_FIRST: f64 = 0.5;
/// The samples of each task that an earlier judge or command is asked about.
const ROUNDS_TO_VERIFY: u32 = 5;

/// How the samples of a draft are vetted before they become a golden.
#[derive(Clone, Copy)]
pub enum Vetting<'a> {
    /// Under `--force`.
    Off,
    /// Against the last golden, if there is one.
    Against(Option<&'a Record>),
}

impl<'a> Vetting<'a> {
    pub fn of(plan: &Plan<'a>, force: bool) -> Self {
        if force { Vetting::Off } else { Vetting::Against(plan.last_golden) }
    }

    /// Refuses the samples of an outage and, for a new version, samples with next to no verdicts.
    pub fn admit(self, role: &Role, sampler: &Sampler, is_new_version: bool) -> Result<()> {
        let Vetting::Against(last) = self else { return Ok(()) };
        let (carrier, margin) = (sampler.carrier(), role.settings.margin);
        let before = last.map(|it| it.baseline(&carrier.name, &carrier.spec));
        let refusal = |why: String, first: &str| {
            Error::unfinished(format!("nothing is recorded for {}: {why}", role.name))
                .remedy(format!("{first}; if that is intended, add --force"))
        };
        if let Some(share) = sampler.outage(before, before.map_or(EMPTY_AT_FIRST, |_| margin)) {
            sampler.set_outage_aside()?;
            let why = format!(
                "{:.0}% of the replies of carrier `{}` were empty",
                100.0 * share,
                carrier.name
            );
            return Err(refusal(why, "that may be an outage, so the next run draws anew"));
        }
        let mut all = Tally::default();
        for (outcome, count) in sampler.tallies.iter().flat_map(|tally| &tally.outcomes) {
            *all.outcomes.entry(outcome.clone()).or_default() += count;
        }
        let verdicts: f64 =
            all.outcomes.keys().filter(|it| is_answer(it)).map(|it| all.share(it)).sum();
        match all.commonest() {
            Some(commonest) if is_new_version && last.is_some() && verdicts < margin => {
                sampler.set_all_aside()?;
                let why = format!(
                    "{:.0}% of the replies have no verdict, and most are {commonest}",
                    100.0 * (1.0 - verdicts)
                );
                let look = format!(
                    "read them in .roledrift/samples/{}/, and mend the prompt, [verdict] or the carrier",
                    role.name
                );
                Err(refusal(why, &look))
            }
            _ => Ok(()),
        }
    }
}

/// For each of the role's tasks, its counts in the golden: under its own id, or the id that it had then.
pub fn recorded<'a>(
    role: &Role,
    golden: &Record,
    carrier_record: &'a CarrierRecord,
) -> Result<Vec<Option<&'a TaskCounts>>> {
    let renderer = Renderer::new(&golden.definition)?;
    let hashes: Vec<String> =
        role.tasks.iter().map(|it| renderer.task_hash(it, &golden.scorer)).collect();
    let own =
        |at: usize| carrier_record.task(&role.tasks[at].id).filter(|it| it.hash == hashes[at]);
    let taken: HashSet<&str> = (0..hashes.len()).filter_map(own).map(|it| it.id.as_str()).collect();
    let mut left: HashMap<&str, Vec<&TaskCounts>> = HashMap::new();
    for counts in carrier_record.tasks.iter().rev().filter(|it| !taken.contains(it.id.as_str())) {
        left.entry(&counts.hash).or_default().push(counts);
    }
    Ok((0..hashes.len())
        .map(|at| own(at).or_else(|| left.get_mut(hashes[at].as_str())?.pop()))
        .collect())
}

pub fn drifted(role: &Role, message: String) -> Error {
    let remedy = format!(
        "pin the carrier to the model that it was recorded on, or else {} --bump minor",
        gate::command("accept", &role.name)
    );
    let message =
        format!("{message}, so upkeep would put the drift into the golden of {}", role.name);
    Error { exit: Exit::RuleBroken, ..Error::input(message).remedy(remedy) }
}

/// Where upkeep drew recorded tasks anew, reads the new replies with the golden's own scorer, and
/// refuses them if they show a shift from its counts.
pub async fn verify_redrawn(
    role: &Role,
    (golden, carrier_record): (&Record, &CarrierRecord),
    drawn: &Sampler<'_>,
) -> Result<()> {
    let (engine, scorer) = (drawn.engine(), &golden.scorer);
    // A program that has been edited cannot read them as it did.
    if scorer.command.iter().any(|it| first_changed(&engine.project.root, &it.files).is_some()) {
        return Ok(());
    }
    let most = if scorer.command.is_some() || scorer.all_judges().next().is_some() {
        ROUNDS_TO_VERIFY
    } else {
        u32::MAX
    };
    let before = recorded(role, golden, carrier_record)?;
    let depths: Vec<u32> =
        before.iter().map(|it| it.map_or(0, |it| it.tally.samples().min(most))).collect();
    let subject = Subject { scorer, ..Subject::of_golden(engine, role, golden, carrier_record) };
    let mut again =
        Sampler::new(engine, subject, role.tasks.iter().collect(), &golden_purpose(golden))?;
    // The earlier scorer may be out of reach, which is a reason to have changed it.
    if let Err(error) = again.draw_to(&depths).await {
        engine
            .progress
            .warn(&format!("cannot rule out that the carrier has drifted: {}", error.message));
        return Ok(());
    }
    let pair = |at: usize| {
        let (task, before, after) = (&role.tasks[at].id, &before[at]?.tally, &again.tallies[at]);
        Some(Pair { task, before, after, expected: None, critical: false, tags: &[] })
    };
    let pairs: Vec<Pair> = (0..before.len()).filter_map(pair).collect();
    refuse_shift(role, (golden, carrier_record), &pairs, drawn)
}

/// Where upkeep added samples to recorded tasks, refuses them if their outcomes show a shift from the earlier ones.
pub fn verify_deepened(
    role: &Role,
    (golden, carrier_record): (&Record, &CarrierRecord),
    drawn: &Sampler<'_>,
) -> Result<()> {
    let recorded = recorded(role, golden, carrier_record)?;
    let mut sides = Vec::new();
    for ((task, counts), all) in role.tasks.iter().zip(recorded).zip(&drawn.tallies) {
        let Some(counts) = counts.filter(|it| it.tally.samples() < all.samples()) else { continue };
        let earlier = counts.tally.outcomes.clone();
        let mut added = all.outcomes.clone();
        added.retain(|outcome, count| {
            *count = count.saturating_sub(earlier.get(outcome).copied().unwrap_or(0));
            *count > 0
        });
        sides.push((
            &task.id,
            [earlier, added].map(|outcomes| Tally { outcomes, ..Tally::default() }),
        ));
    }
    let pairs: Vec<Pair> = sides
        .iter()
        .map(|(task, [before, after])| Pair {
            task,
            before,
            after,
            expected: None,
            critical: false,
            tags: &[],
        })
        .collect();
    match pairs.is_empty() {
        true => Ok(()),
        false => refuse_shift(role, (golden, carrier_record), &pairs, drawn),
    }
}

fn refuse_shift(
    role: &Role,
    (golden, carrier_record): (&Record, &CarrierRecord),
    pairs: &[Pair],
    drawn: &Sampler<'_>,
) -> Result<()> {
    let rule = DecisionRule { settings: &role.settings, comparisons: golden.carriers.len() };
    let comparison = stats::compare(pairs, rule, Look::Only);
    if comparison.decision != Decision::Shifted {
        return Ok(());
    }
    drawn.set_all_aside()?;
    let reasons = gate::listed(comparison.evidence.reasons.iter().take(2));
    Err(drifted(role, format!("carrier `{}` has drifted ({reasons})", carrier_record.name)))
}
