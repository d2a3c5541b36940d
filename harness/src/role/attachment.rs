//! An image or a PDF in a user's turn.

use super::hash;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::{Value, json};
use std::fmt;
use std::sync::Arc;

/// What every API that reads images and documents takes.
const MEDIA_TYPES: [&str; 5] =
    ["image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"];

/// It is serialized for hashes alone, in which its digest stands for its bytes.
#[derive(Clone, PartialEq, Eq, Serialize)]
pub struct Attachment {
    media_type: &'static str,
    sha256: String,
    #[serde(skip)]
    base64: Arc<str>,
}

impl Attachment {
    /// `None` unless the bytes are an image or a PDF. A name or a declared type is often wrong, and APIs check.
    pub fn new(bytes: &[u8]) -> Option<Attachment> {
        let media_type =
            Some(infer::get(bytes)?.mime_type()).filter(|it| MEDIA_TYPES.contains(it))?;
        let base64 = BASE64_STANDARD.encode(bytes).into();
        Some(Attachment { media_type, sha256: hash::of_bytes(bytes), base64 })
    }

    /// Of a part of a turn that holds its own bytes, in the shape of any API.
    pub fn of_part(part: &Value) -> Option<Attachment> {
        const PLACES: [&str; 7] = [
            "/image_url/url",
            "/image_url",
            "/file/file_data",
            "/file_data",
            "/source/data",
            "/inlineData/data",
            "/inline_data/data",
        ];
        let data = PLACES.iter().find_map(|place| part.pointer(place)?.as_str())?;
        let data = data.split_once(";base64,").map_or(data, |(_, data)| data);
        Attachment::new(&BASE64_STANDARD.decode(data.split_whitespace().collect::<String>()).ok()?)
    }

    pub fn media_type(&self) -> &'static str {
        self.media_type
    }

    pub fn is_image(&self) -> bool {
        self.media_type.starts_with("image/")
    }

    pub fn base64(&self) -> &str {
        &self.base64
    }

    pub fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.base64)
    }

    /// The least, likely and most tokens that a model reads in it, before any reply has told.
    pub fn guessed_tokens(&self) -> [u64; 3] {
        // A page takes up to 3,000 tokens, and as little as 3 KB of the file.
        let pages = (self.base64.len() as u64 / 4_000).clamp(1, 100);
        match self.is_image() {
            true => [85, 1_000, 5_000],
            false => [250, 1_500 * pages.div_ceil(10), 3_000 * pages],
        }
    }

    /// As Chat Completions takes it. The file's own name is in no hash, so the model is not told it.
    pub fn as_chat(&self) -> Value {
        match self.is_image() {
            true => json!({"type": "image_url", "image_url": {"url": self.data_url()}}),
            false => {
                let file = json!({"filename": Attachment::PDF_NAME, "file_data": self.data_url()});
                json!({"type": "file", "file": file})
            }
        }
    }

    pub const PDF_NAME: &str = "document.pdf";
}

impl fmt::Display for Attachment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "[{} {}]", self.media_type, &self.sha256[..8])
    }
}

impl fmt::Debug for Attachment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
