//! A loaded model, and the prompts that it has read.

use crate::call::{Finish, Reply, Request};
use crate::chat::Chat;
use crate::config::Config;
use crate::error::{Error, Fault, fatal};
use crate::files::{Files, Source};
use crate::llama::{Cache, Caches, Llama, Span};
use std::collections::VecDeque;

/// The most prompt tokens of one sequence in one pass. Attention's memory grows with it.
const STRIDE: usize = 256;
const PREFIXES_KEPT: usize = 4;

pub struct Model {
    id: String,
    pub chat: Chat,
    pub llama: Llama,
    prefixes: VecDeque<Prefix>,
}

/// The start that a role's tasks share: the system message and the examples.
struct Prefix {
    tokens: Vec<u32>,
    cache: Cache,
}

impl Model {
    pub fn load(source: &Source) -> Result<Model, Error> {
        let files = Files::open(source)?;
        // A model that we cannot run is refused before its weights are fetched.
        let config = Config::read(&files.require("config.json")?)?;
        let chat = Chat::load(&files, config.end_tokens())?;
        let weights = files.weights()?;
        let id = files.id(&weights)?;
        let llama = Llama::load(config, &weights)
            .map_err(|cause| fatal(format!("cannot load the weights of {id}: {cause}")))?;
        Ok(Model { id, chat, llama, prefixes: VecDeque::new() })
    }

    pub fn context(&self) -> usize {
        self.llama.config.max_position_embeddings
    }

    /// Refuses a prompt that leaves no room for `reply` more tokens.
    pub fn admit(&self, prompt: &[u32], reply: usize) -> Result<(), Error> {
        if prompt.is_empty() {
            return Err(fatal("the model's chat template made an empty prompt"));
        }
        if prompt.len() + reply <= self.context() {
            return Ok(());
        }
        let message = format!(
            "the prompt has {} tokens, which leaves no room for a reply in the model's context of {}",
            prompt.len(),
            self.context()
        );
        Err(Error::new(Fault::Rejected, message)
            .remedy("shorten the prompt or the task, or use a model with a longer context"))
    }

    /// Reads all of an admitted prompt but its end, which is left to be batched with others.
    pub fn begin(&mut self, request: &Request, prompt: &[u32]) -> Result<Span, Error> {
        let (shared, own) = prompt.split_at(self.chat.shared(request, prompt)?);
        let cache = match self.prefixes.iter().find(|prefix| prefix.tokens == shared) {
            Some(prefix) => prefix.cache.clone(),
            None => {
                let cache = self.read(Cache::default(), shared)?;
                self.prefixes.truncate(PREFIXES_KEPT - 1);
                self.prefixes.push_front(Prefix { tokens: shared.to_vec(), cache: cache.clone() });
                cache
            }
        };
        let (start, end) = own.split_at(own.len().saturating_sub(STRIDE));
        Ok(Span::line(self.read(cache, start)?, end))
    }

    fn read(&self, mut cache: Cache, tokens: &[u32]) -> Result<Cache, Error> {
        for stride in tokens.chunks(STRIDE) {
            cache =
                self.llama.forward(&[Span::line(cache, stride)], Caches::Extend)?.remove(0).cache;
        }
        Ok(cache)
    }

    pub fn reply(&self, text: String, finish: Finish, input: usize, output: usize) -> Reply {
        Reply { text, finish, model: self.id.clone(), input_tokens: input, output_tokens: output }
    }
}
