//! Where an adopted file lies.

use crate::error::Result;
use crate::project::text;
use std::path::{Path, PathBuf};

/// A file's path from the root, and its absolute one. A link to a file stays a link.
pub fn locate(root: &Path, path: &Path) -> Result<(String, PathBuf)> {
    let real = |folder: &Path| {
        Path::new(".").join(folder).canonicalize().map_err(|cause| text::unreadable(path, &cause))
    };
    let root = real(root)?;
    let file = real(path.parent().unwrap_or(path))?.join(path.file_name().unwrap_or_default());
    let shared = root.components().zip(file.components()).take_while(|(a, b)| a == b).count();
    let up = root.components().skip(shared).map(|_| "..".into());
    let down = file.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    Ok((up.chain(down).collect::<Vec<_>>().join("/"), file))
}
