//! Tasks for each label: a first suite, or those that a catalog's suite lacks.

use super::briefs::{self, Brief};
use super::probing::{Probing, Yield};
use super::result::{Guard, PromptPart};
use super::side::Side;
use super::words;
use crate::error::Result;
use crate::gate::routing;
use crate::role::{Definition, Renderer, Task};
use std::collections::{BTreeMap, BTreeSet};

/// How often the writer is asked again for a label that no task reaches.
const RETRIES: usize = 2;

/// Each outcome that a task reaches, and the id of the first such task.
type Reached = BTreeMap<String, String>;

pub async fn write(probing: &Probing<'_>, found: &mut Yield) -> Result<()> {
    let Probing { role, writer, .. } = *probing;
    let (definition, labels) = (&role.definition, role.scorer.labels(&role.definition.contract));
    if labels.is_empty() {
        found.kept = writer.write(&briefs::varied(6)).await?.concat();
        return Ok(());
    }
    let count = (30 / labels.len()).clamp(3, 8);
    let mut briefs: Vec<Brief> =
        labels.iter().map(|it| briefs::for_label(definition, it, count)).collect();
    let borders = borders(definition, labels);
    let count = (12 / borders.len().max(1)).clamp(2, 8);
    briefs.extend(borders.into_iter().map(|it| briefs::between(definition, it, count)));
    let mut lists = writer.write(&briefs).await?;
    // One of each brief first, in case the budget cannot try them all.
    while lists.iter().any(|it| !it.is_empty()) {
        found.kept.extend(lists.iter_mut().filter_map(Vec::pop));
    }
    let (side, mut reached) = (probing.side(probing.subject())?, Reached::new());
    let tried = reach(&side, &Vec::from_iter(&found.kept), &mut reached).await;
    let ended = match tried {
        Ok(tried) if tried.len() == found.kept.len() => {
            fill_gaps(probing, &side, reached, found).await
        }
        // A task that the budget left untried may reach any label.
        tried => tried.map(drop),
    };
    found.result.add_cost_of(&side.paid());
    ended
}

/// A catalog's parts are its entries, and a task guards the one that it reaches.
pub async fn complete_catalog(probing: &Probing<'_>, found: &mut Yield) -> Result<()> {
    let Probing { role, budget, .. } = *probing;
    let (renderer, mut reached) = (Renderer::new(&role.definition)?, Reached::new());
    let mut unrecorded = Vec::new();
    for task in &role.tasks {
        let counts = probing.golden.and_then(|(_, it)| it.task(&task.id));
        match counts.filter(|it| it.hash == renderer.task_hash(task, &role.scorer)) {
            Some(counts) => routing::reached(&counts.tally.outcomes).for_each(|outcome| {
                reached.entry(outcome.clone()).or_insert(task.id.clone());
            }),
            None => unrecorded.push(task),
        }
    }
    let side = probing.side(probing.subject())?;
    let ended = async {
        let tried = budget
            .setting_aside(budget.left() / 5, reach(&side, &unrecorded, &mut reached))
            .await?;
        let unreached =
            if tried.len() == unrecorded.len() { Guard::Unguarded } else { Guard::Unsettled };
        for (name, place) in &role.definition.written.entries {
            found.probe.parts.push(PromptPart {
                part: "entry".into(),
                text: name.clone(),
                file: Some(place.file.clone()),
                line: place.line,
                guard: if reached.contains_key(name) { Guard::Guarded } else { unreached },
                guarded_by: reached.get(name).cloned(),
                would_notice: Vec::new(),
            });
        }
        fill_gaps(probing, &side, reached, found).await
    };
    let ended = ended.await;
    found.result.add_cost_of(&side.paid());
    ended
}

/// The outcome of one sample of each of the first tasks, as far as the budget goes.
async fn reach(side: &Side<'_>, tasks: &[&Task], reached: &mut Reached) -> Result<Vec<String>> {
    let tasks = &tasks[..tasks.len().min((side.budget.left() / side.calls_per_sample) as usize)];
    side.draw(tasks, 0..1).await?;
    let outcome = |task: &&Task| {
        let outcome = side.samples(task, 0..1)[0].observation.outcome.clone();
        reached.entry(outcome.clone()).or_insert(task.id.clone());
        outcome
    };
    Ok(tasks.iter().map(outcome).collect())
}

/// Asks for the labels that no task reaches, and keeps the tasks that reach one.
async fn fill_gaps(
    probing: &Probing<'_>,
    side: &Side<'_>,
    mut reached: Reached,
    found: &mut Yield,
) -> Result<()> {
    let Probing { role, writer, budget, .. } = *probing;
    let mut gaps: Vec<String> = role.scorer.labels(&role.definition.contract).into();
    gaps.retain(|label| !reached.contains_key(label));
    for _ in 0..RETRIES {
        let affordable = budget.left() / (1 + 3 * side.calls_per_sample);
        let briefs = gaps
            .iter()
            .take(affordable as usize)
            .map(|it| briefs::for_label(&role.definition, it, 3));
        let tasks = writer.write(&Vec::from_iter(briefs)).await?.concat();
        let outcomes = reach(side, &Vec::from_iter(&tasks), &mut reached).await?;
        found.kept.extend(
            tasks.into_iter().zip(outcomes).filter(|it| gaps.contains(&it.1)).map(|it| it.0),
        );
        gaps.retain(|label| !reached.contains_key(label));
    }
    found.probe.unreached = gaps;
    Ok(())
}

/// The pairs of labels that are easiest to confuse: entries that share most words, or else neighbors in the list.
fn borders<'a>(definition: &'a Definition, labels: &'a [String]) -> Vec<[&'a str; 2]> {
    let entries = &definition.tools;
    if !definition.catalog || entries.len() < 2 {
        let closing =
            (labels.len() > 2).then(|| [labels[labels.len() - 1].as_str(), labels[0].as_str()]);
        return labels
            .windows(2)
            .map(|it| [it[0].as_str(), it[1].as_str()])
            .chain(closing)
            .collect();
    }
    let stems = |text: &str| BTreeSet::from_iter(words::of(text).iter().map(|it| words::stem(it)));
    let stems: Vec<BTreeSet<String>> = entries.iter().map(|it| stems(&it.description)).collect();
    // Each entry is in one pair, so that every one of them has near misses.
    let (mut unpaired, mut pairs) = (Vec::from_iter((0..entries.len()).rev()), Vec::new());
    while let Some(one) = unpaired.pop() {
        let shared = |other: &usize| {
            1000 * stems[one].intersection(&stems[*other]).count() / stems[*other].len().max(1)
        };
        let nearest = unpaired.iter().copied().max_by_key(shared);
        let other = nearest
            .or((0..entries.len()).filter(|it| *it != one).max_by_key(shared))
            .unwrap_or(one);
        unpaired.retain(|it| *it != other);
        pairs.push([entries[one].name.as_str(), entries[other].name.as_str()]);
    }
    pairs
}
