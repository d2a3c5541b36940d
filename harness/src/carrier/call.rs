//! What the engine asks of any carrier.

use super::{CallError, Secrets};
use crate::role::{Reply, Request};
use futures_util::future::BoxFuture;
use std::any::Any;

/// Makes one attempt at one sample. Retries, concurrency and budgets belong to `replay`.
pub trait Carrier: Any + Send + Sync {
    /// `draw` differs for every sample of a project, and is the same when that sample is
    /// asked for again. Only a carrier that owns its sampler has a use for it.
    fn call<'a>(
        &'a self,
        request: &'a Request,
        draw: u64,
    ) -> BoxFuture<'a, Result<Reply, CallError>>;

    /// How many calls to keep in flight where the project does not say.
    fn concurrency(&self) -> usize;

    /// What a reply may echo, and must not keep.
    fn secrets(&self) -> Option<&Secrets> {
        None
    }
}
