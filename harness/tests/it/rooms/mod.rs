//! The source, checked against the tables of rooms and features in `docs/architecture.md`.

mod imports;

use crate::repository::{files, read, root};
use imports::{Import, circles, code_reader, imports};
use regex::Regex;
use std::collections::{BTreeMap, BTreeSet};

/// The rows of a section's table: the names in the first cell, and the last cell.
fn table(heading: &str) -> Vec<(Vec<String>, String)> {
    let page = read(&root().join("docs/architecture.md"));
    let section = page.split("\n## ").find(|it| it.starts_with(heading)).unwrap();
    let rows = section.lines().skip_while(|it| !it.starts_with("|-")).skip(1);
    let row = |line: &str| {
        let cells = Vec::from_iter(line.split('|'));
        (names(cells[1]), cells[cells.len() - 2].trim().to_owned())
    };
    rows.take_while(|it| it.starts_with('|')).map(row).collect()
}

fn names(cell: &str) -> Vec<String> {
    cell.split('`').skip(1).step_by(2).map(|it| it.trim_end_matches('/').into()).collect()
}

/// Each file's path from `src/`, and its text.
fn sources() -> Vec<(String, String)> {
    let source = |file: std::path::PathBuf| {
        let path = file.strip_prefix(root().join("harness/src")).unwrap();
        (path.to_string_lossy().replace('\\', "/"), read(&file))
    };
    files("harness/src/**/*.rs").into_iter().map(source).collect()
}

fn room(file: &str) -> &str {
    file.split('/').next().unwrap()
}

fn feature(file: &str) -> Option<&str> {
    Some(file.strip_prefix("features/")?.split_once('/')?.0)
}

fn assert_none(is_fault: impl Fn(&Import) -> bool) {
    let faults = imports(&sources()).into_iter().filter(|it| is_fault(it));
    let faults = Vec::from_iter(faults.map(|it| format!("{}: {} of {}", it.from, it.item, it.to)));
    assert!(faults.is_empty(), "{faults:#?}");
}

/// The kernel's rows are below that of `features/`, so none of its rooms imports a feature.
#[test]
fn imports_point_down_the_table() {
    let rooms = table("Rooms");
    let row = |file: &str| match room(file) {
        "lib.rs" | "main.rs" => 0,
        room => rooms.iter().position(|it| it.0.iter().any(|name| name == room)).expect(file),
    };
    assert_none(|it| row(&it.to) < row(&it.from));
}

#[test]
fn a_feature_imports_only_the_features_that_the_table_lists() {
    let rows = table("Features").into_iter();
    let allowed = BTreeMap::from_iter(rows.map(|(name, last)| (name[0].clone(), names(&last))));
    let sources = sources();
    let folders = BTreeSet::from_iter(sources.iter().filter_map(|it| feature(&it.0)));
    assert_eq!(folders, BTreeSet::from_iter(allowed.keys().map(String::as_str)));
    assert_none(|it| match (feature(&it.from), feature(&it.to)) {
        (Some(from), Some(to)) => from != to && !allowed[from].iter().any(|name| name == to),
        _ => false,
    });
}

#[test]
fn the_lowest_rooms_do_no_io() {
    let pure = table("Rooms").into_iter().filter(|it| it.1 == "none").flat_map(|it| it.0);
    let pure = Vec::from_iter(pure);
    assert!(pure.contains(&"stats".into()));
    let io = r"\bstd::(\{[^;]*)?\b(fs|io|env|net|process)\b|\bfs::|\btokio\b|::now\b|print(ln)?!";
    let (io, code) = (Regex::new(io).unwrap(), code_reader());
    for (file, source) in sources().iter().filter(|it| pure.contains(&room(&it.0).into())) {
        assert_eq!(io.find(&code(source)).map(|it| it.as_str()), None, "{file}");
    }
}

#[test]
fn no_imports_form_a_circle() {
    let circles = circles(&imports(&sources()));
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn a_circle_is_found_through_groups_and_exports_and_between_folders() {
    let found = |last: &str, other: &str| {
        let files = [
            ("lib.rs", "mod a;\nmod b;"),
            ("a/mod.rs", "mod one;\nmod two;\npub use one::One;"),
            ("a/one.rs", "use crate::{b::{self}, a};\nfn f() { b::g() }"),
            ("a/two.rs", other),
            ("b.rs", last),
        ];
        let files = files.map(|(file, source)| (file.to_owned(), source.to_owned()));
        Vec::from_iter(circles(&imports(&files)).into_values().flatten().flatten())
    };
    let there = "a/one.rs uses g of b.rs";
    assert_eq!(found("use crate::{a::One as It};", ""), [there, "b.rs uses One of a/one.rs"]);
    assert_eq!(found("type T = super::a::two::Two;", ""), [there, "b.rs uses Two of a/two.rs"]);
    assert!(found("// crate::a::One", "use super::One;").is_empty());
    assert!(found("#[cfg(test)]\nmod tests {\n    use crate::a::One;\n}", "").is_empty());
}
