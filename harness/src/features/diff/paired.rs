//! Comparing samples that were drawn already: recording files, and recorded versions.

use super::recording::{self, RecordedTask, Recording, Sides, Verdicts};
use super::rules::{FAILED_CALLS, RUNS_MOVE_TOGETHER, SCORERS_DIFFER};
use crate::error::{Error, Result};
use crate::gate::rules::UNDECIDED;
use crate::gate::{self, Behavior, Finding, RoleResult, listed, plural, unseen};
use crate::measure::Reading;
use crate::project::Project;
use crate::role::{Bump, CarrierRecord, History, Record, Role, Settings, Task};
use crate::stats::{self, DecisionRule, Look, Pair};
use crate::store::goldens;
use semver::Version;
use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

/// Two recordings, compared with each other over the tasks that both have.
pub fn recordings(Sides { before, after }: &Sides, rule: DecisionRule) -> Result<RoleResult> {
    let pairs: Vec<Pair> = before
        .tasks
        .iter()
        .filter_map(|(id, old)| Some(pair(id, old, after.tasks.get(id)?)))
        .collect();
    let sides = [before, after];
    let has =
        |side: &Recording, id: &String| side.tasks.contains_key(id) || side.unanswered.contains(id);
    let named: BTreeSet<&String> =
        sides.iter().flat_map(|side| side.tasks.keys().chain(&side.unanswered)).collect();
    let unanswered: BTreeSet<&String> = sides
        .iter()
        .flat_map(|side| &side.unanswered)
        .filter(|id| sides.iter().all(|side| has(side, id)))
        .collect();
    if pairs.is_empty() && unanswered.is_empty() {
        let first = |side: &Recording| listed(side.tasks.keys().take(3));
        return Err(Error::input("the two sides share no task, so there is nothing to compare")
            .remedy(format!(
                "tasks are matched by id: one side has {}, the other {}. For a canary, add --unpaired",
                first(before),
                first(after)
            )));
    }
    let mut result =
        RoleResult { left_out: Some(named.len() - pairs.len()), ..RoleResult::default() };
    result.set_compared(&pairs, stats::compare(&pairs, rule, Look::Only));
    result.findings.extend(runs_move_together(before, after));
    let failed = before.failed_calls + after.failed_calls;
    if failed > 0 {
        let mut message =
            format!("left out {}, since a failed call is no sample", plural(failed, "row"));
        if !unanswered.is_empty() {
            message += &format!("; one side has no answer for {}", listed(&unanswered));
        }
        result.findings.push(FAILED_CALLS.finding(message));
    }
    if result.behavior == Behavior::Same && !unanswered.is_empty() {
        (result.behavior, result.required_bump) = (Behavior::Undecided, Bump::None);
    }
    let needed = result.evidence.as_ref().and_then(|evidence| evidence.samples_to_settle);
    if let Some(needed) = needed.filter(|_| result.behavior == Behavior::Undecided) {
        let finding =
            UNDECIDED.finding("these are too few samples to tell whether behavior shifted");
        result.findings.push(finding.next(
            "settle it:",
            format!("record about {needed} samples of each task on each side"),
            "",
        ));
    }
    let is_lone = |id: &&String| !sides.iter().all(|side| has(side, id));
    let lone: Vec<&String> = named.iter().copied().filter(is_lone).collect();
    unseen::lone_tasks(&lone, named.len(), rule.settings, &mut result);
    unseen::unreadable_replies(rule.settings, &mut result);
    Ok(result)
}

/// Each side is tested on its own, since a shift between them is no fault of the runs.
fn runs_move_together(before: &Recording, after: &Recording) -> Option<Finding> {
    let mut sides = vec![("earlier", before), ("later", after)];
    sides.retain(|(_, side)| side.runs.len() > 1);
    let tested = sides.len();
    sides.retain(|(_, side)| {
        let runs =
            side.runs.values().map(|run| run.iter().map(|it| (&*it.task, &*it.outcome)).collect());
        stats::move_together(&runs.collect::<Vec<_>>(), tested)
    });
    let whose = match sides[..] {
        [] => return None,
        [(name, _)] => format!("the {name} side"),
        _ => "each side".to_owned(),
    };
    let message = format!(
        "the runs of {whose} differ more than independent samples would, so what looks like a shift may be one odd run"
    );
    let finding = RUNS_MOVE_TOGETHER.finding(message);
    Some(finding.next(
        "fix:",
        "draw each sample in a call of its own, and the two sides in turns",
        "",
    ))
}

fn pair<'a>(task: &'a str, before: &'a RecordedTask, after: &'a RecordedTask) -> Pair<'a> {
    Pair {
        task,
        before: &before.tally,
        after: &after.tally,
        expected: before.expected.as_deref().or(after.expected.as_deref()),
        critical: before.critical || after.critical,
        tags: if before.tags.is_empty() { &after.tags } else { &before.tags },
    }
}

/// A recorded version, with what its suite says of its tasks today.
#[derive(Clone)]
pub struct Versioned {
    pub role: String,
    pub record: Record,
    /// Where `record` is a patch, its golden.
    patched: Option<Record>,
    tasks: Rc<[Task]>,
    pub settings: Settings,
}

