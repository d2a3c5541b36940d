//! Embeddings, as OpenAI and every compatible server give them. A request's messages are the texts.

use super::http::{Dialect, Endpoint, FailedResponse, Hosted, ReadVariable, count, fields, items};
use super::openai::OPENAI;
use crate::error::Result;
use crate::role::{Embedding, NamedCarrier, Reply, Request, Usage};
use serde_json::{Map, Value, json};

struct Embeddings {
    model: String,
}

pub fn open(carrier: &NamedCarrier, environment: ReadVariable) -> Result<Hosted> {
    let endpoint = Endpoint::open(carrier, &OPENAI, "/embeddings", environment)?;
    Ok(Hosted::new(endpoint, Embeddings { model: carrier.spec.model.clone() }))
}

impl Dialect for Embeddings {
    fn write(&self, request: &Request) -> Map<String, Value> {
        let texts = request.messages.iter().map(|it| it.content.as_str());
        fields([("model", json!(self.model)), ("input", texts.collect())])
    }

    fn read(&self, body: &Value) -> Result<Reply, FailedResponse> {
        let mut data = Vec::from_iter(items(&body["data"]));
        data.sort_by_key(|it| count(&it["index"]));
        let number = |it: &Value| it.as_f64().unwrap_or(f64::NAN) as f32;
        let vectors = data.iter().map(|it| items(&it["embedding"]).map(number).collect());
        let embedding = Embedding::of(&Vec::from_iter(vectors));
        let input = count(&body["usage"]["prompt_tokens"]);
        Ok(Reply {
            embedding: Some(embedding.ok_or(FailedResponse::Lacks("an embedding of each text"))?),
            usage: Some(Usage { input, ..Usage::default() }),
            ..Reply::default()
        })
    }
}
