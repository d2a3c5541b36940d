//! What a command has to say where that is not a list of role results.

use super::block::Block;
use serde::ser::{Serialize, SerializeMap, Serializer};
use std::fmt::Debug;
use std::sync::Arc;

/// A feature's own result for a whole run.
pub trait Answer:
    erased_serde::Serialize + Debug + Send + Sync + std::panic::RefUnwindSafe
{
    /// In JSON, it stands beside `results` under this key.
    fn key(&self) -> &'static str;

    fn blocks(&self) -> Vec<Block>;

    /// The lines of a Mermaid flowchart, if it has one.
    fn flowchart(&self) -> Option<String> {
        None
    }
}

erased_serde::serialize_trait_object!(Answer);

#[derive(Clone, Debug)]
pub struct AnyAnswer(pub Arc<dyn Answer>);

impl AnyAnswer {
    pub fn new(answer: impl Answer + 'static) -> Self {
        AnyAnswer(Arc::new(answer))
    }
}

impl Serialize for AnyAnswer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(1))?;
        map.serialize_entry(self.0.key(), &*self.0)?;
        map.end()
    }
}
