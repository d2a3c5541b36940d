//! A change compared with its base, so that it cannot pass by changing what it is measured with.

use super::coverage::Gaps;
use super::finding::{Finding, command, listed, plural};
use super::result::{Behavior, RoleResult};
use super::rules::{GOLDEN_REWRITTEN, SUITE_WEAKENED, UNBUMPED_SHIFT, UNDECIDED};
use crate::error::Result;
use crate::role::{CarrierRecord, History, Record, Renderer, Role, Task, TaskCounts};
use serde_json::json;
use std::collections::{HashMap, HashSet};

/// Whether `new` is `old` with no more than upkeep, or for a patch, with fresher evidence.
pub fn is_upkeep(old: &Record, new: &Record) -> bool {
    let prints = |record: &Record| {
        record.carriers.iter().map(|it| it.fingerprint.clone()).collect::<Vec<_>>()
    };
    let stands_on = |record: &Record| record.patch.as_ref().map(|patch| patch.golden.clone());
    if prints(old) != prints(new) || stands_on(old) != stands_on(new) {
        return false;
    }
    let keeps_counts = |(old, new): (&CarrierRecord, &CarrierRecord)| {
        old.tasks.iter().all(|was| {
            let now = new.task(&was.id).filter(|now| now.hash == was.hash);
            now.is_none_or(|now| {
                was.tally
                    .outcomes
                    .iter()
                    .all(|(outcome, count)| now.tally.outcomes.get(outcome) >= Some(count))
            })
        })
    };
    let is_rescored = old.scorer_hash != new.scorer_hash;
    old.patch.is_some()
        || (old.recorded_at == new.recorded_at
            && (is_rescored || old.carriers.iter().zip(&new.carriers).all(keeps_counts)))
}

/// `faults` says what became of each of the base's goldens, as in "1.0.0 was deleted".
pub fn golden_rewritten(role: &str, faults: &[String], commit: &str) -> Option<Finding> {
    let restore = format!(
        "git restore --source {commit:.12} {}",
        super::finding::quoted(&format!("golden/{role}"))
    );
    let finding = GOLDEN_REWRITTEN
        .finding(format!("the base's golden {}", listed(faults)))
        .next("fix:", restore, "brings it back")
        .next("then:", command("accept", role), "records a change under a new version");
    (!faults.is_empty()).then_some(finding)
}

/// Whether a role that was added is one that was removed, under another name.
pub fn is_renamed(old: &Role, new: &Role) -> bool {
    let lines = |role: &Role| -> HashSet<String> {
        role.definition
            .prompt
            .lines()
            .map(str::trim)
            .filter(|it| !it.is_empty())
            .map(String::from)
            .collect()
    };
    let ids =
        |role: &Role| -> HashSet<String> { role.tasks.iter().map(|it| it.id.clone()).collect() };
    // Unrelated roles may share boilerplate, or number their tasks alike, but seldom both.
    shares_most_tasks(old, new)
        || mostly_alike(&lines(old), &lines(new)) && mostly_alike(&ids(old), &ids(new))
}

fn mostly_alike(one: &HashSet<String>, other: &HashSet<String>) -> bool {
    2 * one.intersection(other).count() > one.len().min(other.len())
}

/// Whether most of either role's tasks are the other's too, whatever their ids.
fn shares_most_tasks(old: &Role, new: &Role) -> bool {
    let Ok(renderer) = Renderer::new(&old.definition) else { return false };
    let content = |role: &Role| -> HashSet<String> {
        role.tasks.iter().map(|task| renderer.task_hash(task, &old.scorer)).collect()
    };
    mostly_alike(&content(old), &content(new))
}

/// As [`is_renamed`], where all that is known of the old role is its golden.
pub fn has_most_tasks_of(golden: &Record, new: &Role) -> bool {
    let Ok(renderer) = Renderer::new(&golden.definition) else { return false };
    let then = golden.carriers[0].tasks.iter().map(|it| it.hash.clone()).collect();
    let now = new.tasks.iter().map(|task| renderer.task_hash(task, &golden.scorer)).collect();
    mostly_alike(&then, &now)
}

pub fn is_untouched(base: &Role, head: &Role) -> bool {
    let prints = |role: &Role| -> Vec<(String, String)> {
        role.carriers
            .iter()
            .map(|it| (it.name.clone(), role.definition.fingerprint(&it.spec)))
            .collect()
    };
    base.version == head.version && prints(base) == prints(head)
}

