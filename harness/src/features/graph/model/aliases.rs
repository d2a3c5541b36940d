//! Which names of one type stand for one thing.
//!
//! Nodes keep the names that they came with, and the groups are worked out from those and from
//! people's rulings. So no merge depends on the order of arrival, and each can be undone.

use super::entity::Entity;
use crate::stats::disjoint_sets::root;
use regex::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

/// Prefixes that name a model's own maker. Any other may be a host with a build of its own.
const MAKERS: [&str; 9] = [
    "openai",
    "anthropic",
    "google",
    "gemini",
    "googleai",
    "models",
    "mistral",
    "mistralai",
    "xai",
];

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    let date = r"20\d\d-?\d\d-?\d\d|\d\d-20\d\d|\d\d-\d\d|\d{4}|00\d";
    Regex::new(&format!(r"[-_@:]({date})(?-u:\b)")).expect("the pattern is valid")
});

/// A person's word on two names.
#[derive(Clone, Debug, PartialEq)]
pub struct AliasDecision {
    pub names: [String; 2],
    pub is_same: bool,
}

/// The names of one type.
pub struct Names<'a> {
    pub kind: &'a str,
    pub all: BTreeSet<&'a str>,
    /// Those that the project itself uses.
    pub declared: BTreeSet<&'a str>,
    pub rulings: &'a [AliasDecision],
}

/// The names of one entity. The first is the one that it goes by.
pub type AliasGroup<'a> = Vec<&'a str>;

/// Names with the same key are certainly one.
pub fn key(kind: &str, name: &str) -> String {
    if kind != Entity::MODEL && kind != Entity::ROLE {
        let name = icu_normalizer::ComposingNormalizerBorrowed::new_nfc().normalize(name);
        let word = |it: &str| if is_opaque(it) { it.into() } else { it.to_lowercase() };
        return Vec::from_iter(name.split_whitespace().map(word)).join(" ");
    }
    let lower = name.trim().to_lowercase();
    let mut rest = lower.as_str();
    while let Some((maker, model)) = rest.split_once('/')
        && kind == Entity::MODEL
        && MAKERS.contains(&maker)
    {
        rest = model;
    }
    rest.into()
}

/// In a generated id, such as `dQw4w9WgXcQ`, case tells one from another.
fn is_opaque(word: &str) -> bool {
    let is_mixed = |run: &str| {
        let has = |kind: fn(char) -> bool| run.chars().skip(1).any(kind);
        run.len() >= 6
            && has(char::is_numeric)
            && has(char::is_uppercase)
            && has(char::is_lowercase)
    };
    word.split(|it: char| !it.is_alphanumeric()).any(is_mixed)
}

/// Names of models or roles with the same likeness may be one.
fn likeness(kind: &str, name: &str) -> String {
    let mut name = key(kind, name);
    if kind == Entity::MODEL {
        let model = name.rsplit('/').next().unwrap_or_default();
        let hosted = model.split_once(':').filter(|(maker, _)| MAKERS.contains(maker));
        let model = hosted.map_or(model, |(_, model)| model);
        name = DATE.replace_all(model.trim_end_matches("latest"), "").into();
    }
    name.chars().filter(|it| it.is_alphanumeric()).collect()
}

impl<'a> Names<'a> {
    fn snapshot(&self, name: &str) -> Option<String> {
        let dates = (self.kind == Entity::MODEL).then(|| DATE.captures_iter(name))?;
        let digits: String = dates.map(|it| it[1].replace('-', "")).collect();
        Some(digits).filter(|it| !it.is_empty())
    }

    /// Why two groups can never be one, whatever a person says.
    pub fn obstacle(&self, one: &[&str], other: &[&str]) -> Option<String> {
        let dated = |group: &[&str]| {
            group.iter().find_map(|name| Some((name.to_string(), self.snapshot(name)?)))
        };
        if let (Some((a, first)), Some((b, second))) = (dated(one), dated(other))
            && first != second
        {
            return Some(format!(
                "`{a}` and `{b}` are two dated snapshots, which are never merged"
            ));
        }
        let own = |group: &[&str]| {
            let is_own =
                |name: &&&str| self.kind != Entity::MODEL && self.declared.contains(**name);
            group.iter().find(is_own).map(|name| name.to_string())
        };
        Some(format!(
            "`{}` and `{}` are two {}s of this project",
            own(one)?,
            own(other)?,
            self.kind
        ))
    }

    fn may_join(&self, one: &[&str], other: &[&str]) -> bool {
        let parts = |AliasDecision { names: [a, b], is_same }: &AliasDecision| {
            let spans = |a: &str, b: &str| one.contains(&a) && other.contains(&b);
            !is_same && (spans(a, b) || spans(b, a))
        };
        !self.rulings.iter().any(parts) && self.obstacle(one, other).is_none()
    }