impl Versioned {
    pub fn read(project: &Project, role: &str, version: &Version) -> Result<Versioned> {
        // A role that was removed still has its goldens.
        if goldens::versions(&project.root, role)?.is_empty() {
            project.select(&[role.into()])?;
        }
        let history = goldens::history_at(&project.root, role, version)?;
        Ok(match project.role_names()?.iter().any(|it| it == role) {
            true => Versioned::of(&project.role(role)?, history),
            false => Versioned::alone(project, role, history),
        })
    }

    /// The highest version of `history`, which has one.
    pub fn of(role: &Role, history: History) -> Versioned {
        Versioned::new(&role.name, history, role.tasks.as_slice().into(), &role.settings)
    }

    /// With no suite to say what its tasks expect.
    pub fn alone(project: &Project, role: &str, history: History) -> Versioned {
        Versioned::new(role, history, Rc::default(), &project.settings)
    }

    /// Another version of the same role.
    pub fn with(&self, history: History) -> Versioned {
        Versioned::new(&self.role, history, self.tasks.clone(), &self.settings)
    }

    fn new(role: &str, history: History, tasks: Rc<[Task]>, settings: &Settings) -> Versioned {
        let record = history.latest.expect("a history at a version holds that version");
        Versioned {
            role: role.into(),
            record,
            patched: history.patched,
            tasks,
            settings: settings.clone(),
        }
    }

    /// A carrier record's counts. A patch that has none of its own sent the golden's requests.
    fn counts<'a>(&'a self, carrier_record: &'a CarrierRecord) -> &'a CarrierRecord {
        let golden = self.patched.as_ref().filter(|_| carrier_record.tasks.is_empty());
        golden.map_or(carrier_record, |golden| {
            golden.baseline(&carrier_record.name, &carrier_record.carrier)
        })
    }

    fn recording(&self, carrier_record: &CarrierRecord) -> Recording {
        let recorded = |counts: &crate::role::TaskCounts| {
            let at = self.tasks.binary_search_by(|task| task.id.cmp(&counts.id));
            let Task { expected, critical, tags, .. } =
                at.map_or(Task::default(), |at| self.tasks[at].clone());
            (
                counts.id.clone(),
                RecordedTask { tally: counts.tally.clone(), expected, critical, tags },
            )
        };
        Recording {
            tasks: self.counts(carrier_record).tasks.iter().map(recorded).collect(),
            ..Recording::default()
        }
    }

    /// This version's first carrier beside a file, either way round.
    pub fn beside(&self, file: &Path, reading: Option<&Reading>, is_before: bool) -> Result<Sides> {
        let mut own = self.recording(&self.record.carriers[0]);
        let labels = &self.record.definition.contract.labels;
        let mut other = recording::read(file, Verdicts { labels, reading, role: None })?;
        // The two were not measured alike, and a measure that one lacks is no shift.
        for task in own.tasks.values_mut().chain(other.tasks.values_mut()) {
            task.tally.facets.clear();
            task.tally.numbers.clear();
        }
        let (before, after) = if is_before { (own, other) } else { (other, own) };
        Ok(Sides { before, after })
    }
}

/// One result for each carrier of `after`.
pub fn versions(
    before: &Versioned,
    after: &Versioned,
    settings: &Settings,
) -> Result<Vec<RoleResult>> {
    let (old, new) = (&before.record, &after.record);
    let rule = DecisionRule { settings, comparisons: new.carriers.len() };
    let contract =
        gate::contract::required_bump(&gate::contract::changes_since(old, &new.definition));
    let compared = |carrier_record: &CarrierRecord| {
        let baseline = old.baseline(&carrier_record.name, &carrier_record.carrier);
        let mut sides =
            Sides { before: before.recording(baseline), after: after.recording(carrier_record) };
        let hash = |side: &Versioned, carrier_record, id: &str| {
            side.counts(carrier_record).task(id).map(|it| it.hash.clone())
        };
        // A task that was reworded in between is another task. Other inputs change every hash.
        if old.definition.input == new.definition.input {
            sides.after.tasks.retain(|id, _| {
                hash(before, baseline, id)
                    .is_none_or(|it| Some(it) == hash(after, carrier_record, id))
            });
        }
        let mut result = RoleResult::default();
        if sides.before.tasks.keys().any(|id| sides.after.tasks.contains_key(id)) {
            result = recordings(&sides, rule)?;
        } else {
            let message = "the two versions share no task, so their behavior cannot be compared";
            result.findings.push(UNDECIDED.finding(message));
        }
        if old.scorer_hash != new.scorer_hash {
            let message = "the two versions were scored differently, so a move may be the scorer's";
            result.findings.push(SCORERS_DIFFER.finding(message));
        }
        Ok(RoleResult {
            role: after.role.clone(),
            version: new.version.to_string(),
            carrier: carrier_record.name.clone(),
            baseline: Some(format!("{} on {}", old.version, baseline.name)),
            changes: gate::changes(
                (&old.definition, &baseline.carrier),
                (&new.definition, &carrier_record.carrier),
            ),
            required_bump: result.required_bump.max(contract),
            declared_bump: Bump::between(&old.version, &new.version),
            ..result
        })
    };
    new.carriers.iter().map(compared).collect()
}
