//! The door: a line of JSON becomes an observation, or a reason for its rejection.

use super::canonical::{self, Fields};
use super::entity::Entity;
use super::time;
use super::vocabulary::{DERIVED_FROM, Vocabulary};
use jiff::Timestamp;
use semver::Version;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

const NAME_BYTES: usize = 1024;

/// Who produced an artifact, or made a claim.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ProducerStamp {
    pub role: String,
    pub version: Version,
    pub model: Option<String>,
    pub fingerprint: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Payload {
    /// The SHA-256 of `json`.
    pub hash: [u8; 32],
    pub json: String,
}

impl Payload {
    pub fn of(value: &RawValue) -> serde_json::Result<Payload> {
        canonical::of_value(value).map(|json| Payload { hash: Sha256::digest(&json).into(), json })
    }
}

/// An artifact or a claim that has passed the door.
#[derive(Clone, Debug, PartialEq)]
pub struct Observed {
    /// The observation's id, which follows from its content alone.
    pub digest: [u8; 16],
    pub is_claim: bool,
    pub subject: Entity,
    /// Each a predicate and its object.
    pub edges: Vec<(String, Entity)>,
    pub stamp: ProducerStamp,
    pub at: Option<Timestamp>,
    /// The whole line but for its payload.
    pub body: String,
    pub payload: Option<Payload>,
}

impl Observed {
    pub fn read(line: &str, vocabulary: &Vocabulary) -> Result<Observed, String> {
        let mut fields: Fields = serde_json::from_str(line).map_err(|it| not_json(line, &it))?;
        let has = |key| fields.contains_key(key);
        let is_claim = has("predicate") && (!has("id") || has("subject") && has("object"));
        let (subject, edges) =
            if is_claim { claim(&fields, vocabulary)? } else { artifact(&fields)? };
        let stamp = stamp(&fields)?;
        let at = text(&fields, "at")?.map(|at| {
            time::parse(&at).ok_or("`at` is not a time: write it as in 2026-05-10T14:30:00Z")
        });
        let at = at.transpose()?;
        let unfit = |cause: serde_json::Error| format!("cannot be stored: {cause}");
        let payload = fields.remove("payload").map(Payload::of).transpose().map_err(unfit)?;
        let body = canonical::of_fields(&fields).map_err(unfit)?;
        let mut hasher = Sha256::new_with_prefix(&body);
        payload.iter().for_each(|payload| hasher.update(payload.hash));
        let mut digest = [0; 16];
        digest.copy_from_slice(&hasher.finalize()[..16]);
        Ok(Observed { digest, is_claim, subject, edges, stamp, at, body, payload })
    }
}

fn not_json(line: &str, cause: &serde_json::Error) -> String {
    let rest = line.get(cause.column().saturating_sub(1)..).unwrap_or_default();
    if line.contains('\0') {
        "holds a NUL byte: save the file as UTF-8".into()
    } else if line.trim().contains('\r') {
        "lines end in CR alone: save the file with LF or CRLF line endings".into()
    } else if line.trim_start().starts_with('[') {
        "is a list, not an object: write one object a line, as jq -c '.[]' does".into()
    } else if cause.is_eof() {
        "ends before its JSON does: write each object whole, on one line".into()
    } else if cause.is_data() || !line.starts_with('{') {
        "is not a JSON object".into()
    } else if ["NaN", "Infinity"].iter().any(|word| rest.starts_with(word)) {
        "holds NaN or Infinity, which JSON does not have: write null".into()
    } else {
        format!("is not valid JSON: {cause}").replace(" line 1 ", " ")
    }
}

/// Text or a number, as text. `null` and empty text are no value.
fn scalar(value: &RawValue, key: &str) -> Result<Option<String>, String> {
    let text = match value.get().as_bytes().first() {
        Some(b'n') => return Ok(None),
        Some(b'{' | b'[') => return Err(format!("`{key}` must be text")),
        Some(b'"') => serde_json::from_str(value.get())
            .map_err(|_| format!("`{key}` is not valid Unicode"))?,
        _ => value.get().to_owned(),
    };
    if text.len() > NAME_BYTES {
        return Err(format!("`{key}` is longer than {NAME_BYTES} bytes"));
    }
    Ok(Some(text).filter(|it| !it.trim().is_empty()))
}

fn text(fields: &Fields, key: &str) -> Result<Option<String>, String> {
    fields.get(key).map_or(Ok(None), |value| scalar(value, key))
}

type StatedFact = (Entity, Vec<(String, Entity)>);

fn artifact(fields: &Fields) -> Result<StatedFact, String> {
    let id = text(fields, "id")?.ok_or(
        "has no `id`, as an artifact does, and no `subject`, `predicate` and `object`, as a claim does",
    )?;
    let parents: Vec<&RawValue> = match fields.get(DERIVED_FROM) {
        Some(&parents) => serde_json::from_str(parents.get()).unwrap_or_else(|_| vec![parents]),
        None => Vec::new(),
    };
    let mut edges = Vec::with_capacity(parents.len());
    for parent in parents {
        let parent = scalar(parent, DERIVED_FROM)?;
        edges.extend(parent.map(|it| (DERIVED_FROM.into(), Entity::new(Entity::ARTIFACT, it))));
    }
    Ok((Entity::new(Entity::ARTIFACT, id), edges))
}

fn claim(fields: &Fields, vocabulary: &Vocabulary) -> Result<StatedFact, String> {
    let missing = |key: &str| format!("the claim has no `{key}`");
    let written = text(fields, "predicate")?.ok_or_else(|| missing("predicate"))?;
    let (name, predicate) = vocabulary.claimable(&written)?;
    let entity = |key: &str, allowed: &[String]| {
        let value = fields.get(key).ok_or_else(|| missing(key))?;
        let (kind, id) = match serde_json::from_str::<Fields>(value.get()) {
            Ok(parts) => (text(&parts, "type")?, text(&parts, "id")?.or(text(&parts, "name")?)),
            Err(_) => (None, scalar(value, key)?),
        };
        let entity = vocabulary.entity(kind.as_deref(), &id.ok_or_else(|| missing(key))?, allowed);
        entity.map_err(|why| format!("the {key} of `{name}`: {why}"))
    };
    let subject = entity("subject", &predicate.subject)?;
    Ok((subject, vec![(name.into(), entity("object", &predicate.object)?)]))
}

fn stamp(fields: &Fields) -> Result<ProducerStamp, String> {
    const NONE: &str = "has no stamp: `produced_by` must hold `role` and `impl_version`";
    let stamp = fields.get("produced_by").or(fields.get("stamp")).ok_or(NONE)?;
    let stamp: Fields = serde_json::from_str(stamp.get()).map_err(|_| NONE)?;
    let role = text(&stamp, "role")?.ok_or(NONE)?;
    let written = text(&stamp, "impl_version")?.ok_or(NONE)?;
    let version = Entity::stamped_version(&written)
        .ok_or_else(|| format!("`impl_version` is `{written}`, not a version such as 1.0.0"))?;
    if let Some(contract) = text(&stamp, "contract_version")? {
        let major = contract.trim().trim_start_matches(['v', 'V']).split('.').next();
        if major.and_then(|it| it.parse().ok()) != Some(version.major) {
            return Err(format!("`contract_version` is `{contract}`, not the major of {version}"));
        }
    }
    let (model, fingerprint) = (text(&stamp, "model")?, text(&stamp, "fingerprint")?);
    Ok(ProducerStamp { role, version, model, fingerprint })
}
