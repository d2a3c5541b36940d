//! Files of artifacts, one a line.

use crate::error::{Error, Result};
use crate::role::Artifact;
use crate::store::{check_format, open_at_line_start};
use std::fs::File;
use std::path::Path;

/// The artifacts in `text`, which is that of `file`. A person may have laid one out over several lines.
pub fn parse(text: &str, file: &Path) -> Result<Vec<Artifact>> {
    let read = |artifact: serde_json::Result<Artifact>| {
        let artifact = artifact.map_err(|cause| {
            Error::at(file, cause.line(), format!("this is no artifact: {cause}"))
                .remedy("mend that line, or delete it to have its work done again")
        })?;
        check_format(file, artifact.details.format.into(), Artifact::FORMAT).map(|()| artifact)
    };
    serde_json::Deserializer::from_str(text).into_iter().map(read).collect()
}

/// Opens a file to add to, since what it holds was paid for.
pub fn append_to(path: &Path) -> Result<File> {
    open_at_line_start(path).map_err(|cause| Error::writing(path, cause))
}