/// The role as it stands, under the base's tasks, scorer and settings.
pub fn role_on_base_suite(base: &Role, head: &Role, history: &History) -> Result<Option<Role>> {
    let (Some(golden), Some(latest)) = (history.golden(), &history.latest) else { return Ok(None) };
    let renderer = Renderer::new(&golden.definition)?;
    let is_recorded = |task: &&Task| {
        let hash = renderer.task_hash(task, &golden.scorer);
        golden
            .carriers
            .iter()
            .all(|carrier_record| carrier_record.task(&task.id).is_some_and(|it| it.hash == hash))
    };
    let mut settings = base.settings.clone();
    // More samples only make a check surer, and are what `undecided` asks for.
    settings.samples = settings.samples.max(head.settings.samples);
    let mut role = Role {
        // A renamed role may start again from 1.0.0, which is no bump.
        version: head.version.clone().max(latest.version.clone()),
        tasks: base.tasks.iter().filter(is_recorded).cloned().collect(),
        scorer: crate::role::Scorer {
            embedder: base.scorer.embedder.clone(),
            ..golden.scorer.clone()
        },
        settings,
        ..head.clone()
    };
    // A critical task that the base's golden has too few samples of must not stop the others from being compared.
    let shallow: HashSet<String> =
        Gaps::between(&role, golden)?.shallow.into_iter().map(String::from).collect();
    role.tasks.iter_mut().for_each(|task| task.critical &= !shallow.contains(&task.id));
    Ok((!role.tasks.is_empty()).then_some(role))
}

/// Gives the base's golden the depth that upkeep has added since.
pub fn deepen(base: &mut Record, head: &Record) {
    if base.scorer_hash != head.scorer_hash || !is_upkeep(base, head) {
        return;
    }
    for (old, new) in base.carriers.iter_mut().zip(&head.carriers) {
        for TaskCounts { id, hash, tally, .. } in &mut old.tasks {
            if let Some(deeper) = new.task(id).filter(|it| it.hash == *hash) {
                *tally = deeper.tally.clone();
            }
        }
    }
}

/// How `head`'s suite differs from the one that it is checked against, in a few words each.
pub fn suite_differences(on_base_suite: &Role, head: &Role) -> Vec<String> {
    let now: HashMap<&str, &Task> =
        head.tasks.iter().map(|task| (task.id.as_str(), task)).collect();
    let kept =
        || on_base_suite.tasks.iter().filter_map(|old| Some((old, *now.get(old.id.as_str())?)));
    let counted = [
        (on_base_suite.tasks.len() - kept().count(), "dropped"),
        (kept().filter(|(old, new)| old != new).count(), "changed"),
        (head.tasks.len() - kept().count(), "added"),
    ];
    let counted = counted.into_iter().filter(|(count, _)| *count > 0);
    let mut found: Vec<String> =
        counted.map(|(count, verb)| format!("{} {verb}", plural(count, "task"))).collect();
    if on_base_suite.scorer.hash() != head.scorer.hash() {
        found.push("another scorer".into());
    }
    let settings =
        super::changes::value_changes("", &json!(on_base_suite.settings), &json!(head.settings));
    found.extend(settings.into_iter().map(|change| change.summary));
    found
}

/// Puts what the base's suite found in place of a better result under the role's own.
pub fn overrule(
    own: &mut RoleResult,
    mut on_base_suite: RoleResult,
    differences: &[String],
    renamed_from: Option<&str>,
) {
    let is_no_worse = matches!(on_base_suite.behavior, Behavior::Same | Behavior::Untouched)
        || on_base_suite.behavior == own.behavior;
    if is_no_worse && on_base_suite.error.is_none() {
        return own.add_cost_of(&on_base_suite);
    }
    on_base_suite.add_cost_of(own);
    if let Some(failure) = on_base_suite.error.as_mut().filter(|_| !differences.is_empty()) {
        failure.message += &format!(
            ". The role and its suite both changed ({}), so it is replayed under the base's suite. Changed apart, neither needs that",
            differences.join(", ")
        );
    }
    let RoleResult { role, version, .. } = &*own;
    for finding in &mut on_base_suite.findings {
        let (is_shift, is_undecided) = (finding.is(UNBUMPED_SHIFT), finding.is(UNDECIDED));
        match renamed_from {
            Some(old) if (is_shift || is_undecided) && differences.is_empty() => {
                finding.message +=
                    &format!(": {role} was {old}, so it is compared with that role's golden");
            }
            _ if is_shift => {
                let message = format!(
                    "this change shows no shift under its own suite ({}), but shifts under the base's",
                    differences.join(", ")
                );
                *finding = SUITE_WEAKENED.finding(message);
            }
            _ if is_undecided => finding.message += " under the base's suite",
            _ => continue,
        }
        if !is_undecided {
            finding.next.clear();
            *finding = finding.clone().next(
                "intended?",
                format!("{} --bump minor", command("accept", role)),
                "",
            );
        }
    }
    *own = RoleResult { version: version.clone(), ..on_base_suite };
}
