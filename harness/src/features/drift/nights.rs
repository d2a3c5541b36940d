//! A role's history of nights: what each leaves for the next, and what they come to.

use super::result::{Drift, Night, ServedChange, Shift};
use crate::gate::rules::{CARRIER_DRIFTED, SERVED_MODEL_CHANGED, UNDECIDED};
use crate::gate::{Behavior, Finding, Level, command, listed};
use crate::role::Settings;
use crate::role::{Role, Tally, serves_another};
use crate::stats::{DriftMonitor, Stretch};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// One night of one carrier, as the history keeps it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NightEntry {
    pub carrier: String,
    pub at: String,
    /// Tells the baseline from any other. Only nights of one baseline are pooled.
    pub baseline_id: String,
    #[serde(flatten)]
    pub night: Night,
    /// What was served before, if this night named a new model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub served_before: Option<BTreeSet<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shift: Option<Shift>,
    /// How many of the pooled nights that shift has lasted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lasted: Option<usize>,
    /// Kept only while the night is pooled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counts: Option<NightCounts>,
    /// Kept on the last night that drew some of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own_baseline: Option<OwnBaseline>,
}

/// The baseline of a patch that the golden cannot stand for, or of a golden that is too shallow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OwnBaseline {
    pub served: BTreeSet<String>,
    pub counts: NightCounts,
}

/// Tallies by their tasks' keys. Most tasks have one of a few, so each is written once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NightCounts(pub Vec<Alike>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alike {
    #[serde(flatten)]
    pub tally: Tally,
    /// Keys, with spaces between.
    tasks: String,
}

impl NightCounts {
    pub fn of(keys: &[String], tallies: &[Tally], settings: &Settings) -> NightCounts {
        let mut tallies = tallies.to_vec();
        settings.drop_ungated_prose(&mut Vec::from_iter(&mut tallies));
        let mut groups: BTreeMap<String, (&Tally, Vec<&str>)> = BTreeMap::new();
        for (key, tally) in keys.iter().zip(&tallies) {
            let text = serde_json::to_string(tally).expect("a tally is valid JSON");
            groups.entry(text).or_insert((tally, Vec::new())).1.push(key);
        }
        let alike = |(tally, keys): (&Tally, Vec<&str>)| Alike {
            tally: tally.clone(),
            tasks: keys.join(" "),
        };
        NightCounts(groups.into_values().map(alike).collect())
    }

    /// One for each key, and empty for a task that is new or reworded since.
    pub fn tallies(&self, keys: &[String]) -> Vec<Tally> {
        let all = self.0.iter().flat_map(|it| it.tasks.split(' ').map(|key| (key, &it.tally)));
        let by_key: HashMap<&str, &Tally> = all.collect();
        keys.iter().map(|key| by_key.get(&**key).copied().cloned().unwrap_or_default()).collect()
    }
}

/// Every night of one role, oldest first.
#[derive(Clone, Debug, Default)]
pub struct Nights {
    /// From the project's root.
    pub file: String,
    pub entries: Vec<NightEntry>,
}

