//! Which measures a comparison compared, which of them shifted, and what the replies held beside them.

use super::all_series::{has_json, is_random, value_name};
use super::comparison::{Coverage, Decision, Measured, NotCompared, Pair};
use super::ids::NEVER_REPEATS;
use super::parts;
use super::series::measured_pairs;
use super::wording::has_meaning;
use crate::role::{
    ANSWERED, ARGUMENTS, FIELDS, FORM, INPUT_TOKENS, JUDGE, LAYOUT, MEANING, MEASURE_NAMES,
    OUTPUT_CHARACTERS, OUTPUT_TOKENS, SCHEMA, STEPS, Settings, TOOL_CALL, TOOL_ORDER, TOOLS, Tally,
    VALUES, VERDICT, WORDING, marker, measure_of, members, split_part,
};
use std::collections::{BTreeMap, BTreeSet};

const IGNORED: &str = "`ignore` names it";
const NOT_ASKED_FOR: &str = "`also` does not name it";
pub const NOT_RECORDED: &str = "the golden lacks it, and `record` adds it";
/// A field that is in this share of a golden's replies is one that their readers count on.
const NEARLY_ALWAYS: f64 = 0.95;

/// The measures with parts that a tally's replies held, whether or not they were read.
fn held(tally: &Tally) -> BTreeSet<&str> {
    let names = tally.parts.values.keys().chain(tally.parts.numbers.keys());
    let mut held: BTreeSet<&str> =
        names.map(|name| measure_of(name)).filter(|it| *it != STEPS).collect();
    held.extend(has_json(tally).then_some(VALUES));
    if tally.lacks_parts()
        && tally.outcomes.contains_key(ANSWERED)
        && !tally.facets.contains_key(FORM)
    {
        held.extend([WORDING, LAYOUT]);
    }
    if held.contains(TOOLS) || tally.facets.get(FORM).is_some_and(|it| it.contains_key(TOOL_CALL)) {
        held.extend([TOOLS, TOOL_ORDER, ARGUMENTS]);
    }
    held.extend(
        (tally.parts.samples == 0 && tally.numbers.contains_key(OUTPUT_TOKENS))
            .then_some(INPUT_TOKENS),
    );
    held
}

fn listed(whys: BTreeMap<String, &str>) -> Vec<NotCompared> {
    whys.into_iter().map(|(measure, why)| NotCompared { measure, why: why.into() }).collect()
}

/// The measures that would be gated, had a golden's samples been read for them.
pub fn unrecorded<'a>(
    golden: impl Iterator<Item = &'a Tally> + Clone,
    settings: &Settings,
) -> Vec<NotCompared> {
    let lacks = |tally: &'a Tally| match tally.lacks_parts() {
        true => {
            let asked_for =
                [WORDING, MEANING, LAYOUT].into_iter().filter(|it| settings.also.contains(*it));
            held(tally).into_iter().chain(asked_for).collect()
        }
        false => {
            let lacking = [(WORDING, tally.lacks_prose()), (MEANING, tally.lacks_meaning())];
            Vec::from_iter(lacking.into_iter().filter(|it| it.1).map(|it| it.0))
        }
    };
    let lacking = BTreeSet::from_iter(golden.clone().flat_map(lacks)).into_iter();
    let lacking = lacking.filter(|it| settings.gates_in(it, golden.clone()));
    listed(lacking.map(|name| (name.into(), NOT_RECORDED)).collect())
}

