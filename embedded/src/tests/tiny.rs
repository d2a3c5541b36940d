//! A tiny Llama with random weights, in a temporary folder.

use half::bf16;
use safetensors::tensor::{Dtype, TensorView};
use serde_json::{Map, Value, json};
use std::path::Path;
use tempfile::TempDir;

pub const START: u32 = 0;
pub const END: u32 = 1;
pub const CONTEXT: usize = 400;
/// Each is one token.
const LETTERS: &str = "abcdefghijklmnopqrstuvwxyz <|>_.\n";
const TEMPLATE: &str = "{% for message in messages %}
<|im_start|>{{ message.role[0] }} {{ message.content.strip() }}{{ eos_token }}
{% endfor %}
{% if add_generation_prompt %}<|im_start|>a {% endif %}";

pub fn write(folder: &Path, file: &str, json: &Value) {
    std::fs::write(folder.join(file), json.to_string()).unwrap();
}

/// The same seed gives the same weights, in one file or in several.
pub fn model(seed: u64, shards: usize) -> TempDir {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let specials = ["<|im_start|>", "<|im_end|>"];
    let tokens = specials.map(String::from).into_iter().chain(LETTERS.chars().map(String::from));
    let vocabulary: Map<String, Value> = tokens.zip((0..).map(|id| json!(id))).collect();
    let added = specials.map(|token| {
        json!({"id": vocabulary[token], "content": token, "special": true,
               "single_word": false, "lstrip": false, "rstrip": false, "normalized": false})
    });
    let tokenizer = json!({"version": "1.0", "added_tokens": added, "decoder": {"type": "Fuse"},
        "model": {"type": "BPE", "vocab": vocabulary, "merges": []}});
    write(folder, "tokenizer.json", &tokenizer);
    write(
        folder,
        "tokenizer_config.json",
        &json!({"eos_token": "<|im_end|>", "chat_template": TEMPLATE}),
    );
    let config = json!({"model_type": "llama", "hidden_size": 16, "intermediate_size": 24,
        "num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2,
        "vocab_size": vocabulary.len(), "max_position_embeddings": CONTEXT, "rms_norm_eps": 1e-5});
    write(folder, "config.json", &config);

    let mut shapes = vec![
        ("model.embed_tokens".to_owned(), vec![vocabulary.len(), 16]),
        ("lm_head".to_owned(), vec![vocabulary.len(), 16]),
        ("model.norm".to_owned(), vec![16]),
    ];
    for layer in 0..2 {
        let parts: [(&str, &[usize]); 9] = [
            ("input_layernorm", &[16]),
            ("post_attention_layernorm", &[16]),
            ("self_attn.q_proj", &[16, 16]),
            ("self_attn.k_proj", &[8, 16]),
            ("self_attn.v_proj", &[8, 16]),
            ("self_attn.o_proj", &[16, 16]),
            ("mlp.gate_proj", &[24, 16]),
            ("mlp.up_proj", &[24, 16]),
            ("mlp.down_proj", &[16, 24]),
        ];
        shapes.extend(
            parts.map(|(part, shape)| (format!("model.layers.{layer}.{part}"), shape.to_vec())),
        );
    }
    let file = |shard: usize| match shards {
        1 => "model.safetensors".to_owned(),
        _ => format!("model-{shard}.safetensors"),
    };
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut files, mut index) = (vec![Vec::new(); shards], Map::new());
    for (place, (name, shape)) in shapes.into_iter().enumerate() {
        let middle = if shape.len() == 1 { 1.0 } else { 0.0 };
        let values = (0..shape.iter().product::<usize>()).map(|_| middle + random.f32() - 0.5);
        let bytes: Vec<u8> = values.flat_map(|it| bf16::from_f32(it).to_le_bytes()).collect();
        files[place % shards].push((format!("{name}.weight"), shape, bytes));
        index.insert(format!("{name}.weight"), json!(file(place % shards)));
    }
    for (shard, tensors) in files.iter().enumerate() {
        let views = tensors.iter().map(|(name, shape, bytes)| {
            (name, TensorView::new(Dtype::BF16, shape.clone(), bytes).unwrap())
        });
        safetensors::serialize_to_file(views, None, &folder.join(file(shard))).unwrap();
    }
    if shards > 1 {
        write(folder, "model.safetensors.index.json", &json!({"weight_map": index}));
    }
    temporary
}
