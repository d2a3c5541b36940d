//! The source, checked against the table of rooms in `docs/architecture.md`.

use crate::repository::{files, read, root};
use regex::Regex;
use std::collections::BTreeMap;

/// Each room's row, from 0 at the top, and whether it may do I/O.
fn rooms() -> BTreeMap<String, (usize, bool)> {
    let page = read(&root().join("docs/architecture.md"));
    let section = page.split("\n## ").find(|it| it.starts_with("Rooms")).unwrap();
    let mut rooms = BTreeMap::new();
    for (row, line) in section.lines().filter(|it| it.starts_with("| `")).enumerate() {
        for name in line.split('|').nth(1).unwrap().split('`').skip(1).step_by(2) {
            let name = name.trim_end_matches('/').trim_end_matches(".rs");
            rooms.insert(name.into(), (row, !line.ends_with("| none |")));
        }
    }
    rooms
}

fn code(source: &str) -> impl Iterator<Item = &str> {
    source.lines().filter(|line| !line.trim_start().starts_with("//"))
}

#[test]
fn imports_point_down_the_table_and_the_lowest_rooms_do_no_io() {
    let rooms = rooms();
    let import = Regex::new(r"\b(?:crate|((?:super::)*super))::(\w+|\{)").unwrap();
    let io = Regex::new(r"\bstd::(fs|io|env|net|process)\b|\bfs::|\btokio\b|::now\b|print(ln)?!")
        .unwrap();
    let mut faults = Vec::new();
    for file in files("harness/src/*/**/*.rs") {
        let path = file.strip_prefix(root().join("harness/src")).unwrap();
        let parts: Vec<&str> = path.iter().map(|part| part.to_str().unwrap()).collect();
        let &(row, may_do_io) = rooms.get(parts[0]).expect("each folder is in the table");
        let source = read(&file);
        let fault = |line| format!("{}: {line}", path.display());
        faults.extend(code(&source).filter(|line| !may_do_io && io.is_match(line)).map(fault));
        // A test may import from any room.
        if parts.iter().any(|part| part.starts_with("tests")) {
            continue;
        }
        let depth = parts.len() - usize::from(path.ends_with("mod.rs"));
        let product = source.split("\nmod tests {").next().unwrap();
        for line in code(product) {
            let mut from_the_root = import.captures_iter(line).filter(|found| {
                found.get(1).is_none_or(|up| up.as_str().matches("super").count() == depth)
            });
            // What is no room, such as an export of `lib.rs` or a group in braces, could hide one.
            let points_up = from_the_root.any(|it| rooms.get(&it[2]).is_none_or(|to| to.0 < row));
            if points_up {
                faults.push(fault(line));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
