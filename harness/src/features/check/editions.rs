//! What the latest edition of the rules would make of a role that was recorded under an earlier one.

use super::rules::EARLIER_RULES;
use crate::error::Result;
use crate::gate::{self, Finding, command, listed, plural};
use crate::project::Project;
use crate::replay::sampler::{Sampler, Subject};
use crate::replay::{Engine, Loaded};
use crate::role::{Edition, Record, Renderer, Role, Scorer, Tally, Task};
use crate::store::golden_purpose;
use std::borrow::Cow;

/// The role as a new golden records it: under the latest edition.
pub fn renewed<'a>(project: &Project, role: &'a Role) -> Result<Cow<'a, Role>> {
    if role.definition.edition.min(role.scorer.edition) == Edition::LATEST {
        return Ok(Cow::Borrowed(role));
    }
    let mut renewed = project.role_under(&role.name, Edition::LATEST)?;
    renewed.scorer.set_edition(Edition::LATEST);
    Ok(Cow::Owned(renewed))
}

/// Warns where the latest edition would refuse the role, fingerprint it otherwise, or send other requests.
pub fn outdated(project: &Project, role: &Role) -> Result<Option<Finding>> {
    if role.definition.edition == Edition::LATEST {
        return Ok(None);
    }
    let finding = |what: String| {
        let name = &role.name;
        EARLIER_RULES.finding(format!("{name} keeps the rules that it was recorded under. {what}"))
    };
    let renew = format!("{} --bump minor", command("accept", &role.name));
    Ok(match project.role_under(&role.name, Edition::LATEST) {
        Ok(latest) => difference(role, &latest)?
            .map(|what| finding(what).next("next:", renew, "records it under the latest")),
        Err(error) => {
            let remedy = error.remedy.map(|it| format!(": {it}")).unwrap_or_default();
            Some(finding(format!("A new golden would be refused, since {}{remedy}", error.message)))
        }
    })
}

fn difference(role: &Role, latest: &Role) -> Result<Option<String>> {
    let (then, now) = (Renderer::new(&role.definition)?, Renderer::new(&latest.definition)?);
    let is_sent_otherwise =
        |task: &&Task| then.task_hash(task, &role.scorer) != now.task_hash(task, &latest.scorer);
    let tasks: Vec<&str> = role.tasks.iter().filter(is_sent_otherwise).map(|it| &*it.id).collect();
    if !tasks.is_empty() {
        let (count, ids) = (plural(tasks.len(), "task"), listed(&tasks));
        return Ok(Some(format!("The latest would send other requests for {count}: {ids}")));
    }
    let changes = role.carriers.iter().zip(&latest.carriers).flat_map(|(was, is)| {
        gate::changes((&role.definition, &was.spec), (&latest.definition, &is.spec))
    });
    let changes = listed(changes.map(|change| change.summary));
    Ok((!changes.is_empty())
        .then(|| format!("The latest would fingerprint it otherwise: {changes}")))
}

/// The roles as `record` takes them: one that is to get a new golden is renewed.
pub fn for_record(project: &Project, roles: &[Loaded], force: bool) -> Result<Vec<Loaded>> {
    let taken = |Loaded { role, history }: &Loaded| {
        let role = match force || history.golden_for(&role.version).is_none() {
            true => renewed(project, role)?.into_owned(),
            false => role.clone(),
        };
        Ok(Loaded { role, history: history.clone() })
    };
    roles.iter().map(taken).collect()
}

/// Has upkeep read each golden's replies by the latest edition, if all are stored, so that it costs no call.
pub async fn bring_in_reading(engine: &Engine<'_>, roles: &mut [Loaded]) -> Result<()> {
    for Loaded { role, history } in roles {
        if let Some(golden) = history.golden_for(&role.version)
            && let Some(scorer) = read_again(engine, role, golden).await?
        {
            role.scorer = scorer;
        }
    }
    Ok(())
}

/// The role's scorer under the latest edition, where the golden's stored replies allow it.
async fn read_again(engine: &Engine<'_>, role: &Role, golden: &Record) -> Result<Option<Scorer>> {
    // How a step is read decides what the next is sent, so a pipeline moves only with a new golden.
    if role.scorer.edition == Edition::LATEST || golden.definition.pipeline.is_some() {
        return Ok(None);
    }
    let mut scorer = role.scorer.clone();
    scorer.set_edition(Edition::LATEST);
    let renderer = Renderer::new(&golden.definition)?;
    let mut is_recounted = false;
    for recorded in &golden.carriers {
        let counted = role.tasks.iter().filter_map(|task| {
            let counts = recorded.task(&task.id)?;
            (counts.hash == renderer.task_hash(task, &golden.scorer))
                .then_some((task, &counts.tally))
        });
        let (tasks, tallies): (Vec<_>, Vec<_>) = counted.unzip();
        let depths: Vec<u32> = tallies.iter().map(|tally| tally.samples()).collect();
        let subject =
            Subject { scorer: &scorer, ..Subject::of_golden(engine, role, golden, recorded) };
        let mut sampler = Sampler::new(engine, subject, tasks, &golden_purpose(golden))?;
        if sampler.lacking(&depths)?.expected(u64::MAX, Some(recorded)).most_calls > 0 {
            return Ok(None);
        }
        sampler.draw_to(&depths).await?;
        // Parts that the golden lacks are added to its counts, and change none.
        let bare = |tally: &Tally| Tally { parts: Default::default(), ..tally.clone() };
        is_recounted |= !sampler.tallies.iter().map(bare).eq(tallies.into_iter().map(bare));
    }
    if is_recounted {
        scorer.recounted = Edition::LATEST;
    }
    Ok(Some(scorer))
}
