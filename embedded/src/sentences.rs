//! A sentence model: texts to vectors, whose cosine tells how alike they are in meaning.

use crate::bert::Bert;
use crate::error::{Error, fatal, fatal_in};
use crate::files::{Files, Source, read_json};
use crate::weights::Weights;
use serde_json::Value;
use std::path::Path;
use std::sync::OnceLock;
use tokenizers::Tokenizer;

pub struct SentenceModel {
    source: Source,
    loaded: OnceLock<Result<(Tokenizer, Bert), Error>>,
}

impl SentenceModel {
    /// It takes what [`Embedded::open`](crate::Embedded::open) does, and also loads nothing yet.
    pub fn open(model: &str, revision: Option<&str>, root: &Path) -> Result<SentenceModel, Error> {
        Ok(SentenceModel { source: Source::of(model, revision, root)?, loaded: OnceLock::new() })
    }

    /// It blocks, and at first may download the model. No text is cut.
    pub fn embed(&self, text: &str) -> Result<Vec<f32>, Error> {
        let loaded = self.loaded.get_or_init(|| load(&self.source));
        let (tokenizer, bert) = loaded.as_ref().map_err(Error::clone)?;
        let failed = |cause: String| fatal(format!("the sentence model failed: {cause}"));
        let encoded = tokenizer.encode_fast(text, true).map_err(|it| failed(it.to_string()))?;
        // Inside the pool, each of a pass's many parallel steps starts without a handover.
        rayon::scope(|_| bert.mean_state(encoded.get_ids())).map_err(failed)
    }
}

fn load(source: &Source) -> Result<(Tokenizer, Bert), Error> {
    let files = Files::open(source)?;
    let file = files.require("config.json")?;
    let config: Value = read_json(&file)?;
    if config["model_type"] != "bert" || config["hidden_act"] != "gelu" {
        return Err(fatal_in(&file, "a sentence model in process must be a BERT with GELU")
            .remedy("name one such as sentence-transformers/all-MiniLM-L6-v2, or serve this one at an embeddings endpoint"));
    }
    let config = serde_json::from_value(config).map_err(|cause| fatal_in(&file, cause))?;
    let file = files.require("tokenizer.json")?;
    let mut tokenizer = Tokenizer::from_file(&file).map_err(|cause| fatal_in(&file, cause))?;
    tokenizer.with_padding(None).with_truncation(None).map_err(|cause| fatal_in(&file, cause))?;
    tokenizer.set_encode_special_tokens(true);
    let bert = Weights::open(&files.weights()?).and_then(|weights| Bert::load(config, &weights));
    Ok((tokenizer, bert.map_err(|cause| fatal(format!("cannot load the weights: {cause}")))?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_of_another_kind_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("config.json"), r#"{"model_type": "llama"}"#).unwrap();
        let error = SentenceModel::open(".", None, folder.path()).unwrap().embed("a").unwrap_err();
        assert!(error.message.contains("must be a BERT") && error.remedy.is_some());
    }

    #[test]
    #[ignore = "downloads a model of 91 MB"]
    fn minilm_embeds_as_onnx_runtime_does() {
        let name = "sentence-transformers/all-MiniLM-L6-v2";
        let revision = Some("1110a243fdf4706b3f48f1d95db1a4f5529b4d41");
        let model = SentenceModel::open(name, revision, Path::new("")).unwrap();
        let vector = model.embed("We can replace the lamp within 30 days.").unwrap();
        for (own, reference) in vector.iter().zip([-0.075, 0.059_35, 0.521_17, -0.161_31]) {
            assert!((own - reference).abs() < 3e-3, "{:?}", &vector[..4]);
        }
    }
}
