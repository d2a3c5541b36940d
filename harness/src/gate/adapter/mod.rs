//! Reading a reply of one major as another. An adapter can mend shape, never judgment.

mod conversion;
mod fit;
mod live;
mod mapping;
mod offer;
mod prepare;
mod route;
mod tree;

use crate::error::{Error, Result, suggest};
use crate::gate::contract;
use crate::gate::contract::path::Path;
use crate::role::Adapter;
use conversion::Conversion;
pub use live::LiveAdapter;
pub use mapping::{Mapping, Mappings, Rules};
pub use offer::Offer;
pub use route::Route;
use semver::Version;
use std::collections::BTreeMap;

/// A role's mappings, with its versions, lowest first.
#[derive(Clone, Copy)]
pub struct Adapters<'a> {
    pub role: &'a str,
    pub mappings: &'a Mappings,
    pub offers: &'a [Offer<'a>],
}

impl<'a> Adapters<'a> {
    fn of_major(self, major: u64) -> impl DoubleEndedIterator<Item = &'a Offer<'a>> {
        self.offers.iter().filter(move |offer| offer.version.major == major)
    }

    /// A major's contract is that of its highest version.
    pub fn highest(self, major: u64) -> Result<&'a Offer<'a>> {
        self.of_major(major).next_back().ok_or_else(|| {
            let mut known: Vec<_> =
                self.offers.iter().map(|it| it.version.major.to_string()).collect();
            known.dedup();
            Error::input(format!("{} has no version of major {major}", self.role))
                .remedy(suggest("", known.iter().map(String::as_str)))
        })
    }

    /// The first of the major's versions to have each contract.
    fn contracts(self, major: u64) -> Vec<&'a Offer<'a>> {
        let mut offers: Vec<_> = self.of_major(major).collect();
        offers.dedup_by_key(|offer| (&offer.definition.contract, offer.verdict_field));
        offers
    }

    /// Checks one major's mapping against the contracts at both of its ends.
    pub fn check(self, major: u64) -> Result<()> {
        let (mapping, canonical) = (&self.mappings.of_major[&major], self.mappings.canonical);
        let (own, target) = (self.highest(major)?, self.highest(canonical)?);
        let is_alike = |it: &Offer| contract::changes(it.definition, target.definition).is_empty();
        if major == canonical || self.contracts(major).into_iter().all(is_alike) {
            let pair = match major == canonical {
                true => format!("the versions of major {major} keep one contract"),
                false => format!("{} and {} have the same contract", own.version, target.version),
            };
            return Err(Error::input(format!("{pair}, and differ only in behavior"))
                .remedy("an adapter can mend shape, never judgment: remove this mapping, and run those tasks again"));
        }
        fit::refuse_unknown(&mapping.forth, &self.contracts(major), target)?;
        fit::refuse_folding(mapping, own)?;
        for source in self.contracts(major) {
            Conversion::forth(source, target, &mapping.forth)?;
        }
        if let Some(back) = &mapping.back {
            fit::refuse_unknown(back, &self.contracts(canonical), own)?;
            for source in self.contracts(canonical) {
                Conversion::back(source, own, &undoing(mapping, own))?;
            }
        }
        Ok(())
    }

    pub fn leads(self, from: u64, to: u64) -> bool {
        let mapping = |major| self.mappings.of_major.get(&major);
        let canonical = self.mappings.canonical;
        from != to
            && (from == canonical || mapping(from).is_some())
            && (to == canonical || mapping(to).is_some_and(|it| it.back.is_some()))
    }

    /// A version that was never recorded is taken for the nearest of its major.
    pub fn route(self, from: &Version, to: u64) -> Result<Route> {
        let (target, canonical) = (self.highest(to)?, self.mappings.canonical);
        let highest = self.highest(from.major)?;
        let nearest = self.of_major(from.major).rfind(|offer| offer.version <= *from);
        let mut source = nearest.or(self.of_major(from.major).next()).unwrap_or(highest);
        let mapping = |major: u64| {
            self.mappings.of_major.get(&major).ok_or_else(|| {
                Error::input(format!("major {major} of {} has no adapter", self.role))
                    .remedy(format!("add [from.{major}] to adapters/{}.toml", self.role))
            })
        };
        let mut conversions = Vec::new();
        if from.major != canonical {
            let middle = self.highest(canonical)?;
            conversions.push(Conversion::forth(source, middle, &mapping(from.major)?.forth)?);
            source = middle;
        }
        if to != canonical {
            if mapping(to)?.back.is_none() {
                return Err(Error::input(format!("the adapter of major {to} is `one_way`"))
                    .remedy(format!("give it a way back in adapters/{}.toml", self.role)));
            }
            conversions.push(Conversion::back(source, target, &undoing(mapping(to)?, target))?);
        }
        Route::new(conversions, &target.version, target.schema())
    }

    /// The route as a golden keeps it, so that a recorded pipeline needs no file of adapters.
    pub fn adapter(self, from: &Version, to: u64) -> Result<Adapter> {
        let (route, target) = (self.route(from, to)?, self.highest(to)?);
        Ok(Adapter {
            version: target.version.clone(),
            contract: target.definition.contract.clone(),
            scorer: target.scorer.clone(),
            conversions: serde_json::json!(route.conversions),
        })
    }

    /// Where `own` lacks one of `fields`, the highest major that has them all and that it can be read as.
    pub fn major_with(self, own: &Offer, fields: &[String]) -> Option<u64> {
        let majors = self.offers.chunk_by(|a, b| a.version.major == b.version.major);
        let mut contracts = majors.filter_map(<[Offer]>::last).filter(|_| !own.has_all(fields));
        let fits =
            |it: &&Offer| it.has_all(fields) && self.leads(own.version.major, it.version.major);
        contracts.rfind(fits).map(|it| it.version.major)
    }
}

/// The rules of the way back to `own`, the highest version of the mapping's major.
fn undoing(mapping: &Mapping, own: &Offer) -> Rules {
    let mut rules = mapping.back.clone().unwrap_or_default();
    let has = |path: &str| own.schema().is_none_or(|it| Path::parse(path).find(it).is_some());
    let moves = mapping.forth.moves.iter().filter(|(from, _)| has(from));
    rules.moves = moves.map(|(from, to)| (to.clone(), from.clone())).collect();
    let mut origins: BTreeMap<&String, Vec<&String>> = BTreeMap::new();
    for (old, new) in mapping.forth.relabel.iter().filter(|it| !own.labels().contains(it.1)) {
        origins.entry(new).or_default().push(old);
    }
    for (new, olds) in origins {
        // Of labels that became one, only a person can say which it was.
        if let [old] = olds[..] {
            rules.relabel.entry(new.clone()).or_insert(old.clone());
        }
    }
    rules
}
