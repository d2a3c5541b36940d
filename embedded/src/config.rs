//! A model's `config.json`, and whether it is one that we can run.

use crate::error::{Error, fatal_in};
use crate::files::read_json;
use serde::Deserialize;
use serde_json::Value;
use std::f64::consts::TAU;
use std::path::Path;

#[derive(Deserialize)]
pub struct Config {
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    pub vocab_size: usize,
    pub max_position_embeddings: usize,
    pub rms_norm_eps: f32,
    #[serde(default)]
    pub tie_word_embeddings: bool,
    rope_theta: Option<f64>,
    #[serde(alias = "rope_parameters")]
    rope_scaling: Option<Rope>,
    #[serde(default)]
    eos_token_id: Value,
}

#[derive(Deserialize)]
struct Rope {
    rope_theta: Option<f64>,
    #[serde(flatten)]
    scaling: Scaling,
}

#[derive(Deserialize)]
#[serde(tag = "rope_type", rename_all = "lowercase")]
enum Scaling {
    Default {},
    Llama3 {
        factor: f64,
        low_freq_factor: f64,
        high_freq_factor: f64,
        original_max_position_embeddings: f64,
    },
}

impl Config {
    pub fn read(file: &Path) -> Result<Config, Error> {
        let refuse = |why: String| {
            fatal_in(file, why).remedy(
                "an `embedded` carrier runs plain Llama-architecture models; serve any other \
                 with Ollama or vLLM, and use an `openai` carrier",
            )
        };
        let json: Value = read_json(file)?;
        if json["model_type"] != "llama" {
            return Err(refuse(format!("the architecture is {}", json["model_type"])));
        }
        for key in ["attention_bias", "mlp_bias", "rope_interleaved", "quantization_config"] {
            if !matches!(json[key], Value::Null | Value::Bool(false)) {
                return Err(refuse(format!("`{key}` is not supported")));
            }
        }
        if json["hidden_act"].as_str().is_some_and(|activation| activation != "silu") {
            return Err(refuse(format!("the activation is {}", json["hidden_act"])));
        }
        let config = Config::deserialize(json).map_err(|cause| refuse(cause.to_string()))?;
        let heads = config.num_attention_heads;
        if heads == 0 || !heads.is_multiple_of(config.key_value_heads()) {
            return Err(refuse("the numbers of attention heads do not fit together".into()));
        }
        let (hidden, inner, size) =
            (config.hidden_size, config.intermediate_size, config.head_size());
        if [hidden, inner, size, config.vocab_size].contains(&0) || !size.is_multiple_of(2) {
            return Err(refuse("a size is zero, or that of a head is odd".into()));
        }
        Ok(config)
    }

    pub fn key_value_heads(&self) -> usize {
        self.num_key_value_heads.unwrap_or(self.num_attention_heads)
    }

    pub fn head_size(&self) -> usize {
        self.head_dim.unwrap_or(self.hidden_size / self.num_attention_heads)
    }

    pub fn end_tokens(&self) -> Vec<u32> {
        let ids = &self.eos_token_id;
        let ids = ids.as_array().map_or(std::slice::from_ref(ids), Vec::as_slice);
        ids.iter().filter_map(|id| u32::deserialize(id).ok()).collect()
    }

    /// Radians a position, for each pair of a head's dimensions.
    pub fn rotary_frequencies(&self) -> Vec<f64> {
        let rope = self.rope_scaling.as_ref();
        let theta = rope.and_then(|rope| rope.rope_theta).or(self.rope_theta).unwrap_or(10_000.0);
        let pairs = self.head_size() / 2;
        let scale = |frequency: f64| match rope.map(|rope| &rope.scaling) {
            Some(&Scaling::Llama3 {
                factor,
                low_freq_factor: low,
                high_freq_factor: high,
                original_max_position_embeddings: context,
            }) => {
                let kept = ((context * frequency / TAU - low) / (high - low)).clamp(0.0, 1.0);
                frequency * (kept + (1.0 - kept) / factor)
            }
            _ => frequency,
        };
        (0..pairs).map(|pair| scale(theta.powf(-(pair as f64) / pairs as f64))).collect()
    }
}
