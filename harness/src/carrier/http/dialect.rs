//! One API's shapes.

use super::FailedResponse;
use crate::role::{Reply, Request};
use serde_json::{Map, Value};

/// One API's shapes for a request and a reply.
pub trait Dialect: Send + Sync {
    /// Holds only what is configured, since models refuse even the default of some parameters.
    fn write(&self, request: &Request) -> Map<String, Value>;

    /// Reads the body of a success.
    fn read(&self, body: &Value) -> Result<Reply, FailedResponse>;
}