impl Coverage {
    /// Where only the outcomes of these tallies are compared.
    pub fn of_outcomes<'a>(
        tallies: impl Iterator<Item = &'a Tally>,
        decision: Decision,
        why: &str,
    ) -> Coverage {
        let all = tallies.flat_map(|it| {
            held(it).into_iter().chain(it.facets.keys().chain(it.numbers.keys()).map(|it| &**it))
        });
        Coverage {
            compared: vec![VERDICT.into()],
            not_compared: listed(
                BTreeSet::from_iter(all).into_iter().map(|name| (name.into(), why)).collect(),
            ),
            shifted: Vec::from_iter((decision == Decision::Shifted).then(|| VERDICT.into())),
            gone: Vec::new(),
        }
    }

    /// `verdicts` is what the outcomes alone came to.
    pub(super) fn of(
        all: &[Pair],
        settings: &Settings,
        verdicts: Decision,
        measures: &[Measured],
    ) -> Coverage {
        let pairs = measured_pairs(all);
        if pairs.is_empty() {
            let tallies = all.iter().flat_map(|it| [it.before, it.after]);
            return Coverage::of_outcomes(tallies, verdicts, "the two sides were not read alike");
        }
        let are_read = parts::are_read(&pairs);
        let tallies = || pairs.iter().flat_map(|it| [it.before, it.after]);
        let (mut compared, mut whys) = (BTreeSet::from([VERDICT]), BTreeMap::new());

        let mut whole = BTreeSet::from([FORM]);
        whole.extend(tallies().flat_map(|it| it.facets.keys().map(|it| &**it)));
        let both = |name: &&str| {
            pairs
                .iter()
                .any(|it| [it.before, it.after].iter().all(|it| it.numbers.contains_key(*name)))
        };
        let units = [OUTPUT_TOKENS, OUTPUT_CHARACTERS];
        let measured_unit =
            units.into_iter().find(|unit| measures.iter().any(|it| it.name == *unit));
        whole.extend(measured_unit.or_else(|| units.into_iter().find(both)));
        if !are_read {
            let names = pairs.iter().flat_map(|it| it.before.numbers.keys().map(|it| &**it));
            whole.extend(
                BTreeSet::from_iter(names)
                    .into_iter()
                    .filter(|it| !units.contains(it))
                    .filter(both),
            );
        }
        for name in whole {
            match measures.iter().find(|it| it.name == name) {
                _ if settings.ignores(name) => drop(whys.insert(name.to_owned(), IGNORED)),
                Some(it) if it.behavior.is_none() && units.contains(&name) => {
                    whys.insert(name.into(), "the replies are short, and `also` does not name it");
                }
                Some(it) if it.behavior.is_none() => drop(whys.insert(name.to_owned(), IGNORED)),
                _ => drop(compared.insert(name)),
            }
        }

        let mut names: BTreeSet<&str> = tallies().flat_map(held).collect();
        names.extend(settings.also.contains(MEANING).then_some(MEANING));
        for name in names {
            let why = match name {
                _ if settings.ignores_part(name) => IGNORED,
                _ if !settings.gates_in(name, tallies()) => NOT_ASKED_FOR,
                _ if !are_read => NOT_RECORDED,
                WORDING if tallies().any(Tally::lacks_prose) => NOT_RECORDED,
                WORDING | MEANING
                    if !pairs.iter().any(|it| {
                        [it.before, it.after].iter().all(|it| it.parts.having(WORDING) > 0)
                    }) =>
                {
                    "no task has prose on both sides"
                }
                MEANING if tallies().any(Tally::lacks_meaning) => NOT_RECORDED,
                MEANING if !pairs.iter().any(|it| has_meaning(it)) => {
                    "another model embedded the golden, and `record` embeds it anew"
                }
                _ if split_part(name).0 == JUDGE && is_unheard(&pairs, name) => {
                    "most of its rulings cannot be read"
                }
                INPUT_TOKENS
                    if !pairs.iter().any(|it| {
                        [it.before, it.after].iter().all(|it| held(it).contains(name))
                    }) =>
                {
                    "one side counts no tokens"
                }
                _ => {
                    compared.insert(name);
                    continue;
                }
            };
            whys.insert(name.into(), why);
        }
        if compared.contains(WORDING) && !settings.also.contains(WORDING) {
            whys.insert(
                "wording.(terms)".into(),
                "one word for another only warns, since `also` does not name `wording`",
            );
        }
        let is_under_compared = |name: &&String| {
            !compared.contains(name.as_str()) && compared.contains(split_part(name).0)
        };
        whys.extend(
            settings.ignore.iter().filter(is_under_compared).map(|name| (name.clone(), IGNORED)),
        );
        if are_read {
            let hidden = hidden_parts(&pairs, settings).into_iter();
            whys.extend(hidden.filter(|(name, _)| compared.contains(split_part(name).0)));
        }

        let shifted = measures.iter().filter(|it| it.behavior == Some(Decision::Shifted));
        // A numeric field is reported under its own path, and is one of `values`.
        let shifted = shifted.map(|it| {
            let is_judge = tallies().any(|tally| tally.parts.having(&it.name) > 0);
            if are_read && !is_judge && !MEASURE_NAMES.contains(&&*it.name) {
                VALUES
            } else {
                &*it.name
            }
        });
        let shifted = shifted.chain((verdicts == Decision::Shifted).then_some(VERDICT)).collect();
        Coverage {
            gone: if are_read { gone_fields(&pairs, settings, measures) } else { Vec::new() },
            compared: in_order(compared),
            not_compared: listed(whys),
            shifted: in_order(shifted),
        }
    }
}

