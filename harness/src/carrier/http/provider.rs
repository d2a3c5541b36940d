//! What is fixed about an API's own provider.

/// Where an API's own provider is, and how it takes a key.
pub struct Provider {
    pub base_url: &'static str,
    /// The usual variable. It goes to the host of `base_url` alone.
    pub key_env: &'static str,
    pub key_header: &'static str,
    pub key_prefix: &'static str,
    /// Sent unless the carrier sets them.
    pub headers: &'static [(&'static str, &'static str)],
}

/// Looks up an environment variable.
pub type ReadVariable<'a> = &'a dyn Fn(&str) -> Option<String>;
