//! The calls that wait for the model.

use crate::call::{Reply, Request};
use crate::error::Error;
use crate::hash;
use crate::sampler::Sampler;
use std::collections::HashMap;
use tokio::sync::oneshot;

/// One sample to draw.
pub struct Job {
    pub request: Request,
    pub sampler: Sampler,
    pub max_tokens: usize,
    pub answer: oneshot::Sender<Result<Reply, Error>>,
}

impl Job {
    pub fn is_awaited(&self) -> bool {
        !self.answer.is_closed()
    }

    pub fn finish(self, result: Result<Reply, Error>) {
        // The caller may have stopped waiting.
        let _ = self.answer.send(result);
    }
}

/// The jobs of a batch that have the same request. There is at least one.
pub struct Question {
    pub hash: String,
    pub jobs: Vec<Job>,
}

impl Question {
    pub fn request(&self) -> &Request {
        &self.jobs[0].request
    }

    pub fn is_awaited(&self) -> bool {
        self.jobs.iter().any(Job::is_awaited)
    }

    pub fn fail(self, error: &Error) {
        self.jobs.into_iter().for_each(|job| job.finish(Err(error.clone())));
    }
}

pub fn group(jobs: impl Iterator<Item = Job>) -> Vec<Question> {
    let mut questions: Vec<Question> = Vec::new();
    let mut places = HashMap::new();
    for job in jobs {
        let place = *places.entry(hash::of(&job.request)).or_insert_with_key(|hash| {
            questions.push(Question { hash: hash.clone(), jobs: Vec::new() });
            questions.len() - 1
        });
        questions[place].jobs.push(job);
    }
    questions
}
