//! Embedding the prose of samples, for `meaning`.

use super::estimate::Lacking;
use super::runner::{Draw, Journal, Resumed, TaskRunner, TaskSample, Trace};
use super::source::{Call, Caller, ReplySource};
use super::throttle::Halt;
use crate::carrier::{self, Carrier};
use crate::error::{Error, Result};
use crate::measure::embedding_request;
use crate::role::{Api, DEFAULT_EMBEDDER, Embedding, LAYOUT, MeaningCounts, NamedCarrier, Task};
use futures_util::future::LocalBoxFuture;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use tokio::sync::OnceCell;

/// The length of a reply, for the cost of a dry run.
const GUESSED_WORDS: usize = 160;

type TaskText = (String, Arc<str>);

pub struct Embedder<'a> {
    carrier: &'a NamedCarrier,
    hash: String,
    in_process: OnceCell<Box<dyn Carrier>>,
    /// A steady task gives one text many times, and often at once.
    known: RefCell<HashMap<TaskText, Rc<OnceCell<Embedding>>>>,
}

impl<'a> Embedder<'a> {
    pub fn new(carrier: &'a NamedCarrier) -> Self {
        let hash = carrier.spec.embedder_hash();
        Embedder { carrier, hash, in_process: OnceCell::new(), known: RefCell::default() }
    }

    /// The meaning of so many samples of `task`, all of which had this text.
    pub async fn counts(
        &self,
        source: &ReplySource<'_>,
        task: &str,
        (text, samples): (&Arc<str>, u32),
        halt: &Halt,
    ) -> Result<MeaningCounts> {
        let known = self.known.borrow_mut().entry((task.into(), text.clone())).or_default().clone();
        let embedding = known.get_or_try_init(|| self.embed(source, task, text, halt)).await?;
        Ok(MeaningCounts::of(self.hash.clone(), embedding.clone(), text.clone(), samples))
    }

    /// An endpoint's calls are stored, retried and counted as a judge's are. A model in process makes none.
    async fn embed(
        &self,
        source: &ReplySource<'_>,
        task: &str,
        text: &str,
        halt: &Halt,
    ) -> Result<Embedding> {
        let (carrier, request) = (self.carrier, &embedding_request(text));
        let failed =
            |why: &str| Error::unfinished(format!("cannot embed a reply for `meaning`: {why}"));
        let reply = if carrier.spec.api == Api::Embedded {
            let open = async || carrier::open(carrier, &source.engine.project.root);
            let model = self.in_process.get_or_try_init(open).await?;
            model.call(request, 0).await.map_err(|error| {
                error.remedy.into_iter().fold(failed(&error.message), Error::remedy)
            })?
        } else {
            let caller = Caller::Judge(&self.hash);
            source
                .reply(Call { carrier, caller, task, request, round: 0, unreplayable: None }, halt)
                .await?
        };
        reply.embedding.ok_or_else(|| failed("the answer has no embedding"))
    }
}

/// Another runner, whose samples it adds the meaning to.
pub struct WithMeaning<'a> {
    runner: Box<dyn TaskRunner + 'a>,
    embedder: Embedder<'a>,
    has_warned: Cell<bool>,
}

impl<'a> WithMeaning<'a> {
    pub fn around(
        runner: Box<dyn TaskRunner + 'a>,
        embedder: Option<&'a NamedCarrier>,
    ) -> Box<dyn TaskRunner + 'a> {
        let Some(embedder) = embedder.map(Embedder::new) else { return runner };
        Box::new(WithMeaning { runner, embedder, has_warned: Cell::new(false) })
    }

    fn endpoint(&self) -> Option<&NamedCarrier> {
        Some(self.embedder.carrier).filter(|it| it.spec.api != Api::Embedded)
    }
}

impl TaskRunner for WithMeaning<'_> {
    fn carriers(&self) -> Vec<&NamedCarrier> {
        self.runner.carriers().into_iter().chain(self.endpoint()).collect()
    }

    fn sample<'f>(&'f self, draw: Draw<'f>) -> LocalBoxFuture<'f, Result<TaskSample>> {
        Box::pin(async move {
            let (mut sample, Draw { source, task, halt, .. }) =
                (self.runner.sample(draw).await?, draw);
            let parts = sample.observation.as_mut().ok().and_then(|it| it.parts.as_mut());
            if let Some(parts) = parts
                && let Some(prose) = &parts.prose
            {
                parts.meaning =
                    self.embedder.counts(source, &task.id, (&prose.text, 1), halt).await?;
                if let Some(language) = parts.values.get(&format!("{LAYOUT}.language"))
                    && language != "English"
                    && self.embedder.carrier.spec.model == DEFAULT_EMBEDDER
                    && !self.has_warned.replace(true)
                {
                    source.engine.progress.warn(&format!(
                        "a reply is in {language}, and {DEFAULT_EMBEDDER} knows English: for `meaning`, name a multilingual `embedder`"
                    ));
                }
            }
            Ok(sample)
        })
    }

    fn resume<'f>(
        &'f self,
        draw: Draw<'f>,
        journal: &'f dyn Journal,
    ) -> LocalBoxFuture<'f, Result<Resumed>> {
        self.runner.resume(draw, journal)
    }

    /// It is not known which replies will repeat, so each is taken to need a call.
    fn lacking(&self, source: &ReplySource, samples: &[(&Task, Range<u32>)]) -> Result<Lacking> {
        let own = self.runner.lacking(source, samples)?;
        let Some(endpoint) = self.endpoint() else { return Ok(own) };
        let mut calls = Lacking::new(endpoint, &[]);
        let request = embedding_request(&"word ".repeat(GUESSED_WORDS));
        samples.iter().flat_map(|it| it.1.clone()).for_each(|_| calls.add_sample(&request));
        Ok(Lacking::of_steps(vec![own, calls]))
    }

    fn stored_text(&self, source: &ReplySource, task: &Task, trace: &Trace) -> Option<String> {
        self.runner.stored_text(source, task, trace)
    }
}
