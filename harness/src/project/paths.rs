//! Paths as goldens keep them: from the project's root, with `/`, the same on every system.

/// `written` in a file of `folder`, which is itself from the root. `..` is resolved by the text alone.
pub fn from_root(folder: &str, written: &str) -> String {
    let written = written.replace('\\', "/");
    if std::path::Path::new(&written).is_absolute() {
        return written;
    }
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split('/').chain(written.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => {
                parts.truncate(parts.len() - 1)
            }
            part => parts.push(part),
        }
    }
    parts.join("/")
}

pub const CONFIG: &str = "roledrift.toml";

#[cfg(test)]
mod tests {
    use super::from_root;

    #[test]
    fn spellings_of_one_path_are_one_path() {
        for written in ["a/p.md", "./a//p.md", "a\\p.md", "../suites/a/p.md"] {
            assert_eq!(from_root("suites", written), "suites/a/p.md");
        }
        assert_eq!(from_root("suites", "../../../p.md"), "../../p.md");
    }
}
