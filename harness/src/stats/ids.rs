//! Which values cannot be compared, since the golden does not repeat them: ids, times, random
//! numbers and prose. Only their types are compared, and a golden keeps no more of them.

use super::numbers::Scale;
use crate::role::{ARGUMENTS, Tally, VALUES, marker, members, set_of, split_part};
use std::collections::{BTreeMap, BTreeSet};

/// Values are ids if two samples of a task share one less often than this.
const SELDOM: f64 = 0.1;
/// A part is prose if this share of its texts are long.
const OFTEN_LONG: f64 = 0.2;
/// Numbers that do not repeat are random if a task's samples lie further apart than this, which is
/// a factor of about 1.9. A measurement with less noise is compared.
const FAR_APART: f64 = 0.25;
/// More paths than this that each occur once are data used as keys.
const MOST_LONE_PATHS: usize = 16;

pub const NEVER_REPEATS: &str = "its values do not repeat";
pub const PROSE: &str = "it is prose";

pub type ValueCounts = BTreeMap<String, u32>;

/// How one part's values are read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hidden {
    /// Why its texts count only as text, if they do.
    pub text: Option<&'static str>,
    /// Whether its numbers count only as numbers.
    pub numbers: bool,
}

fn is_kept_text(member: &str) -> bool {
    member.starts_with('\'')
}

fn is_kept_number(member: &str) -> bool {
    member.starts_with(|it: char| it == '-' || it.is_ascii_digit())
}

pub fn has_json_values(name: &str) -> bool {
    [VALUES, ARGUMENTS].contains(&split_part(name).0)
}

impl Hidden {
    /// `tasks` has the part's counts before and after, where a side has any.
    pub fn of(tasks: &[[Option<&ValueCounts>; 2]]) -> Hidden {
        let count = |side: usize, is_counted: &dyn Fn(&str) -> bool| -> f64 {
            let all = tasks.iter().filter_map(|sides| sides[side]).flatten();
            all.filter(|(value, _)| members(value).any(is_counted))
                .map(|(_, it)| f64::from(*it))
                .sum()
        };
        let in_golden = |member: &str| count(0, &|it| it == member);
        let anywhere = |member: &str| in_golden(member) + count(1, &|it| it == member) > 0.0;
        let long = in_golden(marker::LONG_TEXT);
        let text = if long > 0.0 && long >= OFTEN_LONG * (long + count(0, &is_kept_text)) {
            Some(PROSE)
        } else {
            let is_lost = anywhere(marker::TEXT) || in_golden(marker::TIME_TEXT) > 0.0;
            (is_lost || never_repeats(tasks, is_kept_text)).then_some(NEVER_REPEATS)
        };
        let is_lost = anywhere(marker::NUMBER) || in_golden(marker::RANDOM_NUMBER) > 0.0;
        Hidden { text, numbers: is_lost || never_repeats(tasks, is_kept_number) }
    }

    /// What a member counts as.
    pub fn read<'a>(&self, member: &'a str) -> &'a str {
        let is_text =
            [marker::LONG_TEXT, marker::TIME_TEXT].contains(&member) || is_kept_text(member);
        match member {
            _ if self.text.is_some() && is_text => marker::TEXT,
            _ if self.numbers && (is_kept_number(member) || member == marker::RANDOM_NUMBER) => {
                marker::NUMBER
            }
            _ => member,
        }
    }
}

fn never_repeats(tasks: &[[Option<&ValueCounts>; 2]], is_counted: fn(&str) -> bool) -> bool {
    let (mut shared, mut chances) = (0.0, 0.0);
    let mut in_tasks: BTreeMap<&str, usize> = BTreeMap::new();
    for before in tasks.iter().filter_map(|sides| sides[0]) {
        let (mut counts, mut samples) = (BTreeMap::<&str, f64>::new(), 0.0);
        for (value, &count) in before.iter().filter(|(value, _)| members(value).any(is_counted)) {
            samples += f64::from(count);
            for member in members(value).filter(|it| is_counted(it)) {
                *counts.entry(member).or_default() += f64::from(count);
            }
        }
        shared += counts.values().map(|count| count * (count - 1.0)).sum::<f64>();
        chances += counts.values().map(|count| count * (samples - 1.0)).sum::<f64>();
        counts.keys().for_each(|member| *in_tasks.entry(member).or_default() += 1);
    }
    if chances > 0.0 {
        return shared < SELDOM * chances;
    }
    // With one sample a task, a value can repeat only in another task or on the other side.
    for after in tasks.iter().filter_map(|sides| sides[1]) {
        for member in after.keys().flat_map(|value| members(value)) {
            in_tasks.entry(member).and_modify(|count| *count += 1);
        }
    }
    let repeated: usize = in_tasks.values().filter(|&&count| count > 1).sum();
    (repeated as f64) < SELDOM * in_tasks.values().sum::<usize>() as f64
}

