//! All that can be said of a role without a call, and which carriers need one.

use super::changes::displaced;
use super::contract::{self, ContractChange};
use super::coverage::{Gaps, pairs};
use super::finding::{Finding, command, listed, plural};
use super::rules::{CONTRACT_ADDITION, CONTRACT_BREAK, GOLDEN_MISSING, VERSION_REGRESSED};
use crate::error::Result;
use crate::role::{
    Api, Bump, CarrierRecord, Edition, History, NamedCarrier, Record, Renderer, Role, Task, hash,
};
use crate::role::{Stage, Tally};
use crate::stats::{self, Comparison, Decision, DecisionRule, Look};

pub struct Plan<'a> {
    pub role: &'a Role,
    pub latest: Option<&'a Record>,
    /// The golden that the declared version shares.
    pub golden: Option<&'a Record>,
    /// The golden of the highest recorded version, which a new `major.minor` does not share.
    pub last_golden: Option<&'a Record>,
    pub declared: Bump,
    pub contract: Vec<ContractChange>,
    /// Where the version or the contract is at odds with the recorded versions.
    pub version_finding: Option<Finding>,
    pub golden_finding: Option<Finding>,
    /// Whether the role differs from its highest recorded version, as by a dropped carrier.
    pub edited: bool,
    /// One for each of the role's carriers, or none where a finding above stops the check.
    pub carriers: Vec<CarrierPlan<'a>>,
}

pub struct CarrierPlan<'a> {
    pub carrier: &'a NamedCarrier,
    pub baseline: &'a CarrierRecord,
    /// Whether its fingerprint is new since the highest recorded version.
    pub edited: bool,
    /// Whether no request shows that edit.
    pub unexercised: bool,
    /// Whether it took another's place, under an edition to which that is no edit.
    pub unnoticed_trade: bool,
    pub prior: PriorEvidence<'a>,
}

/// What is known of a carrier's behavior before any call.
pub enum PriorEvidence<'a> {
    /// It would send the golden's own requests.
    Golden,
    /// A patch's counts still apply, and were decided again.
    Evidence(&'a CarrierRecord, Box<Comparison>),
    Unknown,
}

impl<'a> Plan<'a> {
    pub fn new(role: &'a Role, history: &'a History) -> Result<Self> {
        let latest = history.latest.as_ref();
        let prints: Vec<String> =
            role.carriers.iter().map(|it| role.definition.fingerprint(&it.spec)).collect();
        let is_recorded = |print: &String| {
            latest.is_some_and(|it| {
                it.carriers.iter().any(|carrier_record| carrier_record.fingerprint == *print)
            })
        };
        let mut plan = Plan {
            role,
            latest,
            golden: history.golden_for(&role.version),
            last_golden: history.golden(),
            declared: latest.map_or(Bump::None, |it| Bump::between(&it.version, &role.version)),
            contract: latest.map_or(vec![], |it| contract::changes_since(it, &role.definition)),
            version_finding: None,
            golden_finding: None,
            edited: latest.is_some_and(|it| {
                !prints.iter().all(is_recorded)
                    || it
                        .carriers
                        .iter()
                        .any(|carrier_record| !prints.contains(&carrier_record.fingerprint))
            }),
            carriers: Vec::new(),
        };
        plan.version_finding = plan.check_version();
        if plan.version_finding.is_none() {
            plan.golden_finding = plan.check_golden()?;
        }
        if let (Some(latest), Some(golden), None, None) =
            (latest, plan.golden, &plan.version_finding, &plan.golden_finding)
        {
            for (carrier, print) in role.carriers.iter().zip(&prints) {
                let edited = !is_recorded(print);
                plan.carriers.push(plan_carrier(role, carrier, edited, latest, golden)?);
            }
            plan.compare_traded(latest, golden);
        }
        Ok(plan)
    }

    /// A carrier that took another's place is an edit, and is compared with that one.
    fn compare_traded(&mut self, latest: &'a Record, golden: &'a Record) {
        let role = self.role;
        let listed: Vec<_> = role.carriers.iter().map(|it| (it.name.as_str(), &it.spec)).collect();
        for (at, carrier) in self.carriers.iter_mut().enumerate() {
            let Some(was) = displaced(latest, &listed, at) else { continue };
            if golden.definition.edition < Edition::SECOND {
                carrier.unnoticed_trade = true;
                continue;
            }
            let own =
                std::mem::replace(&mut carrier.baseline, golden.baseline(&was.name, &was.carrier));
            (self.edited, carrier.edited) = (true, true);
            // The golden has the counts of both, which may settle it with no call.
            let pairs =
                pairs(&role.tasks, carrier.baseline, |_, task| Some(&own.task(&task.id)?.tally));
            let rule = DecisionRule { settings: &role.settings, comparisons: listed.len() };
            let counted = matches!(carrier.prior, PriorEvidence::Golden)
                .then(|| stats::compare(&pairs, rule, Look::Only));
            carrier.prior = match counted.filter(|it| it.decision != Decision::Undecided) {
                Some(comparison) => PriorEvidence::Evidence(own, Box::new(comparison)),
                None => PriorEvidence::Unknown,
            };
        }
    }

