//! Which part of a change moved behavior: the shift as `check` finds it, then a search on fresh samples.

use super::parts::{Parts, Subset};
use super::result::{Cause, Explanation};
use super::search::{Search, SearchResult, Terms, USUAL_SUBSETS, Use, without};
use super::subsets::SubsetReplays;
use crate::error::{Error, Result};
use crate::gate::{self, Behavior, Expected, GoldenReplay, Replies, RoleResult, command};
use crate::replay::Engine;
use crate::replay::edit::{EditReplay, Obstacle};
use crate::replay::sampler::{Sampler, Subject};
use crate::role::{Api, Bump, CarrierRecord, NamedCarrier, Record, Renderer, Role, Task};
use crate::stats::{self, Comparison, Decision, DecisionRule, Followed};

/// More of the moved tasks would cost calls and tell nothing new.
const MOST_TASKS: u64 = 24;
const FEWEST_TASKS: u64 = 4;

/// One carrier of a role, and the golden that it is compared with.
struct ExplainedCarrier<'a> {
    engine: &'a Engine<'a>,
    role: &'a Role,
    golden: &'a Record,
    baseline: &'a CarrierRecord,
    /// The version that the change is taken apart from, and its record of this carrier.
    origin: (&'a Record, &'a CarrierRecord),
    subject: Subject<'a>,
    rule: DecisionRule<'a>,
    /// The search may cost what a golden of this depth does.
    samples: u32,
}

/// One result for each of the role's carriers. `accepted` is the golden, or a patch that shares it.
pub async fn explain(
    engine: &Engine<'_>,
    role: &Role,
    (golden, accepted): (&Record, &Record),
    samples: u32,
) -> Result<Vec<RoleResult>> {
    engine.lock(std::slice::from_ref(&role.name)).await?;
    let baseline = |it: &NamedCarrier| golden.baseline(&it.name, &it.spec);
    let is_edited =
        |it: &&NamedCarrier| role.definition.fingerprint(&it.spec) != baseline(it).fingerprint;
    let rule = DecisionRule {
        settings: &role.settings,
        comparisons: role.carriers.iter().filter(is_edited).count(),
    };
    let mut results = Vec::new();
    for carrier in &role.carriers {
        let baseline = baseline(carrier);
        // What a patch changed was shown to be harmless, unless nothing has changed since.
        let patched = accepted.baseline(&carrier.name, &carrier.spec);
        let is_edited_since = role.definition.fingerprint(&carrier.spec) != patched.fingerprint;
        let origin = if is_edited_since && is_edited(&carrier) {
            (accepted, patched)
        } else {
            (golden, baseline)
        };
        let mut result = RoleResult {
            role: role.name.clone(),
            version: role.version.to_string(),
            carrier: carrier.name.clone(),
            declared_bump: Bump::between(&golden.version, &role.version),
            baseline: Some(format!("{} on {}", golden.version, baseline.name)),
            changes: gate::changes(
                (&origin.0.definition, &origin.1.carrier),
                (&role.definition, &carrier.spec),
            ),
            ..RoleResult::default()
        };
        result.details.set(&Vec::<Cause>::new());
        if is_edited(&carrier) {
            let subject = Subject {
                contract: &golden.definition.contract,
                ..Subject::of_role(role, carrier)
            };
            let case =
                ExplainedCarrier { engine, role, golden, baseline, origin, subject, rule, samples };
            result.error = case.explain(&mut result).await.err().map(Into::into);
            gate::routing::describe(role, baseline, &mut result);
        } else {
            result.behavior = Behavior::Untouched;
        }
        let contract = gate::contract::changes_since(accepted, &role.definition);
        result.required_bump = result.required_bump.max(gate::contract::required_bump(&contract));
        results.push(result);
    }
    Ok(results)
}

