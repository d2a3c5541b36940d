//! A Hugging Face model run in this process, by the crate `roledrift-embedded`.

mod catalog;

use super::{CallError, Carrier, Fault};
use crate::error::{Error, Result};
use crate::role::{
    CarrierSpec, Embedding, Finish, NamedCarrier, Reply, Request, Speaker, Usage, hash,
};
use futures_util::future::BoxFuture;
use roledrift_embedded as model;
use std::path::Path;
use std::sync::Arc;

/// Finds where the model is. Nothing is downloaded or loaded before the first call.
pub fn open(carrier: &NamedCarrier, root: &Path) -> Result<Box<dyn Carrier>> {
    let spec = carrier.spec.clone();
    let (name, revision) = (&*spec.model, spec.revision.as_deref());
    let unfound = |cause: model::Error| {
        let error = Error::input(format!("carrier `{}`: {}", carrier.name, cause.message));
        cause.remedy.into_iter().fold(error, |error, remedy| error.remedy(remedy))
    };
    if carrier.connection.embeds {
        let model = model::SentenceModel::open(name, revision, root).map_err(unfound)?;
        return Ok(Box::new(InProcessEmbedder(model.into())));
    }
    let model = model::Embedded::open(name, revision, root).map_err(unfound)?;
    Ok(Box::new(InProcess { spec, model }))
}

struct InProcessEmbedder(Arc<model::SentenceModel>);

impl Carrier for InProcessEmbedder {
    fn call<'a>(&'a self, request: &'a Request, _: u64) -> BoxFuture<'a, Result<Reply, CallError>> {
        let (model, texts) = (self.0.clone(), request.messages.clone());
        Box::pin(async move {
            let embed = move || texts.iter().map(|it| model.embed(&it.content)).collect();
            let failed = || CallError::new(Fault::Fatal, "the sentence model gave no embedding");
            let vectors: Result<Vec<_>, _> =
                tokio::task::spawn_blocking(embed).await.map_err(|_| failed())?;
            let embedding = Embedding::of(&vectors.map_err(call_error)?).ok_or_else(failed)?;
            Ok(Reply { embedding: Some(embedding), ..Reply::default() })
        })
    }

    fn concurrency(&self) -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }
}

struct InProcess {
    spec: CarrierSpec,
    model: model::Embedded,
}

impl Carrier for InProcess {
    fn call<'a>(
        &'a self,
        request: &'a Request,
        draw: u64,
    ) -> BoxFuture<'a, Result<Reply, CallError>> {
        Box::pin(async move {
            if catalog::is_of_catalog(request) {
                let choice = model_request(&catalog::as_choice(request));
                let answer = self.model.reply(choice, sampling(&self.spec, draw)).await;
                return answer.map(reply).map(catalog::as_call).map_err(call_error);
            }
            let is_text = request.messages.iter().all(|it| it.is_text());
            if !is_text || !request.tools.is_empty() || request.schema.is_some() {
                let message = "an `embedded` carrier cannot call tools, read their results or enforce a schema";
                return Err(CallError::new(Fault::Fatal, message)
                    .remedy("ask for the format in the prompt, or use an `openai` carrier"));
            }
            let answer = self.model.reply(model_request(request), sampling(&self.spec, draw)).await;
            answer.map(reply).map_err(call_error)
        })
    }

    /// Large, since whatever is queued is batched.
    fn concurrency(&self) -> usize {
        1024
    }
}

fn model_request(request: &Request) -> model::Request {
    let messages = request.messages.iter().map(|message| match message.role {
        Speaker::User | Speaker::Tool => model::Message::user(&message.content),
        Speaker::Assistant => model::Message::assistant(&message.content),
    });
    model::Request {
        system: request.system.clone(),
        messages: messages.collect(),
        shared_messages: request.shared_messages,
        choices: request.choices.clone(),
    }
}

fn sampling(spec: &CarrierSpec, draw: u64) -> model::Sampling {
    let default = model::Sampling::default();
    model::Sampling {
        temperature: spec.temperature.unwrap_or(default.temperature),
        top_p: spec.top_p.unwrap_or(default.top_p),
        max_tokens: spec.max_tokens.map_or(default.max_tokens, |tokens| tokens as usize),
        seed: spec.seed.map(|seed| hash::number(format!("{seed} {draw}"))),
    }
}

fn reply(reply: model::Reply) -> Reply {
    let (input, output) = (reply.input_tokens as u64, reply.output_tokens as u64);
    Reply {
        text: reply.text,
        finish: match reply.finish {
            model::Finish::Complete => Finish::Complete,
            model::Finish::Truncated => Finish::Truncated,
        },
        model: Some(reply.model),
        usage: Some(Usage { input, output, ..Usage::default() }),
        ..Reply::default()
    }
}

fn call_error(error: model::Error) -> CallError {
    let kind = match error.kind {
        model::Fault::Rejected => Fault::Rejected,
        model::Fault::Fatal => Fault::Fatal,
    };
    CallError { remedy: error.remedy, ..CallError::new(kind, error.message) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_seed_and_draw_has_its_own_randomness() {
        let seed =
            |seed, draw| sampling(&CarrierSpec { seed, ..CarrierSpec::default() }, draw).seed;
        // The first 64 bits of the SHA-256 of "1 7". A seeded golden depends on it.
        assert_eq!(seed(Some(1), 7), Some(0xd5cb_7c0a_828d_5ae6));
        assert_ne!(seed(Some(1), 7), seed(Some(1), 8));
        assert_ne!(seed(Some(1), 7), seed(Some(2), 7));
        assert_eq!(seed(None, 7), None);
    }

    #[test]
    fn a_schema_and_a_folder_with_no_model_are_refused() {
        let root = tempfile::tempdir().unwrap();
        let spec = CarrierSpec { model: ".".into(), ..CarrierSpec::default() };
        let carrier = open(&NamedCarrier { spec, ..NamedCarrier::default() }, root.path()).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        for (schema, told) in [(Some(serde_json::json!({})), "schema"), (None, "no config.json")] {
            let request = Request { schema, ..Request::default() };
            let error = runtime.block_on(carrier.call(&request, 0)).unwrap_err();
            assert!(error.kind == Fault::Fatal && error.message.contains(told), "{error:?}");
            assert!(error.remedy.is_some());
        }
    }
}
