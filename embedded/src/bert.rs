//! The BERT forward pass: a text's tokens to the mean of their last states.

use crate::matrix::{Matrix, softmax};
use crate::weights::{Stored, Weights};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct BertConfig {
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    vocab_size: usize,
    type_vocab_size: usize,
    layer_norm_eps: f32,
    pub max_position_embeddings: usize,
}

pub struct Bert {
    pub config: BertConfig,
    words: Stored,
    positions: Stored,
    /// What marks a token as being of the first text of a pair.
    first_text: Vec<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

struct Layer {
    query: Dense,
    key: Dense,
    value: Dense,
    attended: Dense,
    attended_norm: Norm,
    up: Dense,
    down: Dense,
    norm: Norm,
}

struct Dense {
    weights: Stored,
    bias: Vec<f32>,
}

struct Norm {
    scale: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl Bert {
    pub fn load(config: BertConfig, weights: &Weights) -> Result<Bert, String> {
        let (hidden, inner) = (config.hidden_size, config.intermediate_size);
        let sizes = [hidden, inner, config.num_attention_heads, config.type_vocab_size];
        if sizes.contains(&0)
            || !hidden.is_multiple_of(config.num_attention_heads)
            || config.max_position_embeddings == 0
        {
            return Err("the sizes in config.json do not fit each other".into());
        }
        let dense = |name: String, rows, columns| -> Result<Dense, String> {
            let bias = weights.bias(&name, rows)?;
            Ok(Dense { weights: weights.matrix(&name, rows, columns)?, bias })
        };
        let norm = |name: String| -> Result<Norm, String> {
            let (scale, bias) = (weights.vector(&name, hidden)?, weights.bias(&name, hidden)?);
            Ok(Norm { scale, bias, epsilon: config.layer_norm_eps })
        };
        let layer = |number| -> Result<Layer, String> {
            let name = |part| format!("encoder.layer.{number}.{part}");
            Ok(Layer {
                query: dense(name("attention.self.query"), hidden, hidden)?,
                key: dense(name("attention.self.key"), hidden, hidden)?,
                value: dense(name("attention.self.value"), hidden, hidden)?,
                attended: dense(name("attention.output.dense"), hidden, hidden)?,
                attended_norm: norm(name("attention.output.LayerNorm"))?,
                up: dense(name("intermediate.dense"), inner, hidden)?,
                down: dense(name("output.dense"), hidden, inner)?,
                norm: norm(name("output.LayerNorm"))?,
            })
        };
        let table = |of, rows| weights.matrix(&format!("embeddings.{of}_embeddings"), rows, hidden);
        Ok(Bert {
            words: table("word", config.vocab_size)?,
            positions: table("position", config.max_position_embeddings)?,
            first_text: table("token_type", config.type_vocab_size)?.row(0),
            norm: norm("embeddings.LayerNorm".into())?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_, _>>()?,
            config,
        })
    }

    /// Whatever lies beyond the model's context is read in further passes, so every token counts.
    pub fn mean_state(&self, tokens: &[u32]) -> Result<Vec<f32>, String> {
        if tokens.iter().any(|&token| token as usize >= self.config.vocab_size) {
            return Err("the tokenizer has more tokens than the model".into());
        }
        let mut mean = vec![0.0; self.config.hidden_size];
        for window in tokens.chunks(self.config.max_position_embeddings) {
            for (mean, row) in mean.iter_mut().zip(self.states(window).rows()) {
                *mean += row.iter().sum::<f32>() / tokens.len() as f32;
            }
        }
        Ok(mean)
    }

    /// A column for each token.
    fn states(&self, tokens: &[u32]) -> Matrix {
        let mut state = Matrix::zeros(self.config.hidden_size, tokens.len());
        for (at, &token) in tokens.iter().enumerate() {
            let (word, position) = (self.words.row(token as usize), self.positions.row(at));
            for (feature, row) in state.rows_mut().enumerate() {
                row[at] = word[feature] + position[feature] + self.first_text[feature];
            }
        }
        self.norm.apply(&mut state);
        for layer in &self.layers {
            state.add(&layer.attended.of(&self.attend(layer, &state)));
            layer.attended_norm.apply(&mut state);
            let mut inner = layer.up.of(&state);
            inner.values.iter_mut().for_each(|it| *it = gelu(*it));
            state.add(&layer.down.of(&inner));
            layer.norm.apply(&mut state);
        }
        state
    }

    fn attend(&self, layer: &Layer, state: &Matrix) -> Matrix {
        let [queries, keys, values] =
            [&layer.query, &layer.key, &layer.value].map(|it| it.of(state));
        let (tokens, size) =
            (state.columns, self.config.hidden_size / self.config.num_attention_heads);
        let mut attended = Matrix::zeros(self.config.hidden_size, tokens);
        let mut scores = Matrix::zeros(tokens, tokens);
        for (head, out) in attended.values.chunks_mut(size * tokens).enumerate() {
            let [queries, keys, values] =
                [&queries, &keys, &values].map(|it| it.view().rows(head * size..(head + 1) * size));
            queries.transposed().times(keys, &mut scores.values);
            scores.values.iter_mut().for_each(|it| *it /= (size as f32).sqrt());
            scores.rows_mut().for_each(softmax);
            values.times(scores.view().transposed(), out);
        }
        attended
    }
}

impl Dense {
    fn of(&self, input: &Matrix) -> Matrix {
        let mut output = self.weights.times(input);
        for (row, bias) in output.rows_mut().zip(&self.bias) {
            row.iter_mut().for_each(|it| *it += bias);
        }
        output
    }
}

impl Norm {
    fn apply(&self, state: &mut Matrix) {
        let features = self.scale.len() as f32;
        let (mut means, mut variances) = (vec![0.0; state.columns], vec![0.0; state.columns]);
        for row in state.rows() {
            means.iter_mut().zip(row).for_each(|(mean, it)| *mean += it / features);
        }
        for row in state.rows_mut() {
            for ((it, mean), variance) in row.iter_mut().zip(&means).zip(&mut variances) {
                *it -= mean;
                *variance += *it * *it / features;
            }
        }
        let spreads = Vec::from_iter(variances.iter().map(|it| (it + self.epsilon).sqrt()));
        for ((row, scale), bias) in state.rows_mut().zip(&self.scale).zip(&self.bias) {
            row.iter_mut().zip(&spreads).for_each(|(it, spread)| *it = *it / spread * scale + bias);
        }
    }
}

/// By Hendrycks and Gimpel's approximation, whose tanh is written as a sigmoid.
fn gelu(x: f32) -> f32 {
    x / (1.0 + (-1.595_769 * (x + 0.044_715 * x * x * x)).exp())
}
