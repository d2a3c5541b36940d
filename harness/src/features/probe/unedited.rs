//! A role that is not edited: the parts that no task guards, and inputs that would.

use super::contrast::{Contrast, Tested};
use super::deletions::{self, Deletion};
use super::mark::Marking;
use super::probing::{Probing, Yield};
use super::result::{Guard, PromptPart};
use super::search::{Found, Search};
use super::side::Side;
use super::{briefs, words};
use crate::error::Result;
use crate::replay::sampler::Subject;
use crate::role::Task;
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// The chance that one test wrongly has a task notice a deletion. Nothing fails by it.
const LEVEL: f64 = 0.01;
/// How many tasks each part is tried on before the next has its turn.
const AT_A_TIME: usize = 5;
/// The most samples that the search for inputs takes for one part.
const SAMPLES_A_PART: u64 = 80;
/// A weaker lead is nearly always a few words that differ by chance.
const WORTH_A_TEST: f64 = 0.25;

/// One part, and the tasks that it has yet to be tried on, the likeliest last.
struct Trial<'a> {
    contrast: Contrast<'a>,
    untried: Vec<&'a Task>,
}

pub async fn probe(probing: &Probing<'_>, found: &mut Yield) -> Result<()> {
    let Probing { role, budget, .. } = *probing;
    let (inseparable, deletions): (Vec<Deletion>, Vec<Deletion>) =
        deletions::all(role, &probing.carrier.spec)
            .into_iter()
            .partition(|it| it.part.guard == Guard::Inseparable);
    found.probe.parts = deletions.iter().chain(&inseparable).map(|it| it.part.clone()).collect();
    let whole = probing.side(probing.subject())?;
    let sides = deletions
        .iter()
        .map(|it| probing.side(Subject { definition: &it.definition, ..probing.subject() }));
    let sides: Vec<Side> = sides.collect::<Result<_>>()?;
    let stems: Vec<BTreeSet<String>> =
        role.tasks.iter().map(|it| words::stems(&words::text_of_task(it))).collect();
    let mut trials = Vec::new();
    for (deletion, side) in deletions.iter().zip(&sides) {
        let words = words::of(&deletion.part.text);
        let mut order: Vec<usize> = (0..role.tasks.len()).collect();
        order.sort_by_cached_key(|&at| (words::overlap(&words, &stems[at]), Reverse(at)));
        trials.push(Trial {
            contrast: Contrast {
                sides: [&whole, side],
                marking: Marking { settings: &role.settings, words },
            },
            untried: order.into_iter().map(|at| &role.tasks[at]).collect(),
        });
    }
    let mut ended =
        budget.setting_aside(budget.left() / 5, try_all(&mut trials, &mut found.probe.parts)).await;
    if ended.is_ok() {
        ended = find_guards(probing, trials, found).await;
    }
    sides.iter().chain([&whole]).for_each(|side| found.result.add_cost_of(&side.paid()));
    ended
}

/// The parts take turns, so that one which no task guards cannot use up the budget.
async fn try_all(trials: &mut [Trial<'_>], parts: &mut [PromptPart]) -> Result<()> {
    while parts.iter().any(|it| it.guard == Guard::Unsettled) {
        let open = trials.iter_mut().zip(&mut *parts).filter(|it| it.1.guard == Guard::Unsettled);
        for (trial, part) in open {
            let tasks = trial.untried.split_off(trial.untried.len().saturating_sub(AT_A_TIME));
            match noticing(&trial.contrast, &tasks).await? {
                Tested::Differs(task) => {
                    (part.guard, part.guarded_by) = (Guard::Guarded, Some(task))
                }
                Tested::NotShown if trial.untried.is_empty() => part.guard = Guard::Unguarded,
                Tested::NotShown => {}
                Tested::OutOfBudget => return Ok(()),
            }
        }
    }
    Ok(())
}

/// The id of one of `tasks` that notices the deletion.
async fn noticing(contrast: &Contrast<'_>, tasks: &[&Task]) -> Result<Tested<String>> {
    let Some(differing) = contrast.differing(tasks).await? else { return Ok(Tested::OutOfBudget) };
    for task in differing {
        let tested = match contrast.follow(task).await? {
            Tested::Differs(lead) if lead.strength >= WORTH_A_TEST => {
                contrast.confirm(task, &lead, LEVEL).await?
            }
            Tested::OutOfBudget => Tested::OutOfBudget,
            _ => continue,
        };
        match tested {
            Tested::Differs(difference) => return Ok(Tested::Differs(difference.task)),
            Tested::OutOfBudget => return Ok(Tested::OutOfBudget),
            Tested::NotShown => {}
        }
    }
    Ok(Tested::NotShown)
}

/// Has the writer look for an input for each part that no task is known to guard.
async fn find_guards(
    probing: &Probing<'_>,
    trials: Vec<Trial<'_>>,
    found: &mut Yield,
) -> Result<()> {
    let Probing { budget, writer, calls_per_sample, .. } = *probing;
    let mut open = Vec::from_iter(trials.into_iter().zip(&mut found.probe.parts));
    open.retain(|it| it.1.guard != Guard::Guarded);
    open.sort_by_key(|it| it.1.guard != Guard::Unguarded);
    for (to_come, (trial, part)) in (1..=open.len() as u64).rev().zip(open) {
        let most = SAMPLES_A_PART * calls_per_sample;
        let share = (budget.left() / to_come).clamp(most / 2, most);
        let change = briefs::deletion(&part.part, &part.text);
        let search = Search {
            contrast: trial.contrast,
            writer,
            change,
            false_alarms: 2.0 * LEVEL,
            tests: 2,
        };
        let mut inputs = Found::default();
        budget.setting_aside(budget.left().saturating_sub(share), search.run(&mut inputs)).await?;
        for (task, difference) in inputs.confirmed {
            found.kept.push(task);
            part.would_notice.push(difference);
        }
    }
    Ok(())
}
