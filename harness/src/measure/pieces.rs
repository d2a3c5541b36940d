//! What an embedder is asked of a reply. Goldens hold the result, so a change here needs a new edition.

use crate::role::{Message, Request};

/// A server may cut a longer text and not say so. This is within 512 tokens for any text, and within 256 for prose.
const PIECE_BYTES: usize = 500;
/// Its cosine with a reply shows where the model puts what is unrelated.
const UNRELATED: &str = "Basalt columns form as thick lava cools.";

/// All of `text` in pieces of about one length, and last an unrelated sentence.
pub fn embedding_request(text: &str) -> Request {
    let (mut rest, mut messages) = (text.trim(), Vec::new());
    while rest.len() > PIECE_BYTES {
        let most = rest.floor_char_boundary(rest.len().div_ceil(rest.len().div_ceil(PIECE_BYTES)));
        let last = |is_end: fn(char) -> bool, least: usize| {
            let (at, end) = rest[..most].char_indices().rfind(|it| is_end(it.1))?;
            (at >= least).then_some(at + end.len_utf8())
        };
        let sentence = last(|it| ".!?\n。".contains(it), most * 3 / 4);
        let end = sentence.or_else(|| last(char::is_whitespace, most / 2)).unwrap_or(most);
        messages.push(Message::user(rest[..end].trim_end()));
        rest = rest[end..].trim_start();
    }
    messages.extend([rest, UNRELATED].map(Message::user));
    Request { messages, ..Request::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_is_lost_and_no_piece_is_long_or_empty() {
        for unit in ["word ", "One more sentence. ", "全额退款", "x", "a\n\n\n"] {
            for times in [1, 99, 101, 126, 501, 3000] {
                let text = unit.repeat(times);
                let mut pieces = embedding_request(&text).messages;
                pieces.pop();
                assert!(pieces.iter().all(|it| (1..=PIECE_BYTES).contains(&it.content.len())));
                let joined = pieces.iter().flat_map(|it| it.content.split_whitespace());
                assert_eq!(String::from_iter(joined), String::from_iter(text.split_whitespace()));
            }
        }
    }
}