impl Nights {
    fn on<'a>(&'a self, baseline_id: &str) -> impl DoubleEndedIterator<Item = &'a NightEntry> {
        self.entries.iter().filter(move |it| it.baseline_id == baseline_id)
    }

    /// The last night on a baseline that was no gap.
    pub fn last_on(&self, baseline_id: &str) -> Option<&NightEntry> {
        self.on(baseline_id).rfind(|it| it.night.gap.is_none())
    }

    pub fn own_baseline(&self, baseline_id: &str) -> Option<&OwnBaseline> {
        self.on(baseline_id).rev().find_map(|it| it.own_baseline.as_ref())
    }

    /// The date of the night so many before the next, among those that are pooled.
    pub fn pooled_date(&self, baseline_id: &str, nights_ago: usize) -> Option<&str> {
        let mut pooled = self.on(baseline_id).rev().filter(|it| it.counts.is_some());
        Some(&pooled.nth(nights_ago.checked_sub(1)?)?.night.date)
    }

    pub fn watch(&self, baseline_id: &str, keys: &[String]) -> DriftMonitor {
        let tallies = |it: &NightEntry| Some(it.counts.as_ref()?.tallies(keys));
        let nights: Vec<_> = self.on(baseline_id).filter_map(tallies).collect();
        let ongoing = self.last_on(baseline_id).and_then(|last| {
            let is_small = last.shift.as_ref()?.is_small;
            Some(Stretch { nights: last.lasted?.min(nights.len()), is_small })
        });
        DriftMonitor { nights, ongoing }
    }

    /// Adds a night, after which the last `pooled` nights of its baseline keep their counts.
    pub fn add(&mut self, entry: NightEntry, pooled: usize) {
        let mut room = pooled.saturating_sub(1);
        for old in self.entries.iter_mut().rev() {
            let is_alike = old.baseline_id == entry.baseline_id;
            if is_alike && entry.own_baseline.is_some() {
                old.own_baseline = None;
            }
            if entry.night.gap.is_some() {
                continue;
            }
            if is_alike && old.counts.is_some() {
                old.counts.take_if(|_| room == 0);
                room = room.saturating_sub(1);
            } else if !is_alike && old.carrier == entry.carrier {
                (old.counts, old.own_baseline) = (None, None);
            }
        }
        self.entries.push(entry);
    }

    /// The night on which the standing move began. A shift stores only its date, so this goes back
    /// from the night that first reported it, by as many nights as it had lasted then.
    fn onset(&self, baseline_id: &str) -> Option<&NightEntry> {
        let nights: Vec<_> = self.on(baseline_id).filter(|it| it.night.gap.is_none()).collect();
        let goes_on = |at: &usize| match (&nights[at - 1].shift, &nights[*at].shift) {
            (Some(old), Some(new)) => {
                old.began == new.began && (!new.is_new || old.is_small && !new.is_small)
            }
            _ => false,
        };
        let began = &nights.last()?.shift.as_ref()?.began;
        let reported = (1..nights.len()).rfind(|at| !goes_on(at)).unwrap_or(0);
        let lasted = nights[reported].lasted.unwrap_or(1).max(1);
        Some(nights[(reported + 1).saturating_sub(lasted)]).filter(|it| it.night.date == *began)
    }

    /// What the nights of a carrier show. A shift from another baseline than `baseline_id` is over.
    pub fn drift(&self, carrier: &str, baseline_id: &str, margin: f64) -> Drift {
        let entries = || self.entries.iter().filter(|it| it.carrier == carrier);
        let mut on_day: HashMap<&str, usize> = HashMap::new();
        entries().for_each(|it| *on_day.entry(&it.night.date).or_default() += 1);
        let time =
            |it: &NightEntry| (on_day.get(&*it.night.date) > Some(&1)).then(|| it.at.clone());
        let served_change = |it: &NightEntry| {
            let (date, after) = (it.night.date.clone(), it.night.served.clone());
            let (at, before) = (time(it), it.served_before.clone()?);
            Some(ServedChange { date, at, before, after })
        };
        let mut served_changes: Vec<ServedChange> = entries().filter_map(served_change).collect();
        served_changes
            .dedup_by(|a, b| (&a.date, &a.before, &a.after) == (&b.date, &b.before, &b.after));
        let is_gap = self.on(baseline_id).next_back().is_some_and(|it| it.night.gap.is_some());
        let shift = self.last_on(baseline_id).and_then(|it| it.shift.clone());
        Drift {
            file: self.file.clone(),
            margin,
            nights: entries().map(|it| Night { at: time(it), ..it.night.clone() }).collect(),
            began_at: self.onset(baseline_id).and_then(time),
            shift: shift.map(|it| Shift { is_new: it.is_new && !is_gap, ..it }),
            served_changes,
            artifacts: None,
        }
    }
}

/// What there is to say of the last night of `drift`. `next_minor` is what `accept` would record.
pub fn drift_findings(role: &Role, drift: &Drift, next_minor: &semver::Version) -> Vec<Finding> {
    let Some(last) = drift.nights.last().filter(|it| it.gap.is_none()) else { return Vec::new() };
    let mut findings = Vec::new();
    if let Some(shift) = &drift.shift {
        let news = match shift.is_new {
            true => "new".into(),
            false => format!("already reported on {}", shift.reported),
        };
        let since = format!("since {} ({news})", shift.began);
        let (accept, rule) = (command("accept", &role.name), CARRIER_DRIFTED);
        let effect = format!("records today's behavior as {next_minor}");
        let finding = if shift.is_small {
            let message = format!("the carrier has moved {since}, too little so far to be a shift");
            rule.finding_at(Level::Notice, message).next(
                "settle it:",
                accept + " --bump minor",
                effect,
            )
        } else {
            rule.finding(format!("the carrier has drifted {since}"))
                .next("acceptable?", accept, effect)
                .next("if not:", "pin the carrier to a dated model, or mend the prompt", "")
        };
        findings.push(match drift.artifacts {
            Some(1..) => {
                let impact =
                    format!("{} --since {}", command("graph impact", &role.name), shift.began);
                finding.next("affected:", impact, "")
            }
            _ => finding,
        });
    }
    if last.behavior == Behavior::Undecided {
        let message = format!("{} samples cannot tell whether the carrier drifted", last.samples);
        let fix = "add tasks, or raise samples under [gate] and record";
        findings.push(UNDECIDED.finding(message).next("settle it:", fix, ""));
    }
    findings
}

/// Says that the carrier serves a model that the baseline was not `recorded` on, and since when.
pub fn served_since(recorded: &BTreeSet<String>, drift: &Drift) -> Option<Finding> {
    let served = &drift.nights.last()?.served;
    let since = drift.served_changes.last().map(|it| format!(" since {}", it.date));
    let message = format!(
        "the carrier has served {}{}, and the baseline was recorded on {}",
        listed(served),
        since.unwrap_or_default(),
        listed(recorded)
    );
    serves_another(recorded, served).then(|| SERVED_MODEL_CHANGED.finding(message))
}
