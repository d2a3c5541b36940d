//! SHA-256 of bytes and of values, in lower-case hex.

use ring::digest::{Digest, SHA256, digest};
use serde::Serialize;

pub fn hex(digest: Digest) -> String {
    digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn of_bytes(bytes: impl AsRef<[u8]>) -> String {
    hex(digest(&SHA256, bytes.as_ref()))
}

/// Of its compact JSON.
pub fn of(value: &impl Serialize) -> String {
    of_bytes(serde_json::to_vec(value).expect("requests and checksums are valid JSON"))
}
