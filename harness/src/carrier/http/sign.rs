//! Credentials that differ from call to call.

use super::Secrets;
use crate::carrier::CallError;
use futures_util::future::BoxFuture;
use reqwest::Url;
use reqwest::header::HeaderMap;

pub trait Sign: Send + Sync {
    /// The headers that authenticate a POST of this body.
    fn headers<'a>(
        &'a self,
        url: &'a Url,
        body: &'a [u8],
    ) -> BoxFuture<'a, Result<HeaderMap, CallError>>;
}

/// What a server must not echo of these headers. AWS quotes them where it rejects a signature.
pub fn secrets_in(headers: &HeaderMap) -> Secrets {
    let values = ["authorization", "x-amz-security-token"].into_iter();
    Secrets::new(values.filter_map(|name| Some(headers.get(name)?.to_str().ok()?.to_owned())))
}