    pub fn groups(&self) -> Vec<AliasGroup<'a>> {
        let mut groups: Vec<AliasGroup> = self.all.iter().map(|name| vec![*name]).collect();
        let mut place: BTreeMap<&str, usize> = self.all.iter().copied().zip(0..).collect();
        let ruled = self.rulings.iter().filter(|it| it.is_same);
        let mut pairs: Vec<(&str, &str)> = ruled.map(|it| (&*it.names[0], &*it.names[1])).collect();
        let mut by_key: BTreeMap<String, AliasGroup> = BTreeMap::new();
        for name in &self.all {
            let alike = by_key.entry(key(self.kind, name)).or_default();
            pairs.extend(alike.iter().map(|other| (*other, *name)));
            alike.push(name);
        }
        for (one, other) in pairs {
            if let (Some(&into), Some(&from)) = (place.get(one), place.get(other))
                && into != from
                && self.may_join(&groups[into], &groups[from])
            {
                let moved = std::mem::take(&mut groups[from]);
                place.extend(moved.iter().map(|name| (*name, into)));
                groups[into].extend(moved);
            }
        }
        groups.retain(|group| !group.is_empty());
        for group in &mut groups {
            group.sort_by_cached_key(|name| {
                let is_usual = match self.kind {
                    Entity::MODEL | Entity::ROLE => *name == key(self.kind, name),
                    _ => name.contains(char::is_uppercase) && name.contains(char::is_lowercase),
                };
                (!self.declared.contains(name), !is_usual, name.len(), *name)
            });
        }
        groups.sort();
        groups
    }

    /// As few pairs as join all that `lookalikes` join, the earlier ones first. Each of those has two lists of names.
    pub fn proposals_among(&self, lookalikes: &[[Vec<String>; 2]]) -> Vec<[&'a str; 2]> {
        let groups = self.groups();
        let places =
            groups.iter().zip(0..).flat_map(|(group, at)| group.iter().map(move |it| (*it, at)));
        let place: BTreeMap<&'a str, usize> = places.collect();
        let mut parents: Vec<usize> = (0..groups.len()).collect();
        let mut proposals = Vec::new();
        for sides in lookalikes {
            let [ones, others] = sides.each_ref().map(|side| {
                Vec::from_iter(side.iter().filter_map(|name| place.get_key_value(name.as_str())))
            });
            // A pair has the names that were compared, so that settling one review changes no other's id.
            for (&name, &other) in others {
                let may_be =
                    |one: usize| one == other || self.may_join(&groups[one], &groups[other]);
                let Some(&(&first, &one)) = ones.iter().find(|it| may_be(*it.1)) else { continue };
                let (into, from) = (root(&mut parents, one), root(&mut parents, other));
                if into != from {
                    parents[from] = into;
                    proposals.push([first, name]);
                }
            }
        }
        proposals
    }

    /// Pairs of models or roles that may be one, each by the name that it goes by.
    pub fn proposals(&self) -> Vec<[&'a str; 2]> {
        let mut alike: BTreeMap<String, Vec<AliasGroup>> = BTreeMap::new();
        for group in self.groups() {
            alike.entry(likeness(self.kind, group[0])).or_default().push(group);
        }
        let mut proposals = Vec::new();
        for mut groups in alike.into_values().filter(|it| it.len() > 1) {
            groups.sort_by_key(|group| (group[0].len(), group[0]));
            // One proposal a name: with its plainest lookalike.
            for (at, group) in groups.iter().enumerate() {
                let plainest = groups[..at].iter().find(|other| self.may_join(other, group));
                proposals.extend(plainest.map(|other| [other[0], group[0]]));
            }
        }
        proposals
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn models<'a>(all: &[&'a str], rulings: &'a [AliasDecision]) -> Names<'a> {
        let all = all.iter().copied().collect();
        Names { kind: Entity::MODEL, all, declared: BTreeSet::new(), rulings }
    }

    #[test]
    fn case_and_a_makers_prefix_are_certain_and_a_hosts_is_not() {
        let names =
            models(&["openai/gpt-4o", "GPT-4o", "gpt-4o", "azure/gpt-4o", "gpt-4o-mini"], &[]);
        assert_eq!(names.groups()[1], ["gpt-4o", "GPT-4o", "openai/gpt-4o"]);
        assert_eq!(names.proposals(), [["gpt-4o", "azure/gpt-4o"]]);
    }

    #[test]
    fn snapshots_stay_apart_even_through_an_undated_name() {
        let snapshots = [
            ["gpt-4o", "gpt-4o-2024-05-13", "gpt-4o-2024-08-06"],
            ["gpt-4", "gpt-4-0314", "gpt-4-0613"],
            ["claude-3-5-sonnet", "claude-3-5-sonnet-20240620", "claude-3-5-sonnet@20241022"],
            ["gemini-1.5-pro", "gemini-1.5-pro-001", "gemini-1.5-pro-002"],
            ["command-r", "command-r-03-2024", "command-r-08-2024"],
        ];
        for all @ [plain, early, late] in snapshots {
            assert_eq!(models(&all, &[]).proposals(), [[plain, early], [plain, late]]);
            let same =
                |name: &str| AliasDecision { names: [plain.into(), name.into()], is_same: true };
            let rulings = [same(early), same(late)];
            assert_eq!(models(&all, &rulings).groups(), [vec![plain, early], vec![late]]);
        }
    }
}
