//! The model that `meaning` uses by default, in a build that has it.

use crate::role::Embedding;

#[cfg(feature = "embedded")]
pub fn default() -> Option<impl Fn(&str) -> Embedding> {
    use crate::role::{DEFAULT_EMBEDDER, EMBEDDER_REVISION};
    let model = roledrift_embedded::SentenceModel::open(
        DEFAULT_EMBEDDER,
        Some(EMBEDDER_REVISION),
        "".as_ref(),
    );
    let model = model.expect("the model has a name and a revision");
    Some(move |text: &str| {
        let pieces = crate::measure::embedding_request(text).messages;
        let vectors = pieces.iter().map(|it| model.embed(&it.content).expect("the model runs"));
        Embedding::of(&Vec::from_iter(vectors)).expect("its vectors are sound")
    })
}

#[cfg(not(feature = "embedded"))]
pub fn default() -> Option<fn(&str) -> Embedding> {
    None
}
