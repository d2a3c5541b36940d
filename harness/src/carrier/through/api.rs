//! The APIs whose calls are read, and how to tell them by their paths.

use crate::carrier::anthropic::{ANTHROPIC, Messages};
use crate::carrier::gemini::{GOOGLE, GenerateContent};
use crate::carrier::http::{Dialect, Provider};
use crate::carrier::openai::{ChatCompletions, OPENAI};
use crate::carrier::responses::Responses;
use crate::role::Api;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelApi {
    Chat,
    Responses,
    Anthropic,
    Gemini,
}

impl ModelApi {
    /// `None` for a carrier that has no server, or whose requests are signed.
    pub fn of_carrier(api: Api) -> Option<ModelApi> {
        match api {
            Api::Openai => Some(ModelApi::Chat),
            Api::OpenaiResponses => Some(ModelApi::Responses),
            Api::Anthropic => Some(ModelApi::Anthropic),
            Api::Gemini => Some(ModelApi::Gemini),
            Api::Bedrock | Api::Vertex | Api::Embedded | Api::Command | Api::Members => None,
        }
    }

    /// `path` is what follows the API's version. `None` for any other route, such as embeddings.
    pub fn of_path(path: &str) -> Option<ModelApi> {
        let path = path.trim_end_matches('/');
        match (path, path.rsplit_once(':')) {
            (_, Some((_, "generateContent" | "streamGenerateContent"))) => Some(ModelApi::Gemini),
            ("/responses", _) => Some(ModelApi::Responses),
            ("/messages", _) => Some(ModelApi::Anthropic),
            _ => path.ends_with("/chat/completions").then_some(ModelApi::Chat),
        }
    }

    /// As a carrier's `api` spells it.
    pub fn name(self) -> &'static str {
        match self {
            ModelApi::Chat => "openai",
            ModelApi::Responses => "openai-responses",
            ModelApi::Anthropic => "anthropic",
            ModelApi::Gemini => "gemini",
        }
    }

    /// The route that a carrier's `base_url` may end in.
    pub fn path(self) -> &'static str {
        match self {
            ModelApi::Chat => "/chat/completions",
            ModelApi::Responses => "/responses",
            ModelApi::Anthropic => "/messages",
            ModelApi::Gemini => "",
        }
    }

    pub fn provider(self) -> &'static Provider {
        match self {
            ModelApi::Chat | ModelApi::Responses => &OPENAI,
            ModelApi::Anthropic => &ANTHROPIC,
            ModelApi::Gemini => &GOOGLE,
        }
    }

    /// The variable from which the provider's SDK takes its address.
    pub fn address_variable(self) -> &'static str {
        match self {
            ModelApi::Chat | ModelApi::Responses => "OPENAI_BASE_URL",
            ModelApi::Anthropic => "ANTHROPIC_BASE_URL",
            ModelApi::Gemini => "GOOGLE_GEMINI_BASE_URL",
        }
    }

    /// It is for reading replies alone.
    pub fn dialect(self) -> Box<dyn Dialect> {
        match self {
            ModelApi::Chat => Box::<ChatCompletions>::default(),
            ModelApi::Responses => Box::<Responses>::default(),
            ModelApi::Anthropic => Box::<Messages>::default(),
            ModelApi::Gemini => Box::<GenerateContent>::default(),
        }
    }
}
