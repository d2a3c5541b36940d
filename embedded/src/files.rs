//! Where a model's files are: in a folder, or on the hub.

use crate::error::{Error, fatal, fatal_in};
use crate::hash;
use crate::hub::{Hub, Snapshot, is_plain_path};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

const WEIGHTS: &str = "model.safetensors";
const SHARD_INDEX: &str = "model.safetensors.index.json";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Folder(PathBuf),
    Hub { name: String, revision: String },
}

impl Source {
    pub fn of(name: &str, revision: Option<&str>, root: &Path) -> Result<Source, Error> {
        if let Ok(folder) = root.join(name).canonicalize()
            && folder.is_dir()
            && !name.is_empty()
        {
            return Ok(Source::Folder(folder));
        }
        if !is_plain_path(name) || name.matches('/').count() > 1 {
            return Err(fatal(format!("model `{name}` is neither a folder nor a hub name"))
                .remedy("give a folder relative to roledrift.toml, or a name like `owner/model`"));
        }
        match revision {
            Some(revision) if is_plain_path(revision) => {
                Ok(Source::Hub { name: name.into(), revision: revision.into() })
            }
            _ => Err(fatal(format!("model `{name}` is no folder, and has no valid `revision`"))
                .remedy("correct the path, or set `revision` to a commit of the model on the hub")),
        }
    }
}

pub enum Files {
    Folder(PathBuf),
    Hub(Box<Snapshot>),
}

#[derive(Deserialize)]
struct ShardIndex {
    weight_map: BTreeMap<String, String>,
}

impl Files {
    pub fn open(source: &Source) -> Result<Files, Error> {
        Ok(match source {
            Source::Folder(folder) => Files::Folder(folder.clone()),
            Source::Hub { name, revision } => {
                let hub = Hub::from_env(|variable| std::env::var(variable).ok())?;
                Files::Hub(Box::new(hub.snapshot(name, revision)?))
            }
        })
    }

    /// `None` if the model has no such file.
    pub fn find(&self, file: &str) -> Result<Option<PathBuf>, Error> {
        match self {
            Files::Folder(_) => Ok(self.on_disk(file)),
            Files::Hub(snapshot) => snapshot.fetch(file),
        }
    }

    pub fn require(&self, file: &str) -> Result<PathBuf, Error> {
        self.find(file)?.ok_or_else(|| {
            let model = match self {
                Files::Folder(folder) => folder.display().to_string(),
                Files::Hub(snapshot) => snapshot.id(),
            };
            fatal(format!("found no {file} in {model}")).remedy(
                "check `model` and `revision`; a model needs config.json, tokenizer.json, \
                 tokenizer_config.json and safetensors weights",
            )
        })
    }

    fn on_disk(&self, file: &str) -> Option<PathBuf> {
        match self {
            Files::Folder(folder) => Some(folder.join(file)).filter(|path| path.is_file()),
            Files::Hub(snapshot) => snapshot.cached(file),
        }
    }

    pub fn weights(&self) -> Result<Vec<PathBuf>, Error> {
        let index = if self.on_disk(WEIGHTS).is_some() { None } else { self.find(SHARD_INDEX)? };
        let Some(index) = index else { return Ok(vec![self.require(WEIGHTS)?]) };
        let shards: BTreeSet<String> =
            read_json::<ShardIndex>(&index)?.weight_map.into_values().collect();
        let fetch = |shard: &String| match is_plain_path(shard) {
            true => self.require(shard),
            false => Err(fatal_in(&index, format!("{shard:?} is not a file of the model"))),
        };
        shards.iter().map(fetch).collect()
    }

    /// `name@commit`, or a folder's name with a checksum of its weights.
    pub fn id(&self, weights: &[PathBuf]) -> Result<String, Error> {
        match self {
            Files::Hub(snapshot) => Ok(snapshot.id()),
            Files::Folder(folder) => {
                let sums = weights
                    .iter()
                    .map(|file| checksums(file).map_err(|cause| fatal_in(file, cause)));
                let sums = sums.collect::<Result<Vec<_>, _>>()?;
                let name = folder.file_name().unwrap_or_default().to_string_lossy();
                // Goldens record this id, so the scheme is fixed.
                Ok(format!("{name}@{}", &hash::of(&sums)[..16]))
            }
        }
    }
}

pub fn read_json<T: serde::de::DeserializeOwned>(file: &Path) -> Result<T, Error> {
    let bytes = std::fs::read(file).map_err(|cause| fatal_in(file, cause))?;
    serde_json::from_slice(&bytes).map_err(|cause| fatal_in(file, cause))
}

/// The CRC-32 of each mebibyte: it covers every byte at a fraction of SHA-256's cost.
fn checksums(file: &Path) -> std::io::Result<Vec<u32>> {
    let file = std::fs::File::open(file)?;
    let (mut sums, mut block) = (Vec::new(), Vec::new());
    while (&file).take(1 << 20).read_to_end(&mut block)? > 0 {
        sums.push(crc32fast::hash(&block));
        block.clear();
    }
    Ok(sums)
}
