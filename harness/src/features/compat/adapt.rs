//! A role's adapters, read and checked.

use super::adapter::Adapters;
use super::adapters_file;
use super::mapping::Mappings;
use super::offer::Offer;
use crate::error::Result;
use crate::project::{Project, versions};
use crate::role::Head;
use crate::store::goldens;

/// A role's mappings, each known to fit its versions. With no file, it has none.
pub fn mappings(project: &Project, role: &str, offers: &[Offer]) -> Result<Mappings> {
    let Some(written) = adapters_file::read(&project.root, role)? else {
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

/// Stored artifacts are read by recorded contracts alone.
pub fn with_adapters<T>(
    project: &Project,
    role: &str,
    work: impl FnOnce(Adapters) -> Result<T>,
) -> Result<T> {
    versions::highest(project, role)?;
    let heads = goldens::heads(&project.root, role)?;
    let offers = recorded(&heads);
    work(Adapters { role, mappings: &mappings(project, role, &offers)?, offers: &offers })
}

pub(super) fn recorded(heads: &[Head]) -> Vec<Offer<'_>> {
    heads.iter().map(|it| Offer::new(it.version.clone(), &it.definition, &it.scorer)).collect()
}