/// Whether most of what a judge said of the golden was no label.
fn is_unheard(pairs: &[&Pair], judge: &str) -> bool {
    let rulings = pairs.iter().filter_map(|it| it.before.parts.values.get(judge)).flatten();
    let lean = |(label, &count): (&String, &u32)| {
        if label.starts_with('(') { i64::from(count) } else { -i64::from(count) }
    };
    rulings.map(lean).sum::<i64>() > 0
}

fn in_order(names: BTreeSet<&str>) -> Vec<String> {
    let mut names = Vec::from_iter(names.into_iter().map(String::from));
    names.sort_by_key(|name| MEASURE_NAMES.iter().position(|it| it == name).unwrap_or(usize::MAX));
    names
}

/// The parts of which only the type is compared, or nothing.
fn hidden_parts(pairs: &[&Pair], settings: &Settings) -> BTreeMap<String, &'static str> {
    let reads_prose =
        settings.gates(MEANING) || settings.gates_in(WORDING, pairs.iter().map(|it| it.before));
    let mut whys = BTreeMap::new();
    for (name, places) in parts::places(pairs) {
        let own = Vec::from_iter(places.iter().map(|&at| pairs[at]));
        let counts = || own.iter().filter_map(|it| it.before.parts.values.get(name)).flatten();
        let has_long_text =
            counts().any(|(value, _)| members(value).any(|it| it == marker::LONG_TEXT));
        let why = match parts::hidden(pairs, name, &places).text {
            // Those that never occur twice are data used as keys, and too many to name.
            _ if counts().map(|(_, count)| u64::from(*count)).sum::<u64>() < 2 => None,
            _ if settings.ignores_part(name) => {
                (!settings.ignore.iter().any(|it| crate::role::is_under(name, it)))
                    .then_some(IGNORED)
            }
            None if is_random(&own, name) => Some(NEVER_REPEATS),
            None if has_long_text => (!reads_prose).then_some("some of it is prose"),
            why => why,
        };
        whys.extend(why.map(|why| (name.to_owned(), why)));
    }
    whys
}

/// With no schema to say what a reply has, a field that nearly always appeared is its contract.
fn gone_fields(pairs: &[&Pair], settings: &Settings, measures: &[Measured]) -> Vec<String> {
    let has_schema = pairs.iter().any(|it| it.before.facets.contains_key(SCHEMA));
    // Replies that are refused or cut off lack every field, and that is another shift.
    let is_still_json = 2 * pairs.iter().filter(|it| has_json(it.after)).count() > pairs.len();
    let fields =
        measures.iter().filter(|it| it.name == FIELDS && it.behavior == Some(Decision::Shifted));
    let rates = fields.filter(|_| !has_schema && is_still_json).flat_map(|it| &it.rates);
    let is_gone = |field: &String| {
        let name = value_name(field);
        !settings.ignores_field(field)
            && pairs.iter().any(|it| it.before.parts.having(&name) > 0)
            && pairs.iter().all(|it| it.after.parts.having(&name) == 0)
    };
    let gone = rates.filter(|it| it.before >= NEARLY_ALWAYS - 1e-9 && it.after == 0.0);
    gone.map(|it| it.name.clone()).filter(is_gone).collect()
}
