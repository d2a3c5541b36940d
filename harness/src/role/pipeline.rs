//! Several roles wired together, and how their outcomes come to one.

use super::{
    ANSWERED, Api, CarrierSpec, Contract, Definition, NamedCarrier, Scorer, variable_name,
};
use super::{Merge, Part, Pipeline, Step};
use serde_json::{Value, json};

/// The outcome of a step that was not run, since one that it needs gave no verdict.
pub const SKIPPED: &str = "(skipped)";
/// The outcome of a step whose digest is past its limit.
pub const OVERSIZED: &str = "(oversized)";
/// The outcome of a vote that no label won.
pub const TIE: &str = "(tie)";

impl Part {
    /// The field that stands for the step's label, however its reply states that.
    pub const VERDICT: &str = "verdict";
}

impl std::fmt::Display for Part {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.step)?;
        self.field.iter().try_for_each(|field| write!(f, ".{field}"))
    }
}

impl Step {
    /// How later steps read its reply.
    pub fn read_as(&self) -> (&Contract, &Scorer) {
        let own = (&self.definition.contract, &self.scorer);
        self.adapter.as_ref().map_or(own, |it| (&it.contract, &it.scorer))
    }

    pub fn labels(&self) -> &[String] {
        let (contract, scorer) = self.read_as();
        scorer.labels(contract)
    }

    /// The task variable that holds the approved reply of a step with a checkpoint.
    pub fn handoff_variable(&self) -> Option<String> {
        self.checkpoint.then(|| format!("handoff_{}", variable_name(&self.id)))
    }

    /// The hash of all in the member that can change what this step does.
    pub fn member_fingerprint(&self) -> String {
        let own =
            super::hash::of(&(self.definition.fingerprint(&self.carrier), self.scorer.hash()));
        self.adapter.iter().fold(own, |own, adapter| super::hash::of(&(own, adapter.hash())))
    }

    /// How it is joined to the other steps.
    pub fn wiring(&self) -> Value {
        let pass: Vec<String> = self.pass.iter().map(Part::to_string).collect();
        json!({
            "needs": self.needs,
            "pass": pass,
            "checkpoint": self.checkpoint,
            "digest_limit": self.digest_limit,
        })
    }
}

/// Whether later steps and a merge can go on from an outcome.
pub fn is_answer(outcome: &str) -> bool {
    outcome == ANSWERED || !outcome.starts_with('(')
}

impl Definition {
    /// How many pipelines deep it is: 0 for a role.
    pub fn depth(&self) -> usize {
        let steps = self.pipeline.iter().flat_map(|pipeline| &pipeline.steps);
        steps.map(|step| step.definition.depth() + 1).max().unwrap_or(0)
    }
}

impl Pipeline {
    /// The carrier of a pipeline that runs each step on its member's own.
    pub fn own_carriers() -> NamedCarrier {
        let spec = CarrierSpec { api: Api::Members, ..CarrierSpec::default() };
        NamedCarrier { name: "members".into(), spec, ..NamedCarrier::default() }
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.steps.iter().position(|step| step.id == id)
    }

    /// What the fingerprint covers. Versions and pins are not in it: the members' fingerprints say all.
    pub(super) fn essence(&self) -> Value {
        let step =
            |step: &Step| (step.id.clone(), json!([step.wiring(), step.member_fingerprint()]));
        let steps: serde_json::Map<_, _> = self.steps.iter().map(step).collect();
        self.with_merge(json!({"steps": steps}))
    }

    /// Adds to a JSON object how the steps come to one verdict.
    pub fn with_merge(&self, mut object: Value) -> Value {
        object["merge"] = json!(self.merge);
        self.rounds.into_iter().for_each(|rounds| object["rounds"] = rounds.into());
        object
    }

    /// Whether the merge reads this step's label.
    pub fn counts(&self, step: &Step) -> bool {
        match &self.merge {
            Merge::Of(id) => step.id == *id,
            Merge::WorstOf(_) | Merge::Majority => !step.labels().is_empty(),
        }
    }

