//! How a reply becomes an outcome. It belongs to the suite, and is in no fingerprint.

use super::{Contract, Edition, Task, hash};
use super::{Judge, Scorer};
use std::collections::BTreeMap;

impl Scorer {
    pub const DEFAULT_FIELD: &str = "verdict";

    pub fn field(&self) -> &str {
        self.field.as_deref().unwrap_or(Self::DEFAULT_FIELD)
    }

    /// The labels that outcomes can have: a judge's own, or else the contract's.
    pub fn labels<'a>(&'a self, contract: &'a Contract) -> &'a [String] {
        &self.judge.as_ref().map_or(contract, |judge| &judge.definition.contract).labels
    }

    /// The one that gives the outcome, or the several beside it.
    pub fn all_judges(&self) -> impl Iterator<Item = &Judge> {
        self.judge.as_deref().into_iter().chain(&self.judges)
    }

    pub fn reads(&self, variable: &str) -> bool {
        self.all_judges().any(|judge| judge.inputs.contains(variable))
    }

    pub fn set_edition(&mut self, edition: Edition) {
        self.edition = edition;
        let judges = self.judge.as_deref_mut().into_iter().chain(&mut self.judges);
        judges.for_each(|judge| judge.scorer.edition = edition);
    }

    /// Whether it differs from `other` in its edition alone.
    pub fn is_later_edition_of(&self, other: &Scorer) -> bool {
        self.edition > other.edition
            && Scorer { recounted: other.recounted, ..self.clone() }.hash() == other.hash()
    }

    pub fn hash(&self) -> String {
        match &self.judge {
            // A judge's names and the place of its files change no label.
            Some(judge) => {
                let scorer = Scorer { recounted: self.recounted, ..judge.scorer.clone() };
                hash::short(&(judge.fingerprint(), scorer.hash()))
            }
            None if !self.judges.is_empty() => {
                // Here a judge's name is its measure's.
                let each =
                    self.judges.iter().map(|it| (&it.role, it.fingerprint(), it.scorer.hash()));
                let own = Scorer { judges: Vec::new(), ..self.clone() }.hash();
                hash::short(&(own, Vec::from_iter(each)))
            }
            None => hash::short(&Scorer { edition: Edition::FIRST, ..self.clone() }),
        }
    }
}

impl Judge {
    pub const REPLY: &str = "reply";

    pub fn fingerprint(&self) -> String {
        self.definition.fingerprint(&self.carrier)
    }

    /// The judge's task: the judged one with its `reply`, which is also the input where no template builds one.
    pub fn task(&self, judged: &Task, reply: &str) -> Task {
        let read = judged.variables.iter().filter(|(name, _)| self.inputs.contains(*name));
        let mut variables: BTreeMap<_, _> =
            read.map(|(name, text)| (name.clone(), text.clone())).collect();
        variables.insert(Self::REPLY.into(), reply.into());
        if self.definition.input.is_none() {
            variables.insert("input".into(), reply.into());
        }
        let mut typed = judged.typed.clone();
        typed.retain(|name, _| self.inputs.contains(name));
        Task { id: judged.id.clone(), variables, typed, ..Task::default() }
    }
}
