//! What one caller's replies took, which tells what its next will.

use super::exchange::{Reply, Request, Usage};
use serde::{Deserialize, Serialize};

/// Sums over the replies that counted their tokens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CallTotals {
    pub model: String,
    pub replies: u64,
    /// The model calls behind them. A program's run may make several.
    pub calls: u64,
    /// The size of their requests.
    pub bytes: u64,
    pub tokens: Usage,
}

impl CallTotals {
    /// `None` where the reply has no token counts.
    pub fn of(model: &str, request: &Request, reply: &Reply, calls: u64) -> Option<CallTotals> {
        let (tokens, bytes) = (reply.tokens()?, CallTotals::bytes_of(request));
        Some(CallTotals { model: model.into(), replies: 1, calls, bytes, tokens })
    }

    /// All of a request that a model reads.
    pub fn bytes_of(request: &Request) -> u64 {
        let tools = request.tools.iter().flat_map(serde_json::to_vec);
        let schema = request.schema.iter().flat_map(serde_json::to_vec);
        request.bytes() + tools.chain(schema).map(|it| it.len() as u64).sum::<u64>()
    }

    pub fn add(&mut self, other: &CallTotals) {
        self.model.clone_from(&other.model);
        self.replies = self.replies.saturating_add(other.replies);
        self.calls = self.calls.saturating_add(other.calls);
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.tokens += other.tokens;
    }
}