    /// For a role that a change did not touch: what its base left unaccepted is not this change's to answer for.
    pub fn take_as_untouched(&mut self) {
        (self.edited, self.declared) = (false, Bump::None);
        for carrier in &mut self.carriers {
            (carrier.edited, carrier.unexercised, carrier.prior) =
                (false, false, PriorEvidence::Golden);
        }
    }

    /// Lets a version that was `accepted` under another suite stand for this one, where its counts cover it.
    pub fn trust(&mut self, accepted: &'a Record) -> Result<()> {
        let role = self.role;
        let renderer = Renderer::new(&role.definition)?;
        let covers = |carrier_record: &CarrierRecord| {
            let has = |task: &Task| {
                carrier_record
                    .task(&task.id)
                    .is_some_and(|it| it.hash == renderer.task_hash(task, &role.scorer))
            };
            accepted.scorer_hash == role.scorer.hash() && role.tasks.iter().all(has)
        };
        for carrier in &mut self.carriers {
            let print = role.definition.fingerprint(&carrier.carrier.spec);
            let carrier_record =
                accepted.carriers.iter().find(|carrier_record| carrier_record.fingerprint == print);
            // Whether a person has chosen a level is for the role's own plan to say.
            carrier.unexercised = false;
            if let Some(carrier_record) = carrier_record
                .filter(|it| matches!(carrier.prior, PriorEvidence::Unknown) && covers(it))
            {
                carrier.prior = decide_again(role, carrier.baseline, carrier_record);
            }
        }
        Ok(())
    }

    pub fn contract_bump(&self) -> Bump {
        contract::required_bump(&self.contract)
    }

    pub fn is_regressed(&self) -> bool {
        self.latest.is_some_and(|latest| self.role.version < latest.version)
    }

    /// The version that `accept` gives the role when the evidence requires `bump`.
    pub fn version_after(&self, bump: Bump) -> semver::Version {
        let declared = self.role.version.clone();
        match self.latest {
            Some(latest) => bump.apply(&latest.version).max(declared),
            None => declared,
        }
    }

    fn check_version(&self) -> Option<Finding> {
        let Role { name, version, suite_file, .. } = self.role;
        let highest = &self.latest?.version;
        if self.is_regressed() {
            let message = format!("the version is {version}, and {highest} is already recorded");
            let edit = format!("set version = \"{highest}\" or higher in {suite_file}");
            return Some(VERSION_REGRESSED.finding(message).next("fix:", edit, ""));
        }
        let required = self.contract_bump();
        if required <= self.declared {
            return None;
        }
        let (rule, verb) = match required {
            Bump::Major => (CONTRACT_BREAK, "broke"),
            _ => (CONTRACT_ADDITION, "changed"),
        };
        let causes = self.contract.iter().filter(|change| change.bump == required);
        let message = format!(
            "the contract {verb} ({}), which needs a {required} bump from {highest}, and the version is {version}",
            listed(causes.map(|change| &change.description))
        );
        let effect = format!("makes it {}", self.version_after(required));
        Some(rule.finding(message).next("intended?", command("accept", name), effect))
    }

    fn check_golden(&self) -> Result<Option<Finding>> {
        let Role { name, version, .. } = self.role;
        let missing = |message: String| GOLDEN_MISSING.finding(message);
        let record = command("record", name);
        let Some(golden) = self.golden else {
            let finding = missing(format!("{name} {version} has no golden"));
            return Ok(Some(match (self.latest, self.declared >= Bump::Minor) {
                (None, _) => finding.next("next:", record, "records one"),
                (Some(_), true) => finding.next(
                    "next:",
                    command("accept", name),
                    "records one, and writes the changelog",
                ),
                (Some(_), false) => finding
                    .next("fix:", format!("restore golden/{name}/ from version control"), "")
                    .next("or:", format!("{record} --force"), "records the role as it stands"),
            }));
        };
        let gaps = Gaps::between(self.role, golden)?;
        let message = if gaps.new_scorer {
            "the scorer changed since the golden was recorded".to_owned()
        } else if !gaps.unrecorded.is_empty() {
            let count = plural(gaps.unrecorded.len(), "new or reworded task");
            format!("the golden lacks {count}: {}", listed(&gaps.unrecorded))
        } else if !gaps.shallow.is_empty() {
            let count = plural(gaps.shallow.len(), "critical task");
            format!("the golden has too few samples of {count}: {}", listed(&gaps.shallow))
        } else {
            return Ok(None);
        };
        let effect = format!("fills that in, under the definition of {}", golden.version);
        Ok(Some(missing(message).next("next:", record, effect)))
    }
}

