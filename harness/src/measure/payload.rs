//! What a reply hands to its consumers.

use super::formats::in_one_format;
use super::structure::structure;
use crate::role::{Contract, Edition, Reply};
use serde_json::Value;

/// The reply's JSON, or else its text; and the text too, where the JSON is not all of it.
pub fn payload(reply: &Reply, contract: &Contract, edition: Edition) -> (Value, Option<String>) {
    match structure(&in_one_format(reply, edition)) {
        // Without a schema, JSON among prose is as likely a quotation as an answer.
        Some((form, json)) if form != "JSON in prose" || contract.schema.is_some() => {
            let is_all = reply.text.is_empty()
                || serde_json::from_str::<Value>(&reply.text).is_ok_and(|whole| whole == json);
            (json, (!is_all).then(|| reply.text.clone()))
        }
        _ => (reply.text.clone().into(), None),
    }
}
