//! Which commit has a program's files as they were recorded.

use crate::error::{Error, Result};
use crate::project::{git, watch};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{BufRead, Read, Seek, Write};
use std::path::Path;

/// Paths, to the hashes of their files. `None` is for a file that was not there.
pub type Hashes = BTreeMap<String, Option<String>>;

/// Of those that touch a changed file.
const MOST_COMMITS: &str = "--max-count=1000";
/// A command line has its limits, and a commit must match on all the files anyway.
const MOST_PATHS: usize = 100;

/// A commit that has all of `changed` as `files` says, and as many of the others as any has.
/// Code that is not watched is likeliest to be right where `fingerprint` came into the folder `goldens`.
pub fn find(
    top: &Path,
    files: &Hashes,
    changed: &[String],
    (goldens, fingerprint): (&str, &str),
) -> Result<String> {
    let log = |options: &[&str], paths: &[&str]| {
        let start =
            ["--literal-pathspecs", "log", "--no-show-signature", "--format=%H", "--no-patch"];
        git::git(top, [&start, options, &["--"], paths].concat()).unwrap_or_default()
    };
    let paths: Vec<&str> = changed.iter().take(MOST_PATHS).map(String::as_str).collect();
    let lists = [
        log(&["--reverse", &format!("-S{fingerprint}")], &[goldens]),
        log(&["--max-count=1"], &[]),
        // Each commit that changed one of them, after its parent: the last to have the earlier text.
        log(&["--all", "--full-history", MOST_COMMITS, "--format=%P %H"], &paths),
    ];
    let mut seen = BTreeSet::new();
    let commits: Vec<&str> =
        lists.iter().flat_map(|it| it.split_whitespace()).filter(|it| seen.insert(*it)).collect();
    let counts = matching(top, &commits, files, &paths)?;
    let commits: Vec<&str> =
        commits.into_iter().zip(counts).filter(|it| it.1 == paths.len()).map(|it| it.0).collect();
    let all: Vec<&str> = files.keys().map(String::as_str).collect();
    let counts = matching(top, &commits, files, &all)?;
    // Of equals, `max_by_key` takes the last.
    let best = commits.into_iter().zip(counts).rev().max_by_key(|it| it.1);
    best.map(|it| it.0.to_owned()).ok_or_else(|| no_commit(top, changed.len()))
}

fn no_commit(top: &Path, changed: usize) -> Error {
    let them = if changed == 1 { "it as it was" } else { "all the changed files as they were" };
    match git::git(top, ["rev-parse", "--is-shallow-repository"]).is_ok_and(|it| it == "true") {
        true => Error::input(format!("no commit of this shallow clone has {them}"))
            .remedy("fetch the history with git fetch --unshallow, or `fetch-depth: 0` for actions/checkout"),
        false => Error::input(format!(
            "no commit has {them} (to mend that, undo the edit, commit, and make the edit again)"
        )),
    }
}

/// For each commit, how many of `paths` it has as `files` says.
fn matching(top: &Path, commits: &[&str], files: &Hashes, paths: &[&str]) -> Result<Vec<usize>> {
    let names =
        commits.iter().flat_map(|commit| paths.iter().map(move |path| format!("{commit}:{path}")));
    let listed = cat_file(top, "--batch-check=%(objecttype) %(objectname)", names)?;
    let listed = String::from_utf8_lossy(&listed);
    let blobs: Vec<Option<&str>> = listed.lines().map(|it| it.strip_prefix("blob ")).collect();
    let hashes = hashes(top, blobs.iter().flatten().copied().collect())?;
    let is_right = |(path, blob): &(&&str, &Option<&str>)| {
        blob.and_then(|it| hashes.get(it)) == files[**path].as_ref()
    };
    Ok(blobs.chunks(paths.len()).map(|it| paths.iter().zip(it).filter(is_right).count()).collect())
}

/// Each blob's hash, as a golden has it.
fn hashes<'a>(top: &Path, blobs: BTreeSet<&'a str>) -> Result<HashMap<&'a str, String>> {
    const AT_ONCE: usize = 256;
    let mut hashes = HashMap::new();
    for some in Vec::from_iter(blobs).chunks(AT_ONCE) {
        let printed = cat_file(top, "--batch=%(objectsize)", some.iter().map(|it| it.to_string()))?;
        let mut rest = &printed[..];
        for blob in some {
            let content = next_object(&mut rest)
                .ok_or_else(|| Error::input(format!("git cannot read the object {blob}")))?;
            hashes.insert(*blob, watch::hash_of_content(&content));
        }
    }
    Ok(hashes)
}

/// Reads a size, and that many bytes, each with a line break after it.
fn next_object(printed: &mut &[u8]) -> Option<Vec<u8>> {
    let mut size = String::new();
    printed.read_line(&mut size).ok()?;
    let mut content = vec![0; size.trim().parse::<usize>().ok()? + 1];
    printed.read_exact(&mut content).ok()?;
    content.pop();
    Some(content)
}

fn cat_file(top: &Path, mode: &str, mut names: impl Iterator<Item = String>) -> Result<Vec<u8>> {
    let printed = tempfile::tempfile().and_then(|mut list| {
        let mut writer = std::io::BufWriter::new(&mut list);
        names.try_for_each(|name| writeln!(writer, "{name}"))?;
        writer.flush()?;
        drop(writer);
        list.rewind()?;
        git::command(top, ["cat-file", mode]).stdin(list).output()
    });
    Ok(printed.map_err(|cause| Error::input(format!("cannot run git: {cause}")))?.stdout)
}
