//! Makes a conversion from a mapping's rules, and refuses one whose result would not fit.

use super::conversion::{Conversion, relabelling};
use super::fit::Fit;
use super::mapping::Rules;
use super::offer::Offer;
use crate::error::{Error, Result};
use crate::gate::contract::path::Path;
use std::collections::BTreeMap;

impl Conversion {
    /// To the canonical contract, where nothing is lost that the rules do not name.
    pub fn forth(source: &Offer, target: &Offer, rules: &Rules) -> Result<Conversion> {
        Conversion::new(source, target, rules, false)
    }

    /// From the canonical contract, dropping what the other never had.
    pub fn back(source: &Offer, target: &Offer, rules: &Rules) -> Result<Conversion> {
        Conversion::new(source, target, rules, true).map_err(|error| {
            let remedy = error.remedy.iter().map(|it| format!("under `back`, {it}; or "));
            let remedy = remedy.collect::<String>() + "set one_way = true";
            error.remedy(remedy)
        })
    }

    fn new(source: &Offer, target: &Offer, rules: &Rules, drops_freely: bool) -> Result<Self> {
        let mut conversion = Conversion {
            moves: BTreeMap::new(),
            defaults: rules
                .defaults
                .iter()
                .map(|(path, it)| (Path::parse(path), it.clone()))
                .collect(),
            labels: source.labels().into(),
            verdict_field: source.verdict_field.into(),
            relabel: BTreeMap::new(),
        };
        let mut prepare = || {
            let moves = rules.moves.iter().map(|(from, to)| (from, Some(Path::parse(to))));
            for (from, to) in moves.chain(rules.drops.iter().map(|path| (path, None))) {
                if !conversion.add_move(Path::parse(from), to) {
                    return Err(Error::input(format!("`{from}` has two rules")).remedy("keep one"));
                }
            }
            conversion.relabel = relabelling(source, target, rules)?;
            Fit { conversion: &mut conversion, source, target }.check(drops_freely)
        };
        prepare().map_err(|error| Error {
            message: format!("from {} to {}, {}", source.version, target.version, error.message),
            ..error
        })?;
        conversion.defaults.sort_by_key(|(path, _)| path.0.len());
        Ok(conversion)
    }
}
