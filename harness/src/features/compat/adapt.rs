//! A role's adapters, for its stored replies.

use crate::error::Result;
use crate::gate::adapter::Adapters;
use crate::project::adapters::{mappings, recorded};
use crate::project::{Project, versions};
use crate::store::goldens;

/// Stored artifacts are read by recorded contracts alone.
pub fn with_adapters<T>(
    project: &Project,
    role: &str,
    work: impl FnOnce(Adapters) -> Result<T>,
) -> Result<T> {
    versions::highest(project, role)?;
    let heads = goldens::heads(&project.root, role)?;
    let offers = recorded(&heads);
    work(Adapters { role, mappings: &mappings(&project.root, role, &offers)?, offers: &offers })
}
