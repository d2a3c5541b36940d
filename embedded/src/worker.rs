//! One thread for each model, for the life of the process. It loads the model at the first
//! call, and then answers whatever is queued as one batch.

use crate::choose::Chooser;
use crate::files::Source;
use crate::generate;
use crate::job::{Job, group};
use crate::model::Model;
use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// Calls that follow each other this closely go into one batch.
const GATHERING: Duration = Duration::from_millis(5);

/// The queue of the model's worker, which all carriers of that model share.
pub fn of(source: Source) -> Sender<Job> {
    static WORKERS: Mutex<BTreeMap<Source, Sender<Job>>> = Mutex::new(BTreeMap::new());
    let start = |source: &Source| {
        let (jobs, queue) = channel();
        let source = source.clone();
        std::thread::spawn(move || serve(&source, &queue));
        jobs
    };
    let mut workers = WORKERS.lock().unwrap_or_else(PoisonError::into_inner);
    workers.entry(source).or_insert_with_key(start).clone()
}

fn serve(source: &Source, queue: &Receiver<Job>) {
    let mut loaded = None;
    let mut chooser = Chooser::default();
    while let Ok(first) = queue.recv() {
        let model = loaded.take().map_or_else(|| Model::load(source), Ok);
        let rest = std::iter::from_fn(|| queue.recv_timeout(GATHERING).ok());
        let questions = group(std::iter::once(first).chain(rest));
        match model {
            Ok(mut model) => {
                let (free, chosen) = questions
                    .into_iter()
                    .partition(|question| question.request().choices.is_empty());
                // Inside the pool, each of a pass's many parallel steps starts without a handover.
                rayon::scope(|_| {
                    chooser.answer(&mut model, chosen);
                    generate::answer(&mut model, free);
                });
                loaded = Some(model);
            }
            Err(error) => questions.into_iter().for_each(|question| question.fail(&error)),
        }
    }
}
