//! Suites that are no role, since a role is exactly `suites/<role>.toml`.

use super::{CONFIG, limits, text};
use crate::gate::Finding;
use crate::gate::rules::SUITE_UNCHECKED;
use std::path::Path;

pub struct StraySuite {
    /// The role that it would be.
    pub name: String,
    /// From the project's root.
    pub file: String,
}

impl StraySuite {
    pub fn finding(&self) -> Finding {
        let StraySuite { name, file } = self;
        SUITE_UNCHECKED
            .finding(format!("{file} is a suite and no role, so nothing checks it"))
            .next("fix:", format!("move it to suites/{name}.toml"), "")
            .next("not in use?", "move it out of suites/", "")
    }
}

/// Those in a folder under `suites/`, or with an extension in other letters. Sorted by file.
pub fn find(root: &Path) -> Vec<StraySuite> {
    // `glob` drops a leading `./` from what it finds.
    let suites = root.strip_prefix(".").unwrap_or(root).join("suites");
    let pattern =
        format!("{}/**/*.[tT][oO][mM][lL]", glob::Pattern::escape(&suites.to_string_lossy()));
    let visible =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let stray = |path: std::path::PathBuf| {
        let inside = path.strip_prefix(&suites).ok()?;
        let folders: Vec<&Path> =
            inside.ancestors().skip(1).filter(|it| *it != Path::new("")).collect();
        let is_role = folders.is_empty() && path.extension()? == "toml";
        let is_anothers = folders.iter().any(|it| suites.join(it).join(CONFIG).is_file());
        let (name, inside) = (path.file_stem()?.to_string_lossy(), inside.to_string_lossy());
        (!is_role && !is_anothers && is_suite(&path)).then(|| StraySuite {
            name: name.into(),
            file: format!("suites/{}", inside.replace('\\', "/")),
        })
    };
    glob::glob_with(&pattern, visible).into_iter().flatten().flatten().filter_map(stray).collect()
}

/// Other TOML, such as a `pyproject.toml` beside a scorer, lacks the two keys that every suite has.
fn is_suite(path: &Path) -> bool {
    let table = text::read(path, limits::TEXT_BYTES).ok().and_then(|it| it.parse().ok());
    table.is_some_and(|it: toml::Table| it.contains_key("version") && it.contains_key("tasks"))
}
