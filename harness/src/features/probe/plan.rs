//! Which search a role gets, on which carriers, and with what budget.

use super::budget::CallBudget;
use super::probing::{Probing, Yield};
use super::result::Mode;
use super::rules::NO_TASKS_WRITTEN;
use super::writer::Writer;
use super::{edit, first_suite, side, unedited};
use crate::error::{Error, Result};
use crate::gate::{Behavior, Expected, Run, command};
use crate::replay::Engine;
use crate::role::{Bump, History, NamedCarrier, Role, Task, hash};
use crate::store::goldens;

/// The default budgets, for a role whose sample is one call.
const FOR_AN_EDIT: u64 = 150;
const WITH_NO_EDIT: u64 = 600;
const FOR_A_LABEL: u64 = 10;

/// An edit is probed on each carrier that it touches, and anything else on the first.
pub async fn probe_all(
    engine: &Engine<'_>,
    role: &Role,
    writer: &NamedCarrier,
    budget: Option<u64>,
) -> Result<(Run, Vec<Task>)> {
    let history = goldens::history(&engine.project.root, &role.name)?;
    let is_edited = |carrier: &&NamedCarrier| {
        let print = role.definition.fingerprint(&carrier.spec);
        let mut recorded =
            history.latest.iter().chain(history.golden()).flat_map(|it| &it.carriers);
        history.golden().is_some() && recorded.all(|it| it.fingerprint != print)
    };
    let edited: Vec<&NamedCarrier> = role.carriers.iter().filter(is_edited).collect();
    let (mode, carriers) = match (role.tasks.is_empty(), edited.is_empty()) {
        (true, _) => (Mode::FirstSuite, vec![&role.carriers[0]]),
        (false, true) => (Mode::Unedited, vec![&role.carriers[0]]),
        (false, false) => (Mode::Edit, edited),
    };
    let plan = Plan { role, history: &history, writer, mode, budget, carriers: carriers.len() };
    let (mut results, mut kept) = (Vec::new(), Vec::<Task>::new());
    for carrier in carriers {
        let mut found = plan.probe(engine, carrier).await?;
        found.probe.kept = found.kept.iter().map(|it| it.id.clone()).collect();
        found.result.details.set(&found.probe);
        found.kept.retain(|task| kept.iter().all(|it| it.id != task.id));
        kept.extend(found.kept);
        results.push(found.result);
    }
    Ok((Run::new("probe", results), kept))
}

struct Plan<'a> {
    role: &'a Role,
    history: &'a History,
    writer: &'a NamedCarrier,
    mode: Mode,
    budget: Option<u64>,
    carriers: usize,
}

impl Plan<'_> {
    fn default_budget(&self) -> u64 {
        let labels = self.role.scorer.labels(&self.role.definition.contract);
        match self.mode {
            Mode::Edit => FOR_AN_EDIT,
            Mode::Unedited => WITH_NO_EDIT,
            Mode::FirstSuite => FOR_AN_EDIT.max(FOR_A_LABEL * labels.len() as u64),
        }
    }

    async fn probe(&self, engine: &Engine<'_>, carrier: &NamedCarrier) -> Result<Yield> {
        let Plan { role, mode, .. } = *self;
        let golden =
            self.history.golden().map(|it| (it, it.baseline(&carrier.name, &carrier.spec)));
        let calls_per_sample = side::calls_per_sample(role, golden.map(|it| it.1));
        let calls = self.budget.unwrap_or(self.default_budget() * calls_per_sample);
        let budget = &CallBudget::of(calls);
        let identity = golden.map_or_else(|| hash::short(&role.name), |it| it.0.identity());
        let purpose = &format!("{}@{identity}", &role.definition.fingerprint(&carrier.spec)[..16]);
        let earlier = golden.filter(|_| mode == Mode::Edit).map(|it| &it.0.definition);
        let sent = golden.map_or(&[][..], |it| &it.1.sent);
        let writer = &Writer::new(engine, (self.writer, budget), role, (earlier, sent), purpose)?;
        let probing =
            Probing { engine, role, carrier, golden, writer, budget, calls_per_sample, purpose };

        let mut found = Yield::default();
        (found.probe.mode, found.probe.budget, found.probe.writer) =
            (mode, calls, self.writer.name.clone());
        let result = &mut found.result;
        (result.role, result.version, result.carrier) =
            (role.name.clone(), role.version.to_string(), carrier.name.clone());
        result.declared_bump =
            golden.map_or(Bump::None, |it| Bump::between(&it.0.version, &role.version));
        if mode == Mode::Unedited && golden.is_some() {
            result.behavior = Behavior::Untouched;
        }
        if engine.is_dry_run() {
            result.expected = Some(most(&probing, calls)?);
            return Ok(found);
        }
        let ended = match (mode, golden) {
            (Mode::Edit, Some(golden)) => {
                edit::probe(&probing, golden, self.carriers, &mut found).await
            }
            (Mode::FirstSuite, _) => first_suite::write(&probing, &mut found).await,
            _ if role.definition.catalog => {
                first_suite::complete_catalog(&probing, &mut found).await
            }
            _ => unedited::probe(&probing, &mut found).await,
        };
        writer.report(&mut found.probe, &mut found.result);
        if ended.is_ok() && writer.was_asked() && found.probe.written == 0 {
            let finding = NO_TASKS_WRITTEN
                .finding(format!("carrier `{}` wrote no usable task", self.writer.name));
            let replies = format!(".roledrift/samples/{}/", role.name);
            let other = format!("{} --writer CARRIER", command("probe", &role.name));
            found
                .result
                .findings
                .push(finding.next("look:", replies, "has its replies").next("next:", other, ""));
        }
        found.result.error = ended.err().map(Error::into);
        Ok(found)
    }
}

/// What the whole budget would cost. About a tenth of the calls are the writer's.
fn most(probing: &Probing, calls: u64) -> Result<Expected> {
    let task = probing.role.tasks.first().cloned().unwrap_or_else(|| probing.writer.blank_task());
    let side = probing.side(probing.subject())?;
    let own = side.expected(&task, calls - calls / 10, probing.golden.map(|it| it.1))?;
    let cost =
        own.cost.zip(probing.writer.expected(calls / 10).cost).map(|(own, writer)| own + writer);
    Ok(Expected { calls, most_calls: calls, cost, most_cost: cost, cost_range: None })
}