    /// The pipeline's outcome, from one for each step. `None` is a step that nothing needed.
    pub fn merged<'a>(&'a self, outcomes: &[Option<&'a str>]) -> &'a str {
        let counted = self.steps.iter().zip(outcomes).filter(|(step, _)| self.counts(step));
        let votes: Vec<&str> = counted.map(|(_, outcome)| outcome.unwrap_or(SKIPPED)).collect();
        // Steps are in order, so the first is a cause and not a step that was skipped for it.
        let failure = outcomes.iter().flatten().copied().find(|it| !is_answer(it));
        match &self.merge {
            Merge::Of(_) => failure.or(votes.first().copied()).unwrap_or(SKIPPED),
            Merge::WorstOf(ranks) => {
                let worst = ranks.iter().rev().find(|label| votes.contains(&label.as_str()));
                // No missing vote could have made the worst label worse.
                let failure = failure.filter(|_| worst != ranks.last());
                failure.or(worst.map(String::as_str)).unwrap_or(SKIPPED)
            }
            Merge::Majority => {
                let wins = |vote: &&str| {
                    is_answer(vote)
                        && 2 * votes.iter().filter(|it| *it == vote).count() > votes.len()
                };
                votes.iter().copied().find(wins).or(failure).unwrap_or(TIE)
            }
        }
    }

    /// Which of the patterns it is, by its shape.
    pub fn pattern(&self) -> &'static str {
        let any = |has: fn(&Step) -> bool| self.steps.iter().any(has);
        let is_chain = self.steps.windows(2).all(|pair| pair[1].needs.contains(&pair[0].id));
        match &self.steps[..] {
            _ if self.rounds.is_some() => "team",
            [only] if only.skill.is_some() => "command",
            [_] => "direct",
            _ if any(|step| step.digest_limit.is_some()) => "research",
            _ if is_chain || any(|step| step.checkpoint) => "sequence",
            _ => "fan-out",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::role::UNREADABLE;
    use semver::Version;

    fn merged(merge: Merge, outcomes: &[&'static str]) -> String {
        let contract =
            Contract { labels: vec!["yes".into(), "ask".into(), "no".into()], schema: None };
        let step = |at: usize| Step {
            id: at.to_string(),
            role: "voter".into(),
            version: Version::new(1, 0, 0),
            pinned: false,
            needs: Vec::new(),
            pass: Vec::new(),
            input: None,
            skill: None,
            checkpoint: false,
            digest_limit: None,
            merges: false,
            adapter: None,
            carrier_name: "local".into(),
            carrier: CarrierSpec::default(),
            scorer: Scorer::default(),
            definition: Definition { contract: contract.clone(), ..Definition::default() },
        };
        let pipeline =
            Pipeline { steps: (0..outcomes.len()).map(step).collect(), merge, rounds: None };
        pipeline.merged(&outcomes.iter().copied().map(Some).collect::<Vec<_>>()).into()
    }

    #[test]
    fn a_missing_verdict_or_a_tie_never_becomes_an_approval() {
        let worst = || Merge::WorstOf(vec!["yes".into(), "ask".into(), "no".into()]);
        assert_eq!(merged(worst(), &["yes", "ask", "yes"]), "ask");
        assert_eq!(merged(worst(), &["yes", UNREADABLE]), UNREADABLE);
        assert_eq!(merged(worst(), &["ask", UNREADABLE]), UNREADABLE);
        assert_eq!(merged(worst(), &["no", UNREADABLE]), "no");
        assert_eq!(merged(Merge::Majority, &["yes", "no"]), TIE);
        assert_eq!(merged(Merge::Majority, &["yes", "yes", "ask", "no"]), TIE);
        assert_eq!(merged(Merge::Majority, &["yes", UNREADABLE]), UNREADABLE);
        assert_eq!(merged(Merge::Majority, &["yes", UNREADABLE, UNREADABLE]), UNREADABLE);
        assert_eq!(merged(Merge::Majority, &["yes", "no", "yes"]), "yes");
        assert_eq!(merged(Merge::Of("1".into()), &[UNREADABLE, "yes"]), UNREADABLE);
        assert_eq!(merged(Merge::Of("1".into()), &["no", "yes"]), "yes");
    }
}
