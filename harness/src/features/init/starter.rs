//! The project that `init` and `demo` start from.

use crate::project::CONFIG;

#[cfg(feature = "embedded")]
const CARRIERS: &str = include_str!("../../../assets/triage/roledrift.toml");
#[cfg(not(feature = "embedded"))]
const CARRIERS: &str = include_str!("../../../assets/ollama.toml");

pub const FIRST_STEP: &str = match cfg!(feature = "embedded") {
    true => {
        "  roledrift record    records how triage behaves; the model (0.7 GB) is downloaded once"
    }
    false => {
        "  roledrift record    records how triage behaves, once roledrift.toml names your model"
    }
};

pub const PROMPT_FILE: &str = "suites/triage/prompt.md";

/// Each file's path from the project's root, and its text.
pub fn files() -> Vec<(String, String)> {
    let files = [
        (CONFIG, CARRIERS),
        ("suites/triage.toml", include_str!("../../../assets/triage/suite.toml")),
        (PROMPT_FILE, include_str!("../../../assets/triage/prompt.md")),
        ("suites/triage/tasks.csv", include_str!("../../../assets/triage/tasks.csv")),
    ];
    files.map(|(path, text)| (path.into(), text.into())).into()
}
