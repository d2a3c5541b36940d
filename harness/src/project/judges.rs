//! Suites that are only judges. They have no tasks, so they are no roles: nothing records or checks them.

use super::Staged;
use super::toml_file::TomlFile;
use std::collections::BTreeSet;
use std::path::Path;
use toml::{Table, Value};

/// Those of `suites` that have no `tasks`, and that another names as a judge.
/// A file that cannot be read says nothing here: reading its role reports that.
pub fn without_tasks(root: &Path, staged: &Staged, suites: &[String]) -> BTreeSet<String> {
    let file = |name: &String| TomlFile::staged(root, &format!("suites/{name}.toml"), staged).ok();
    let naming = suites.iter().filter_map(file).filter(|it| it.text.contains("judge"));
    let judges = |file: TomlFile| {
        let judge = file.parse::<Table>().ok()?.remove("verdict")?.get("judge")?.clone();
        Some(if let Value::Array(names) = judge { names } else { vec![judge] })
    };
    let named = naming.filter_map(judges).flatten().filter_map(|it| it.as_str().map(String::from));
    let mut named = BTreeSet::from_iter(named.filter(|it| suites.contains(it)));
    named.retain(|name| {
        file(name)
            .and_then(|it| it.parse::<Table>().ok())
            .is_some_and(|it| !it.contains_key("tasks"))
    });
    named
}