fn plan_carrier<'a>(
    role: &'a Role,
    carrier: &'a NamedCarrier,
    edited: bool,
    latest: &'a Record,
    golden: &'a Record,
) -> Result<CarrierPlan<'a>> {
    let baseline = golden.baseline(&carrier.name, &carrier.spec);
    let in_golden = twin(role, carrier, golden)?;
    let in_patch = if latest.patch.is_some() { twin(role, carrier, latest)? } else { None };
    let twins: Vec<&Record> =
        [in_golden.and(Some(golden)), in_patch.and(Some(latest))].into_iter().flatten().collect();
    let unexercised = edited
        && !twins.is_empty()
        && twins.iter().all(|twin| twin.definition.differs_outside_contract(&role.definition));
    let prior = match (in_golden, in_patch) {
        (Some(_), _) => PriorEvidence::Golden,
        (None, Some(carrier_record)) if is_fresh(role, latest, golden)? => {
            decide_again(role, baseline, carrier_record)
        }
        _ => PriorEvidence::Unknown,
    };
    Ok(CarrierPlan { carrier, baseline, edited, unexercised, unnoticed_trade: false, prior })
}

/// The carrier record of `record` that was sent the very requests that `role` would send now.
fn twin<'a>(
    role: &Role,
    carrier: &NamedCarrier,
    record: &'a Record,
) -> Result<Option<&'a CarrierRecord>> {
    let spec = &carrier.spec;
    let Some(carrier_record) =
        record.carriers.iter().find(|carrier_record| carrier_record.carrier == *spec)
    else {
        return Ok(None);
    };
    if carrier_record.fingerprint == role.definition.fingerprint(spec) {
        return Ok(Some(carrier_record));
    }
    // What a later step is sent cannot be known without a call.
    if record.definition.pipeline.is_some() || role.definition.pipeline.is_some() {
        return Ok(None);
    }
    // An agent runs its watched code, so the same requests may get other replies.
    if spec.api == Api::Command && record.definition.watch != role.definition.watch {
        return Ok(None);
    }
    let (now, then) = (Renderer::new(&role.definition)?, Renderer::new(&record.definition)?);
    // As text, since the order of a schema's keys is part of a request.
    let sent = |renderer: &Renderer, task| {
        renderer.request(task, spec).ok().and_then(|it| serde_json::to_string(&it).ok())
    };
    Ok(role
        .tasks
        .iter()
        .all(|task| sent(&now, task) == sent(&then, task))
        .then_some(carrier_record))
}

fn is_fresh(role: &Role, patch: &Record, golden: &Record) -> Result<bool> {
    let Some(evidence) = &patch.patch else { return Ok(false) };
    Ok(evidence.settings_hash == hash::short(&role.settings)
        && evidence.tasks_hash == role.tasks_hash(&Renderer::new(&patch.definition)?)
        && evidence.golden_hash == golden.counts_hash())
}

fn decide_again<'a>(
    role: &Role,
    baseline: &CarrierRecord,
    carrier_record: &'a CarrierRecord,
) -> PriorEvidence<'a> {
    let pairs = pairs(&role.tasks, baseline, |_, task| Some(&carrier_record.task(&task.id)?.tally));
    let Some(look) = carrier_record.look.filter(|_| pairs.len() == role.tasks.len()) else {
        return PriorEvidence::Unknown;
    };
    let mut before: Vec<Tally> = Vec::new();
    if let Stage::Paired { is_pooled, .. } = look.stage {
        let old_side =
            carrier_record.old_side.as_ref().filter(|it| it.fingerprint == baseline.fingerprint);
        for pair in &pairs {
            let Some(fresh) = old_side.and_then(|it| it.task(pair.task)) else {
                return PriorEvidence::Unknown;
            };
            before.push(if is_pooled {
                stats::deepened(pair.before, &fresh.tally)
            } else {
                fresh.tally.clone()
            });
        }
    }
    let mut pairs = pairs;
    pairs.iter_mut().zip(&before).for_each(|(pair, before)| pair.before = before);
    let comparison = stats::compare_again(&pairs, &role.settings, look);
    match comparison.decision {
        Decision::Undecided => PriorEvidence::Unknown,
        _ => PriorEvidence::Evidence(carrier_record, Box::new(comparison)),
    }
}
