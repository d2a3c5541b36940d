//! The environment that sends a program's calls to its loopback server, and holds no real key.

use super::server::LoopbackServer;
use crate::carrier::http::Secrets;

/// Each with what its SDKs expect after the host. The `…_API_BASE` are LangChain's and LiteLLM's.
const ADDRESSES: [(&str, &str); 7] = [
    ("OPENAI_BASE_URL", "/v1"),
    ("OPENAI_API_BASE", "/v1"),
    ("ANTHROPIC_BASE_URL", ""),
    ("ANTHROPIC_API_URL", ""),
    ("ANTHROPIC_API_BASE", ""),
    ("GOOGLE_GEMINI_BASE_URL", ""),
    ("GEMINI_API_BASE", "/v1beta"),
];
const KEYS: [&str; 4] = ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"];

/// The variables that a carrier names. The program is likely to read them too.
pub struct CarrierVariables {
    pub keys: Vec<String>,
    pub address: Option<String>,
}

impl CarrierVariables {
    /// What to set over `inherited`. Of two with one name, the later counts.
    pub fn for_program(
        &self,
        server: &LoopbackServer,
        secrets: &Secrets,
        inherited: impl IntoIterator<Item = (String, String)>,
    ) -> Vec<(String, String)> {
        let (mut set, mut no_proxy) = (Vec::new(), Vec::new());
        let token = |name: &str| (name.to_owned(), server.token.to_string());
        let address =
            |name: &str, path| (name.to_owned(), format!("http://{}{path}", server.address));
        for (name, value) in inherited {
            if let Some(hidden) = secrets.replaced(&value, &server.token) {
                set.push((name, hidden));
            } else if name.eq_ignore_ascii_case("no_proxy") && !no_proxy.contains(&value) {
                no_proxy.push(value);
            }
        }
        set.extend(self.address.iter().map(|name| address(name, "/v1")));
        set.extend(ADDRESSES.map(|(name, path)| address(name, path)));
        set.extend(self.keys.iter().map(String::as_str).chain(KEYS).map(token));
        // A lone `*` means every host, and in a list it does not.
        if no_proxy != ["*"] {
            no_proxy.retain(|hosts| !hosts.is_empty());
            no_proxy.push(server.address.ip().to_string());
        }
        set.extend(["NO_PROXY", "no_proxy"].map(|name| (name.to_owned(), no_proxy.join(","))));
        // That SDK would upload each run to OpenAI, with a token that is no key there.
        set.push(("OPENAI_AGENTS_DISABLE_TRACING".into(), "1".into()));
        set
    }
}
