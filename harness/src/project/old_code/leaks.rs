//! Ways from a checkout back to the newer code, which can be seen before it runs. Python's are seen as it runs.

use crate::error::{Error, Result};
use crate::role::is_in_name;
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::Path;

/// `files` and `changed` are from `top`, and from its checkout `tree`.
pub fn refuse<'a>(
    top: &Path,
    tree: &Path,
    files: impl Iterator<Item = &'a String>,
    changed: &[String],
) -> Result<()> {
    // The changed files, and each folder that they are in.
    let places: BTreeSet<&Path> = changed.iter().flat_map(|it| Path::new(it).ancestors()).collect();
    let root = top.to_string_lossy();
    for file in files.filter(|it| !it.ends_with(".py")) {
        let text = std::fs::read_to_string(tree.join(file)).unwrap_or_default();
        let paths = text.match_indices(&*root).filter(|(at, _)| !text[..*at].ends_with(is_in_name));
        let rests = paths.filter_map(|(at, _)| {
            text[at + root.len()..].split(|it| !is_in_name(it) && it != '/').next()
        });
        if rests
            .filter(|it| !it.starts_with(is_in_name))
            .any(|it| places.contains(Path::new(it.trim_matches('/'))))
        {
            return Err(Error::input(format!(
                "{file} names the working tree by its absolute path"
            )));
        }
    }
    for name in places.iter().filter_map(|it| package_name(&tree.join(it))) {
        let installed = installs(tree, &name).into_iter().filter_map(|it| it.canonicalize().ok());
        if installed.into_iter().any(|it| !it.starts_with(tree)) {
            return Err(Error::input(format!(
                "node_modules has a copy of `{name}`, and no link to its source"
            )));
        }
    }
    Ok(())
}

fn package_name(folder: &Path) -> Option<String> {
    let manifest: Value =
        serde_json::from_slice(&std::fs::read(folder.join("package.json")).ok()?).ok()?;
    manifest["name"].as_str().map(String::from)
}

/// Where a workspace would have installed the package: at its root, or for a member.
fn installs(tree: &Path, name: &str) -> Vec<std::path::PathBuf> {
    let [tree, name] = [&*tree.to_string_lossy(), name].map(glob::Pattern::escape);
    let found =
        ["", "*/", "*/*/"].map(|member| glob::glob(&format!("{tree}/{member}node_modules/{name}")));
    found.into_iter().flatten().flatten().flatten().collect()
}
