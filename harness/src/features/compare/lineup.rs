//! The versions and carriers that `compare` was asked for, as cells to replay.

use crate::error::{Error, Result};
use crate::gate::{command, covers};
use crate::project::{Project, definition_on};
use crate::replay::Loaded;
use crate::role::{Definition, History, NamedCarrier, Record, Role};
use crate::store::goldens;
use semver::Version;

/// A recorded version, or the role as it stands.
#[derive(Clone, Debug, PartialEq)]
pub enum Which {
    Current,
    Recorded(Version),
}

/// One version on one carrier.
pub struct CellSpec {
    pub version: String,
    pub definition: Definition,
    pub carrier: NamedCarrier,
    /// A golden that has every task of the suite, and may hold this very cell.
    pub golden: Option<Record>,
}

/// Each version on each carrier, in the order asked. With no `carriers`, each version has its own.
pub fn lineup(
    project: &Project,
    Loaded { role, history }: &Loaded,
    versions: &[Which],
    carriers: &[String],
) -> Result<Vec<CellSpec>> {
    let named = carriers.iter().map(|name| definition_on(project, &role.name, name));
    let named = named.collect::<Result<Vec<_>>>()?;
    let mut specs: Vec<CellSpec> = Vec::new();
    for which in if versions.is_empty() { &[Which::Current] } else { versions } {
        let more = match which {
            Which::Current => current(role, history, &named)?,
            Which::Recorded(version) => {
                let history = goldens::history_at(&project.root, &role.name, version)?;
                recorded(project, role, &history, &named)?
            }
        };
        for spec in more {
            let is_it = |it: &CellSpec| it.version == spec.version && it.carrier == spec.carrier;
            if !specs.iter().any(is_it) {
                specs.push(spec);
            }
        }
    }
    if specs.len() < 2 {
        let known = crate::error::suggest("", project.carriers.keys().map(String::as_str));
        return Err(Error::input("one version on one carrier leaves nothing to compare").remedy(
            format!(
                "name two carriers or two versions, as in {} --carrier A --carrier B ({known})",
                command("compare", &role.name)
            ),
        ));
    }
    Ok(specs)
}

fn usable_golden(role: &Role, history: &History) -> Result<Option<Record>> {
    Ok(match history.golden() {
        Some(golden) if covers(golden, role)? => Some(golden.clone()),
        _ => None,
    })
}

fn current(
    role: &Role,
    history: &History,
    named: &[(Definition, NamedCarrier)],
) -> Result<Vec<CellSpec>> {
    let is_edited = history.latest.as_ref().is_some_and(|latest| {
        let is_recorded = |carrier: &NamedCarrier| {
            let fingerprint = role.definition.fingerprint(&carrier.spec);
            latest.baseline(&carrier.name, &carrier.spec).fingerprint == fingerprint
        };
        latest.version == role.version && !role.carriers.iter().any(is_recorded)
    });
    let version = format!("{}{}", role.version, if is_edited { "+edited" } else { "" });
    let golden = usable_golden(role, history)?;
    let own = role.carriers.iter().map(|it| (role.definition.clone(), it.clone()));
    let cells = if named.is_empty() { own.collect() } else { named.to_vec() };
    let spec = |(definition, carrier)| CellSpec {
        version: version.clone(),
        definition,
        carrier,
        golden: golden.clone(),
    };
    Ok(cells.into_iter().map(spec).collect())
}

fn recorded(
    project: &Project,
    role: &Role,
    history: &History,
    named: &[(Definition, NamedCarrier)],
) -> Result<Vec<CellSpec>> {
    let record = history.latest.as_ref().expect("a history at a version holds that version");
    // Decoding parameters are part of a version, so it keeps those that it had on that model.
    let as_recorded = |(_, carrier): &(Definition, NamedCarrier)| {
        let own = record.carriers.iter().find(|carrier_record| {
            carrier_record.name == carrier.name
                && carrier_record.carrier.is_same_model(&carrier.spec)
        });
        own.map_or_else(|| carrier.clone(), |carrier_record| project.carrier_of(carrier_record))
    };
    let carriers: Vec<NamedCarrier> = match named {
        [] => record
            .carriers
            .iter()
            .map(|carrier_record| project.carrier_of(carrier_record))
            .collect(),
        _ => named.iter().map(as_recorded).collect(),
    };
    let golden = usable_golden(role, history)?;
    let spec = |carrier| CellSpec {
        version: record.version.to_string(),
        definition: record.definition.clone(),
        carrier,
        golden: golden.clone(),
    };
    Ok(carriers.into_iter().map(spec).collect())
}
