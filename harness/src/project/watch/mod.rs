//! Files of code that are in a fingerprint: a suite's `watch`, and those that a `command` names.

mod named;

use super::{git, paths};
use crate::error::{Error, Result};
use crate::role::{CarrierSpec, Definition, Edition, Program, hash};
use named::Named;
use std::collections::BTreeMap;
use std::path::Path;

/// Files that running or building the code leaves beside it, which differ between machines.
const LITTER: [&str; 6] =
    [".git", ".roledrift", ".DS_Store", "__pycache__", "node_modules", ".venv"];

/// Each file that `pattern` matches, to the hash of its content. The pattern and the paths are from `root`.
pub fn hashes(root: &Path, pattern: &str, edition: Edition) -> Result<BTreeMap<String, String>> {
    // To `glob`, a final `**` matches folders alone.
    let whole = match root.join(pattern).is_dir() {
        true => format!("{}/**/*", glob::Pattern::escape(pattern)),
        false if pattern.ends_with("**") => format!("{pattern}/*"),
        false => pattern.to_owned(),
    };
    let rooted = Path::new(&glob::Pattern::escape(&root.to_string_lossy())).join(whole);
    let matches = glob::glob(&rooted.to_string_lossy())
        .map_err(|cause| Error::input(format!("`{pattern}` is not a pattern: {}", cause.msg)))?;
    let mut files = Vec::new();
    for path in matches {
        let path = path.map_err(|cause| Error::in_file(cause.path(), cause.error()))?;
        let name = path.strip_prefix(root).unwrap_or(&path).to_string_lossy().replace('\\', "/");
        let is_litter = |part| LITTER.contains(&part) && !pattern.contains(part);
        if path.is_file() && !name.split('/').any(is_litter) {
            files.push(name);
        }
    }
    if files.is_empty() {
        return Err(Error::input(format!("`watch` finds no file at {pattern}"))
            .remedy("paths are relative to the suite's file"));
    }
    if edition >= Edition::SECOND {
        let plain: Vec<&str> =
            pattern.split('/').take_while(|it| !it.contains(['*', '?', '['])).collect();
        let ignored = git::ignored(root, &plain.join("/"));
        // Where git ignores all that a pattern matches, such as a build, those files are what was meant.
        if files.iter().any(|file| !ignored.contains(file)) {
            files.retain(|file| !ignored.contains(file));
        }
    }
    files.into_iter().map(|file| Ok((file.clone(), hash_of(&root.join(file))?))).collect()
}

/// A program that is run in `folder`, with the project's files among its arguments.
pub fn program(arguments: &[String], root: &Path, folder: &str) -> Result<Program> {
    let paths = arguments.iter().map(|argument| paths::from_root(folder, argument));
    Ok(Program { arguments: arguments.into(), files: own_files(root, paths)? })
}

/// Gives a [`program`] the files that `edition` finds: all that its command line names as input.
pub fn fit_files(program: &mut Program, root: &Path, folder: &str, edition: Edition) -> Result<()> {
    if edition < Edition::SECOND {
        return Ok(());
    }
    program.files.clear();
    for named in named::inputs(&program.arguments, folder) {
        program.files.extend(match named {
            Named::File(path) => own_files(root, [path])?,
            Named::Module(path) if is_package(&root.join(&path)) => {
                let mut files = hashes(root, &path, edition)?;
                files.retain(|file, _| !file.ends_with(".log"));
                files
            }
            Named::Module(path) => own_files(root, [format!("{path}.py")])?,
        });
    }
    Ok(())
}

fn is_package(folder: &Path) -> bool {
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries.any(|it| it.path().extension().is_some_and(|it| it == "py"))
}

fn own_files(
    root: &Path,
    paths: impl IntoIterator<Item = String>,
) -> Result<BTreeMap<String, String>> {
    // An interpreter differs between machines, and is named by an absolute path or lives in a `.venv`.
    let is_own = |path: &String| {
        Path::new(path).is_relative()
            && !path.split('/').any(|part| LITTER.contains(&part))
            && root.join(path).is_file()
    };
    paths
        .into_iter()
        .filter(is_own)
        .map(|path| Ok((path.clone(), hash_of(&root.join(path))?)))
        .collect()
}

/// The first file of a `command` carrier's code that is no longer as it was recorded.
pub fn changed_code<'a>(
    root: &Path,
    definition: &'a Definition,
    carrier: &'a CarrierSpec,
) -> Option<&'a str> {
    first_changed(root, &carrier.command.as_ref()?.files)
        .or_else(|| first_changed(root, &definition.watch))
}

/// The first path whose file does not have its hash.
pub fn first_changed<'a>(root: &Path, hashes: &'a BTreeMap<String, String>) -> Option<&'a str> {
    let is_changed =
        |(path, hash): &(&String, &String)| hash_of(&root.join(path)).ok().as_ref() != Some(hash);
    hashes.iter().find(is_changed).map(|(path, _)| path.as_str())
}

/// The hash of a file's content, whatever its line endings.
pub fn hash_of(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).map_err(|cause| Error::in_file(path, cause))?;
    Ok(hash_of_content(&bytes))
}

pub fn hash_of_content(bytes: &[u8]) -> String {
    match std::str::from_utf8(bytes) {
        Ok(text) => hash::of_bytes(text.replace("\r\n", "\n")),
        Err(_) => hash::of_bytes(bytes),
    }
}
