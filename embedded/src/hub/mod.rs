//! The Hugging Face cache, laid out and locked as Python's `huggingface_hub` does it:
//! `snapshots/COMMIT/FILE` links to `blobs/HASH`, and only once that blob is verified.

mod download;
#[cfg(test)]
mod tests;

use crate::error::{Error, fatal, fatal_in};
use download::Remote;
use reqwest::Url;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub struct Hub {
    cache: PathBuf,
    endpoint: Url,
    token: Option<String>,
    offline: bool,
    /// How long the hub may stay silent.
    patience: Duration,
}

impl Hub {
    pub fn from_env(variable: impl Fn(&str) -> Option<String>) -> Result<Hub, Error> {
        let variable = |name: &str| variable(name).filter(|value| !value.trim().is_empty());
        let folder = |name: &str| {
            let path = PathBuf::from(variable(name)?);
            match path.strip_prefix("~") {
                Ok(rest) => Some(std::env::home_dir()?.join(rest)),
                Err(_) => Some(path),
            }
        };
        let cache = folder("HF_HUB_CACHE")
            .or_else(|| Some(folder("HF_HOME")?.join("hub")))
            .or_else(|| Some(folder("XDG_CACHE_HOME")?.join("huggingface/hub")))
            .or_else(|| Some(std::env::home_dir()?.join(".cache/huggingface/hub")))
            .ok_or_else(|| {
                fatal("there is no home folder to keep models in").remedy("set HF_HOME")
            })?;
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let endpoint = Url::parse(&endpoint)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| fatal("HF_ENDPOINT is not an http or https URL"))?;
        let offline = variable("HF_HUB_OFFLINE").is_some_and(|value| {
            matches!(value.to_lowercase().as_str(), "1" | "true" | "yes" | "on")
        });
        let seconds =
            variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|value| value.parse::<u32>().ok());
        let patience = Duration::from_secs(seconds.unwrap_or(60).into());
        let token = variable("HF_TOKEN").map(|token| token.trim().to_owned());
        Ok(Hub { cache, endpoint, token, offline, patience })
    }

    /// A branch or tag is looked up on the hub, unless offline. A commit needs no call.
    pub fn snapshot(self, name: &str, revision: &str) -> Result<Snapshot, Error> {
        let repository = format!("models--{}", name.replace('/', "--"));
        let mut snapshot = Snapshot {
            folder: self.cache.join(&repository),
            locks: self.cache.join(".locks").join(&repository),
            name: name.to_owned(),
            commit: revision.to_owned(),
            hub: self,
        };
        if is_hex(revision, 40) {
            snapshot.commit.make_ascii_lowercase();
            return Ok(snapshot);
        }
        let reference = snapshot.folder.join("refs").join(revision);
        let commit = if snapshot.hub.offline {
            Some(fs::read_to_string(&reference).map_err(|_| snapshot.not_cached("config.json"))?)
        } else {
            snapshot.remote("config.json")?.describe()?.and_then(|listing| listing.commit)
        };
        snapshot.commit = commit.filter(|commit| is_hex(commit, 40)).ok_or_else(|| {
            fatal(format!("the hub has no model {}", snapshot.id()))
                .remedy("check `model` and `revision`")
        })?;
        if !snapshot.hub.offline {
            replace(&reference, &snapshot.commit).map_err(|cause| unwritable(&reference, cause))?;
        }
        Ok(snapshot)
    }
}

/// One commit of one model.
pub struct Snapshot {
    hub: Hub,
    name: String,
    commit: String,
    folder: PathBuf,
    locks: PathBuf,
}

impl Snapshot {
    pub fn id(&self) -> String {
        format!("{}@{}", self.name, self.commit)
    }

    fn path(&self, file: &str) -> PathBuf {
        self.folder.join("snapshots").join(&self.commit).join(file)
    }

    pub fn cached(&self, file: &str) -> Option<PathBuf> {
        Some(self.path(file)).filter(|path| path.is_file())
    }

    /// The file, downloaded if need be. `None` if the commit has no such file.
    pub fn fetch(&self, file: &str) -> Result<Option<PathBuf>, Error> {
        if let Some(path) = self.cached(file) {
            return Ok(Some(path));
        }
        if self.hub.offline {
            return Err(self.not_cached(file));
        }
        let remote = self.remote(file)?;
        let Some(listing) = remote.describe()? else { return Ok(None) };
        let lock = self.locks.join(format!("{}.lock", listing.hash));
        let _held = hold(&lock, file).map_err(|cause| unwritable(&lock, cause))?;
        let blob = self.folder.join("blobs").join(&listing.hash);
        if !blob.is_file() {
            remote.download(&listing, &blob)?;
        }
        let path = self.path(file);
        link(&blob, &path, file).map_err(|cause| unwritable(&path, cause))?;
        Ok(Some(path))
    }

    fn remote(&self, file: &str) -> Result<Remote<'_>, Error> {
        let mut url = self.hub.endpoint.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(self.name.split('/'));
            path.push("resolve").push(&self.commit).extend(file.split('/'));
        }
        Remote::new(&self.hub, url, format!("{file} of {}", self.name))
    }

    fn not_cached(&self, file: &str) -> Error {
        fatal(format!("{file} of {} is not in {}", self.id(), self.hub.cache.display()))
            .remedy("unset HF_HUB_OFFLINE to download it")
    }
}

/// Whether `path` is safe both in a URL and below a folder.
pub fn is_plain_path(path: &str) -> bool {
    path.split('/').all(|part| {
        !matches!(part, "" | "." | "..")
            && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
    })
}

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

fn unwritable(path: &Path, cause: io::Error) -> Error {
    fatal_in(path, cause).remedy("set HF_HOME to a folder that can be written and has room")
}

fn make_parent(path: &Path) -> io::Result<&Path> {
    let parent = path.parent().unwrap_or(path);
    fs::create_dir_all(parent).map(|()| parent)
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(make_parent(path)?)?;
    file.write_all(text.as_bytes())?;
    file.persist(path)?;
    Ok(())
}

/// Locks until the result is dropped or the process ends.
fn hold(lock: &Path, file: &str) -> io::Result<File> {
    make_parent(lock)?;
    let lock = File::options().append(true).read(true).create(true).open(lock)?;
    if lock.try_lock().is_err() {
        eprintln!("waiting for another process to download {file}");
        lock.lock()?;
    }
    Ok(lock)
}

fn link(blob: &Path, path: &Path, file: &str) -> io::Result<()> {
    make_parent(path)?;
    if path.is_file() {
        return Ok(());
    }
    if path.is_symlink() {
        fs::remove_file(path)?;
    }
    // A relative link lets the cache be moved, as CI does.
    let blobs = PathBuf::from("../".repeat(file.split('/').count() + 1)).join("blobs");
    let target = blobs.join(blob.file_name().unwrap_or_default());
    #[cfg(unix)]
    let linked = std::os::unix::fs::symlink(target, path);
    #[cfg(windows)]
    let linked = std::os::windows::fs::symlink_file(target, path);
    linked.or_else(|_| fs::hard_link(blob, path))
}