impl<'a> ExplainedCarrier<'a> {
    /// The suite's tasks that the golden has, as they are now worded and read.
    fn tasks(&self) -> Result<Vec<&'a Task>> {
        let ExplainedCarrier { role, golden, baseline, .. } = *self;
        let renderer = Renderer::new(&golden.definition)?;
        let is_recorded = |task: &&Task| {
            baseline
                .task(&task.id)
                .is_some_and(|it| it.hash == renderer.task_hash(task, &golden.scorer))
        };
        let tasks: Vec<&Task> = role.tasks.iter().filter(is_recorded).collect();
        if tasks.is_empty() || role.scorer.hash() != golden.scorer_hash {
            let message =
                format!("the golden of {} is of other tasks or another scorer", golden.version);
            return Err(Error::input(message).remedy(format!(
                "{} brings the latest one up to date",
                command("record", &role.name)
            )));
        }
        Ok(tasks)
    }

    async fn explain(&self, result: &mut RoleResult) -> Result<()> {
        let ExplainedCarrier { engine, role, golden, baseline, rule, .. } = *self;
        let (old, new, old_carrier) =
            (&self.origin.0.definition, &role.definition, &self.origin.1.carrier);
        let mut parts = Parts::between((old, old_carrier), (new, &self.subject.carrier.spec));
        let code = match self.subject.carrier.spec.api {
            Api::Command => {
                result.changes.iter().filter(|it| ["code", "watch"].contains(&&*it.part)).collect()
            }
            _ => Vec::new(),
        };
        let mut code: Vec<String> = code.into_iter().map(|it| it.summary.clone()).collect();
        match engine.relocation((&role.name, old), old_carrier) {
            Ok(Some(checkout)) => {
                parts.add_code(&checkout.folder, &engine.project.root);
                code.clear();
            }
            Ok(None) => {}
            Err(why) => engine.progress.warn(&why.message),
        }
        let mut explanation = Explanation {
            parts: parts.count(),
            samples: self.samples,
            code,
            ..Explanation::default()
        };
        if parts.count() == 0 && explanation.code.is_empty() {
            result.details.set(&explanation);
            return Ok(());
        }
        // The samples of `check`, so that after one this step is free.
        let stream = EditReplay::stream("check", golden);
        let alone = Sampler::new(engine, self.subject.clone(), self.tasks()?, &stream)?;
        let mut check = EditReplay::new(role, (golden, baseline), "check", alone);
        if !explanation.code.is_empty() {
            check.obstacle = Some(Obstacle::Failed("its code cannot be put back".into()));
        }
        let shift = match check.decide(rule, None, result).await {
            Err(_) if engine.is_dry_run() => {
                result.expected =
                    Some(check.expected(rule, None)?.and(self.most(&check.alone)?, false));
                return Ok(());
            }
            decided => decided?,
        };
        if shift.decision != Decision::Shifted {
            return Ok(());
        }
        let searched = match parts.count() {
            0 => Ok(()),
            _ if result.golden_replay == Some(GoldenReplay::Moved) => Ok(()),
            _ => self.search(&parts, &check, &shift, &mut explanation, result).await,
        };
        if searched.is_err() && engine.is_dry_run() {
            result.expected = Some(self.most(&check.alone)?);
            return Ok(());
        }
        searched.map(|()| result.details.set(&explanation))
    }

    /// A golden's samples less those of the check, and half of them at least.
    fn budget(&self, check: &Sampler) -> u64 {
        let golden = u64::from(self.samples) * check.tasks.len() as u64;
        golden.saturating_sub(check.result().spent.samples).max(golden / 2)
    }

    /// The most that the search can cost.
    fn most(&self, check: &Sampler) -> Result<Expected> {
        let unpaid =
            Sampler::new(self.engine, self.subject.clone(), check.tasks.clone(), "unpaid")?;
        let lacking = unpaid.lacking(&vec![self.samples; check.tasks.len()])?;
        let most = lacking.expected(self.budget(check), Some(self.baseline));
        Ok(Expected { most_calls: most.calls, most_cost: most.cost, ..most })
    }

    async fn search(
        &self,
        parts: &Parts<'_>,
        replay: &EditReplay<'_>,
        shift: &Comparison,
        explanation: &mut Explanation,
        result: &mut RoleResult,
    ) -> Result<()> {
        let ExplainedCarrier { engine, role, rule, .. } = *self;
        let (check, pairs) = (&replay.alone, replay.compared());
        let budget = self.budget(check);
        let followed = Followed::of(&pairs, shift, rule);
        let most = (budget / USUAL_SUBSETS).clamp(FEWEST_TASKS, MOST_TASKS);
        let leanings = followed.leanings(&pairs, shift, most as usize);
        explanation.measure = followed.name().into();
        explanation.tasks = leanings.iter().map(|it| it.task.into()).collect();
        if leanings.is_empty() {
            return Ok(());
        }
        let false_alarms = role.settings.false_alarms / rule.comparisons as f64;
        let terms =
            Terms { parts: parts.count(), tasks: leanings.len() as u64, budget, false_alarms };
        let mut replays = SubsetReplays {
            engine,
            subject: self.subject.clone(),
            old_carrier: engine.project.carrier_of(self.origin.1),
            parts,
            followed,
            tasks: role.tasks.iter().filter(|it| explanation.tasks.contains(&it.id)).collect(),
            leanings,
            change: format!("{}@{}", &check.fingerprint()[..16], self.origin.0.identity()),
            tallies: Default::default(),
            paid: RoleResult::default(),
        };
        let mut search = Search::new(&mut replays, terms);
        let found = search.run().await;
        let moved =
            |used, subset: &Subset| stats::mean_share(search.hits(used, subset)?.iter().copied());
        let (none, all) = (Subset::new(), (0..parts.count()).collect::<Subset>());
        (explanation.none, explanation.all) = (moved(Use::Search, &none), moved(Use::Search, &all));
        match &found {
            Ok(SearchResult::Cause(cause, used)) => {
                let guilty = |&at: &usize| Cause {
                    without: moved(*used, &without(cause, at)).filter(|_| cause.len() > 1),
                    ..parts.describe(at)
                };
                result.details.set(&Vec::from_iter(cause.iter().map(guilty)));
                explanation.cause = moved(*used, cause);
            }
            Ok(SearchResult::Suspects(suspects)) => {
                explanation.suspects = suspects.iter().map(|&at| parts.describe(at)).collect();
            }
            Ok(SearchResult::NoShift) | Err(_) => {}
        }
        result.add_cost_of(&replays.paid);
        match found? {
            SearchResult::Cause(cause, used) => {
                result.replies = replies(&replays, used, &cause).await?
            }
            SearchResult::NoShift | SearchResult::Suspects(_) => {}
        }
        Ok(())
    }
}

/// A typical reply to each task without the change and under its cause, those that differ first.
async fn replies(replays: &SubsetReplays<'_>, used: Use, cause: &Subset) -> Result<Vec<Replies>> {
    let (old, new) = (replays.parts.blend(&Subset::new()), replays.parts.blend(cause));
    let before = replays.recall(Use::Search, &Subset::new(), &old).await?;
    let after = replays.recall(used, cause, &new).await?;
    let of_task = |task: &&Task| Replies {
        task: task.id.clone(),
        input: after.input(&task.id).unwrap_or_default(),
        before: before.typical_reply(&task.id),
        after: after.typical_reply(&task.id),
    };
    let mut replies: Vec<Replies> = replays.tasks.iter().map(of_task).collect();
    replies.sort_by_key(|it| {
        let [before, after] = [&it.before, &it.after].map(|it| it.as_ref().map(|it| &it.outcome));
        before == after
    });
    Ok(replies)
}
