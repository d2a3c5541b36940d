//! Whether a program that was run from a checkout kept to its code.

use crate::role::Relocation;

/// Why a run cannot be taken for the checkout's, if it cannot. A run that failed is judged only on what it did.
pub fn objection(relocation: &Relocation, has_answered: bool) -> Option<String> {
    match std::fs::read_to_string(&relocation.report) {
        Ok(report) => report.lines().next().map(String::from),
        Err(_) => (has_answered && relocation.needs_report).then(|| {
            "it ran no Python that reads PYTHONPATH and its `sitecustomize`, as -I, -E and -S prevent, so its imports may be the working tree's"
                .into()
        }),
    }
}
