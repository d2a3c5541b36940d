//! A Hugging Face model run in this process: no key, no server.
//!
//! [`Embedded::open`] finds a model, and [`Embedded::reply`] draws one reply from it.
//! A [`SentenceModel`] turns text into vectors.
//! This crate serves `roledrift` alone, and its interface may change with any release.

mod bert;
mod call;
mod chat;
mod choose;
mod config;
mod error;
mod files;
mod generate;
mod hash;
mod hub;
mod job;
mod llama;
mod matrix;
mod model;
mod sampler;
mod sentences;
#[cfg(test)]
mod tests;
mod weights;
mod worker;

pub use call::{Finish, Message, Reply, Request, Sampling, Speaker};
pub use error::{Error, Fault};
pub use sentences::SentenceModel;

use error::fatal;
use files::Source;
use job::Job;
use sampler::Sampler;
use std::path::Path;
use std::sync::mpsc::Sender;

/// A handle on a model. All handles on one model share its weights, and calls made at once are batched.
pub struct Embedded {
    jobs: Sender<Job>,
}

impl Embedded {
    /// `model` is a folder relative to `root`, or else a name on the hub, which needs a `revision`.
    /// Nothing is downloaded or loaded before the first reply.
    pub fn open(model: &str, revision: Option<&str>, root: &Path) -> Result<Embedded, Error> {
        Ok(Embedded { jobs: worker::of(Source::of(model, revision, root)?) })
    }

    pub async fn reply(&self, request: Request, sampling: Sampling) -> Result<Reply, Error> {
        let (answer, answered) = tokio::sync::oneshot::channel();
        let (sampler, max_tokens) = (Sampler::new(&sampling), sampling.max_tokens);
        let stopped = || fatal("the embedded model stopped unexpectedly");
        self.jobs.send(Job { request, sampler, max_tokens, answer }).map_err(|_| stopped())?;
        answered.await.map_err(|_| stopped())?
    }
}
