//! What a checkout takes from the working tree: dependencies, settings and data, but nothing built from the code.

use crate::error::{Error, Result};
use crate::project::git;
use std::io;
use std::path::{Path, PathBuf};

const CACHES: [&str; 3] = [".git", ".roledrift", "__pycache__"];
const BUILD_FOLDERS: [&str; 5] = ["build", "dist", "target", "obj", ".next"];
const BUILT: [&str; 12] =
    ["js", "mjs", "cjs", "pyc", "pyd", "class", "jar", "dll", "exe", "so", "dylib", "wasm"];

/// Links the ignored files under `top` into `tree`, and gives the builds that it left out. Both paths are canonical.
pub fn link_all(top: &Path, tree: &Path, commit: &str) -> Result<Vec<String>> {
    let untracked = |options: &[&str]| {
        git::git(
            top,
            [&["ls-files", "-z", "--others", "--directory", "--exclude-standard"], options]
                .concat(),
        )
    };
    let (ignored, unlisted) = (untracked(&["--ignored"])?, untracked(&[])?);
    // Not everyone tells git to ignore these.
    let is_needed =
        |path: &&str| is_dependencies(&top.join(path)) || name(Path::new(path)) == ".env";
    let paths =
        ignored.split_terminator('\0').chain(unlisted.split_terminator('\0').filter(is_needed));
    let mut left_out: Vec<String> = Vec::new();
    for path in paths.map(|it| it.trim_end_matches('/')) {
        let from = top.join(path);
        let is_in_build = left_out.iter().any(|it| Path::new(path).starts_with(it));
        if is_in_build || path.split('/').any(|it| CACHES.contains(&it)) || tree.starts_with(&from)
        {
            continue;
        }
        if is_build(&from) {
            left_out.push(path.into());
        } else if has_room(tree, path)? {
            link(top, tree, &from, &tree.join(path))
                .map_err(|cause| Error::writing(&tree.join(path), cause))?;
        }
    }
    link_submodules(top, tree, commit)?;
    left_out.truncate(3);
    Ok(left_out)
}

/// Puts a copy of `from` at `path` in `tree`, in place of what is there.
pub fn copy(from: &Path, tree: &Path, path: &str) -> Result<()> {
    let to = tree.join(path);
    if !is_within(tree, &to) {
        return Err(Error::input(format!("{path} is behind a link that leaves the repository")));
    }
    // Were it a link, the copy would be written where it leads.
    let _ = std::fs::remove_file(&to);
    has_room(tree, path)?;
    std::fs::copy(from, &to).map(drop).map_err(|cause| Error::writing(&to, cause))
}

/// Whether the folder of `path` is really in `tree`, so that no write there reaches the user's own files.
fn is_within(tree: &Path, path: &Path) -> bool {
    let nearest = path.ancestors().skip(1).find(|it| it.symlink_metadata().is_ok());
    nearest
        .and_then(|it| it.canonicalize().ok())
        .is_some_and(|it| it.starts_with(tree) && it.is_dir())
}

/// Whether the checkout lacks `path`. If so, its folder is made.
fn has_room(tree: &Path, path: &str) -> Result<bool> {
    let to = tree.join(path);
    let is_free = to.symlink_metadata().is_err() && is_within(tree, &to);
    if let Some(folder) = to.parent().filter(|_| is_free) {
        std::fs::create_dir_all(folder).map_err(|cause| Error::writing(folder, cause))?;
    }
    Ok(is_free)
}

/// A workspace's packages are links from `node_modules` to its own code, and are led to the checkout's.
fn link(top: &Path, tree: &Path, from: &Path, to: &Path) -> io::Result<()> {
    let is_scope = name(from).starts_with('@') || name(from) == ".bin";
    let has_packages = name(from) == "node_modules"
        || (is_scope && from.parent().is_some_and(|it| name(it) == "node_modules"));
    if has_packages && from.is_dir() {
        std::fs::create_dir(to)?;
        return entries(from).try_for_each(|entry| link(top, tree, &entry, &to.join(name(&entry))));
    }
    let target = from.is_symlink().then(|| from.canonicalize().ok()).flatten();
    let inside = target.as_ref().and_then(|it| it.strip_prefix(top).ok());
    symlink(&inside.map_or(from.into(), |it| tree.join(it)), to, from.is_dir())
}

/// A checkout has an empty folder for each submodule. One that has not moved since is the working tree's.
fn link_submodules(top: &Path, tree: &Path, commit: &str) -> Result<()> {
    let listed = git::git(top, ["ls-tree", "-r", "-z", commit])?;
    let submodules =
        listed.split('\0').filter_map(|it| it.strip_prefix("160000 commit ")?.split_once('\t'));
    for (id, path) in submodules {
        let (from, to) = (top.join(path), tree.join(path));
        let is_same = git::git(&from, ["rev-parse", "HEAD"]).is_ok_and(|it| it == id);
        if is_same && is_within(tree, &to) && std::fs::remove_dir(&to).is_ok() {
            symlink(&from, &to, true).map_err(|cause| Error::writing(&to, cause))?;
        }
    }
    Ok(())
}

fn is_dependencies(path: &Path) -> bool {
    ["node_modules", ".venv", "vendor", ".yarn", ".pnp.cjs", ".pnp.loader.mjs"]
        .contains(&name(path))
        || ["pyvenv.cfg", "conda-meta"].iter().any(|it| path.join(it).exists())
}

/// Whether it is or holds compiled code, which was made from the working tree's source.
fn is_build(path: &Path) -> bool {
    let Ok(metadata) = path.symlink_metadata() else { return false };
    if metadata.is_dir() {
        return !is_dependencies(path)
            && !CACHES.contains(&name(path))
            && (BUILD_FOLDERS.contains(&name(path)) || entries(path).any(|it| is_build(&it)));
    }
    let is_compiled = match path.extension() {
        Some(extension) => BUILT.iter().any(|it| extension == *it),
        None => metadata.is_file() && is_executable(&metadata) && !name(path).starts_with('.'),
    };
    is_compiled && !is_dependencies(path)
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|it| it.path())
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|it| it.to_str()).unwrap_or_default()
}

#[cfg(unix)]
fn is_executable(metadata: &std::fs::Metadata) -> bool {
    std::os::unix::fs::PermissionsExt::mode(&metadata.permissions()) & 0o111 != 0
}

#[cfg(unix)]
fn symlink(target: &Path, link: &Path, _is_folder: bool) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

#[cfg(windows)]
fn is_executable(_: &std::fs::Metadata) -> bool {
    false
}

#[cfg(windows)]
fn symlink(target: &Path, link: &Path, is_folder: bool) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if is_folder { symlink_dir(target, link) } else { symlink_file(target, link) }
}