/// Whether the golden's numbers at the part `name` are random. Each slice is one task's, sorted.
pub fn is_random<'a>(name: &str, golden: impl Iterator<Item = (&'a Tally, &'a [f64])>) -> bool {
    let (mut shared, mut chances, mut tasks) = (0, 0, Vec::new());
    for (tally, sorted) in golden {
        if is_marked_random(tally, name) {
            return true;
        }
        shared +=
            sorted.chunk_by(|a, b| a == b).map(|run| run.len() * (run.len() - 1)).sum::<usize>();
        chances += sorted.len() * sorted.len().saturating_sub(1);
        tasks.extend((!sorted.is_empty()).then_some(("", [sorted, &[][..]])));
    }
    (shared as f64) < SELDOM * chances as f64 && {
        let (scale, tables) = Scale::of(&tasks, false, 0.0);
        scale.golden_spread(&tables, Scale::USUAL_REACH) > FAR_APART
    }
}

pub fn is_marked_random(tally: &Tally, name: &str) -> bool {
    let mut values = tally.parts.values.get(name).into_iter().flat_map(ValueCounts::keys);
    values.any(|value| members(value).any(|it| it == marker::RANDOM_NUMBER))
}

/// A part's numbers. The first of a reply's own are stored under their bare paths.
pub fn numbers_of<'a>(tally: &'a Tally, name: &str) -> &'a [f64] {
    let bare = || name.strip_prefix("values.").and_then(|path| tally.numbers.get(path));
    tally.parts.numbers.get(name).or_else(bare).map_or(&[], Vec::as_slice)
}

/// Drops from a recording what no comparison would read, so that it does not grow with each sample.
pub fn forget_ids(tallies: &mut [&mut Tally]) {
    let mut places: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (at, tally) in tallies.iter().enumerate() {
        for name in tally.parts.values.keys().filter(|name| has_json_values(name)) {
            places.entry(name.clone()).or_default().push(at);
        }
    }
    let is_lone = |(name, places): (&String, &Vec<usize>)| {
        let [at] = places[..] else { return None };
        let parts = &tallies[at].parts;
        (parts.samples > 2 && parts.having(name) == 1).then(|| (name.clone(), at))
    };
    let lone: Vec<(String, usize)> = places.iter().filter_map(is_lone).collect();
    for (name, at) in lone.iter().filter(|_| lone.len() > MOST_LONE_PATHS) {
        tallies[*at].parts.values.remove(name);
        tallies[*at].parts.numbers.retain(|number, _| !crate::role::is_under(number, name));
        places.remove(name);
    }
    for (name, places) in &places {
        forget_part(tallies, name, places);
    }
    let ids: BTreeSet<String> = tallies.iter().flat_map(|it| it.steps.keys().cloned()).collect();
    for id in ids {
        forget_ids(&mut Vec::from_iter(tallies.iter_mut().filter_map(|it| it.steps.get_mut(&id))));
    }
}

fn forget_part(tallies: &mut [&mut Tally], name: &str, places: &[usize]) {
    let having = || places.iter().map(|&at| &*tallies[at]);
    // One sample a task cannot show what repeats, and is no growth.
    if having().all(|it| it.parts.having(name) < 2) {
        return;
    }
    let hidden = Hidden::of(&Vec::from_iter(having().map(|it| [it.parts.values.get(name), None])));
    let is_random = is_random(name, having().map(|it| (it, numbers_of(it, name))));
    let kept = |member| match hidden.read(member) {
        marker::TEXT if hidden.text == Some(PROSE) => marker::LONG_TEXT,
        marker::NUMBER if is_random => marker::RANDOM_NUMBER,
        other => other,
    };
    let mut all = Vec::new();
    for tally in having() {
        let mut counts = ValueCounts::new();
        for (value, count) in &tally.parts.values[name] {
            *counts.entry(set_of(&members(value).map(kept).collect())).or_default() += count;
        }
        all.push(counts);
    }
    for (&at, counts) in places.iter().zip(all) {
        let tally = &mut *tallies[at];
        tally.parts.values.insert(name.into(), counts);
        if is_random && tally.parts.numbers.remove(name).is_none() {
            name.strip_prefix("values.").and_then(|path| tally.numbers.remove(path));
        }
    }
}
