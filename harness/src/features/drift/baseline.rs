//! What a carrier's nights are compared with, so that a patch's own move is never taken for drift.

use super::history_file;
use super::nights::Nights;
use super::result::Shift;
use crate::command::StandingDrift;
use crate::error::Result;
use crate::project::{Project, changed_code};
use crate::replay::Loaded;
use crate::role::{CarrierRecord, CarrierSpec, Definition, Record, Renderer, Role, hash};
use crate::store::goldens;

/// One carrier of a role's highest recorded version, and the version that is replayed on it.
pub struct Baseline {
    pub carrier: String,
    pub id: String,
    /// The golden, or a patch that has a baseline of its own.
    pub record: Record,
    place: usize,
}

impl Baseline {
    /// One for each recorded carrier. None without a golden.
    pub fn all(project: &Project, loaded: &Loaded, nights: &Nights) -> Result<Vec<Baseline>> {
        let Loaded { role, history } = loaded;
        let Some((latest, golden)) = history.latest.as_ref().zip(history.golden()) else {
            return Ok(Vec::new());
        };
        let mut line = as_counted(project, &role.name, golden)?;
        for version in goldens::versions(&project.root, &role.name)? {
            if golden.version < version && version <= latest.version {
                line.push(goldens::read(&project.root, &role.name, &version)?);
            }
        }
        let mut all: Vec<Baseline> = Vec::new();
        for (place, carrier_record) in latest.carriers.iter().enumerate() {
            let mut baseline = Baseline::choose(project, &line, carrier_record, nights)
                .unwrap_or_else(|| Baseline::of(&carrier_record.name, latest, place));
            // Two names for one carrier each keep their own nights.
            if all.iter().any(|it| it.id == baseline.id) {
                baseline.id = hash::short(&(&baseline.id, &carrier_record.name));
            }
            all.push(baseline);
        }
        Ok(all)
    }

    fn of(carrier: &str, record: &Record, place: usize) -> Baseline {
        let id = hash::short(&(record.identity(), &record.carriers[place].fingerprint));
        Baseline { carrier: carrier.into(), id, record: record.clone(), place }
    }

    /// The earliest version of `line` that can still be replayed on this carrier. It gives way to a
    /// patch that was accepted while it stood shifted: that patch has mended the drift.
    fn choose(
        project: &Project,
        line: &[Record],
        on: &CarrierRecord,
        nights: &Nights,
    ) -> Option<Baseline> {
        let mut chosen: Option<Baseline> = None;
        let used = carriers(&line.last()?.definition, &on.carrier);
        for record in line {
            let had = carriers(&record.definition, &on.carrier);
            let can_stand = used.iter().all(|(_, spec)| had.iter().any(|it| it.1 == *spec))
                && had.iter().all(|(of, spec)| {
                    // Code that was edited after the highest version is replayed from git.
                    used.iter().any(|it| {
                        it.1 == *spec
                            && (it.0.watch == of.watch
                                || changed_code(&project.root, of, spec).is_none())
                    })
                });
            let Some(place) = record.carriers.iter().position(|it| it.carrier == on.carrier) else {
                continue;
            };
            let mends = |old: &Baseline| {
                old.shift(nights).is_some()
                    && old.record.version < record.version
                    && nights.last_on(&old.id).is_some_and(|it| it.at < record.recorded_at)
                    && record.carriers[place].fingerprint != old.carrier_record().fingerprint
                    && !record.carriers[place].tasks.is_empty()
            };
            if can_stand && chosen.as_ref().is_none_or(mends) {
                chosen = Some(Baseline::of(&on.name, record, place));
            }
        }
        chosen
    }

    pub fn carrier_record(&self) -> &CarrierRecord {
        &self.record.carriers[self.place]
    }

    /// The shift that stands, unless it is only a notice.
    fn shift<'a>(&self, nights: &'a Nights) -> Option<&'a Shift> {
        nights.last_on(&self.id)?.shift.as_ref().filter(|it| !it.is_small)
    }

    /// For each task, what the history knows it by. A new wording or scorer gives a new key.
    pub fn keys(&self, role: &Role) -> Result<Vec<String>> {
        let (renderer, scorer) = (Renderer::new(&self.record.definition)?, role.scorer.hash());
        let hashes = role.tasks.iter().map(|it| (&it.id, renderer.task_hash(it, &role.scorer)));
        Ok(hashes.map(|task| hash::short(&(task, &scorer))[..10].into()).collect())
    }
}

/// A golden that restores a patch holds the counts of an earlier definition. It then stands
/// for both: that definition with those counts, and a patch of it.
fn as_counted(project: &Project, role: &str, golden: &Record) -> Result<Vec<Record>> {
    let (mut origin, mut patch) = (golden.clone(), None);
    while let Some(version) = origin.restores.as_ref().filter(|it| **it < origin.version) {
        let history = goldens::history_at(&project.root, role, version)?;
        let Some(earlier) = history.golden() else { break };
        patch = patch.or(history.latest.as_ref().and_then(|it| it.patch.clone()));
        origin = earlier.clone();
    }
    if patch.is_none() {
        return Ok(vec![golden.clone()]);
    }
    let mut counted = Record { definition: origin.definition.clone(), ..golden.clone() };
    for carrier_record in &mut counted.carriers {
        let earlier = origin.baseline(&carrier_record.name, &carrier_record.carrier);
        (carrier_record.carrier, carrier_record.fingerprint) =
            (earlier.carrier.clone(), earlier.fingerprint.clone());
    }
    Ok(vec![counted, Record { patch, ..golden.clone() }])
}

/// Each carrier that a replay calls, with what it runs: in a pipeline, those of its steps.
fn carriers<'a>(
    of: &'a Definition,
    own: &'a CarrierSpec,
) -> Vec<(&'a Definition, &'a CarrierSpec)> {
    let steps = of.pipeline.iter().flat_map(|it| &it.steps);
    steps.flat_map(|it| carriers(&it.definition, &it.carrier)).chain([(of, own)]).collect()
}

pub fn reported(project: &Project, loaded: &Loaded) -> Result<Option<StandingDrift>> {
    let Loaded { role, history } = loaded;
    let nights = history_file::read(&project.root, &role.name)?;
    let Some(latest) = history.latest.as_ref().filter(|_| !nights.entries.is_empty()) else {
        return Ok(None);
    };
    let of = |(baseline, carrier_record): (&Baseline, &CarrierRecord)| {
        let mut prints = role.carriers.iter().map(|it| role.definition.fingerprint(&it.spec));
        let began = baseline.shift(&nights)?.began.clone();
        Some(StandingDrift {
            began,
            is_unedited: prints.any(|it| it == carrier_record.fingerprint),
        })
    };
    let baselines = Baseline::all(project, loaded, &nights)?;
    let all = baselines.iter().zip(&latest.carriers).filter_map(of);
    Ok(all.min_by_key(|it| (!it.is_unedited, it.began.clone())))
}
