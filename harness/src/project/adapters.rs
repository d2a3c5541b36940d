//! A role's adapters, read and checked against its versions.

use super::adapters_file;
use crate::error::{Error, Result};
use crate::gate::adapter::{Adapters, Mappings, Offer};
use crate::gate::contract;
use crate::role::{Adapter, Head};
use crate::store::goldens;
use semver::Version;
use std::path::Path;

/// A role's mappings, each known to fit its versions. With no file, it has none.
pub fn mappings(root: &Path, role: &str, offers: &[Offer]) -> Result<Mappings> {
    let Some(written) = adapters_file::read(root, role)? else {
        let canonical = offers.last().map_or(0, |offer| offer.version.major);
        return Ok(Mappings { canonical, ..Mappings::default() });
    };
    let adapters = Adapters { role, mappings: &written.mappings, offers };
    adapters.highest(written.mappings.canonical).map_err(|error| written.place(None, error))?;
    for &major in written.mappings.of_major.keys() {
        adapters.check(major).map_err(|error| written.place(Some(major), error))?;
    }
    Ok(written.mappings)
}

pub fn recorded(heads: &[Head]) -> Vec<Offer<'_>> {
    heads.iter().map(|it| Offer::new(it.version.clone(), &it.definition, &it.scorer)).collect()
}

/// The version that a role as it stands declares, or the higher one that its contract calls for.
/// `None` where that is recorded.
pub fn coming_version(own: &Offer, latest: Option<&Head>) -> Option<Version> {
    let Some(latest) = latest else { return Some(own.version.clone()) };
    let bump = contract::required_bump(&contract::changes_since(latest, own.definition));
    Some(bump.apply(&latest.version).max(own.version.clone())).filter(|it| *it > latest.version)
}

/// What makes the replies of `own` those of `major`. With none given, it is the major that has
/// `fields`, if `own` has lost one. `None` where they need no change.
pub fn adapter(
    (root, role): (&Path, &str),
    own: Offer,
    major: Option<u64>,
    fields: &[String],
) -> Result<Option<Adapter>> {
    let has_file = || root.join(adapters_file::file(role)).exists();
    if major.is_none() && (own.has_all(fields) || !has_file()) {
        return Ok(None);
    }
    let heads = goldens::heads(root, role)?;
    let mut offers = recorded(&heads);
    let is_newest = heads.last().is_none_or(|latest| own.version >= latest.version);
    let coming = coming_version(&own, heads.last()).filter(|_| is_newest);
    offers.extend(coming.clone().map(|version| Offer::new(version, own.definition, own.scorer)));
    let own = Offer::new(coming.unwrap_or(own.version), own.definition, own.scorer);
    if major == Some(own.version.major) {
        return Ok(None);
    }
    let adapters = Adapters { role, mappings: &mappings(root, role, &offers)?, offers: &offers };
    let Some(major) = major.or_else(|| adapters.major_with(&own, fields)) else { return Ok(None) };
    let adapter = adapters.adapter(&own.version, major).map_err(|error| Error {
        message: format!(
            "{role} {} cannot be read as major {major}: {}",
            own.version, error.message
        ),
        ..error
    });
    adapter.map(Some)
}
