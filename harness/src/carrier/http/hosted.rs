//! A carrier made of an endpoint and the dialect that it speaks.

use super::{Dialect, Endpoint, Secrets};
use crate::carrier::{CallError, Carrier};
use crate::role::{Reply, Request};
use futures_util::future::BoxFuture;

/// Calls in flight where the project does not say.
const CONCURRENCY: usize = 8;

pub struct Hosted {
    endpoint: Endpoint,
    dialect: Box<dyn Dialect>,
}

impl Hosted {
    pub fn new(endpoint: Endpoint, dialect: impl Dialect + 'static) -> Self {
        Hosted { endpoint, dialect: Box::new(dialect) }
    }
}

impl Carrier for Hosted {
    fn call<'a>(
        &'a self,
        request: &'a Request,
        draw: u64,
    ) -> BoxFuture<'a, Result<Reply, CallError>> {
        Box::pin(self.endpoint.exchange(request, draw, &*self.dialect))
    }

    fn concurrency(&self) -> usize {
        CONCURRENCY
    }

    fn secrets(&self) -> Option<&Secrets> {
        Some(&self.endpoint.secrets)
    }
}
