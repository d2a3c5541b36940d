//! What a report shows of each measure and each tag. Nothing here decides.

use super::parts::ABSENT;
use super::series::{Kind, Series};
use super::sizes::Sizes;
use super::table::Tables;
use super::{Decision, Measured, Pair, Tagged};
use crate::role::Settings;
use std::collections::{BTreeMap, BTreeSet};

/// The series of each measure.
pub fn measures<'s, 'a>(series: &'s [Series<'a>]) -> impl Iterator<Item = &'s [Series<'a>]> {
    series.chunk_by(|a, b| a.measure == b.measure)
}

pub fn measured(parts: &[Series], settings: &Settings) -> Measured {
    let mut measured = Measured { name: parts[0].measure.to_owned(), ..Measured::default() };
    for Series { measure, kind, tables, .. } in parts.iter().filter(|it| !it.part.is_named()) {
        match kind {
            Kind::Number(scale) => measured.number = Some(scale.rate(measure, tables)),
            _ => measured.rates.extend(Sizes::of(tables, settings.margin).rates),
        }
    }
    measured.rates.retain(|rate| rate.name != ABSENT);
    measured
}

/// `whole` is the measures of the whole suite.
pub fn by_tag(pairs: &[Pair], settings: &Settings, whole: &[Measured]) -> Vec<Tagged> {
    let mut tags: BTreeMap<&str, Vec<Pair>> = BTreeMap::new();
    for pair in pairs.iter().filter(|it| it.before.samples() > 0 && it.after.samples() > 0) {
        for tag in BTreeSet::from_iter(pair.tags) {
            tags.entry(tag).or_default().push(*pair);
        }
    }
    let shifted = whole.iter().filter(|it| it.behavior == Some(Decision::Shifted));
    let shifted: BTreeSet<&str> = shifted.map(|it| it.name.as_str()).collect();
    let tagged = |(tag, pairs): (&str, Vec<Pair>)| {
        let Sizes { rates, accuracy, .. } = Sizes::of(&Tables::of(pairs.clone()), settings.margin);
        let mut series =
            if shifted.is_empty() { Vec::new() } else { Series::all(&pairs, settings) };
        series.retain(|series| shifted.contains(series.measure));
        let measures = measures(&series).map(|parts| measured(parts, settings)).collect();
        Tagged { tag: tag.to_owned(), tasks: pairs.len(), rates, accuracy, measures }
    };
    tags.into_iter().map(tagged).collect()
}
