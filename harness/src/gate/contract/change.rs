//! One change to a contract, and the bump that it asks for.

use crate::role::Bump;

#[derive(Clone, Debug, PartialEq)]
pub struct ContractChange {
    pub bump: Bump,
    /// Names the part, as in "label `escalate` added".
    pub description: String,
}

impl ContractChange {
    pub(super) fn major(description: impl Into<String>) -> Self {
        ContractChange { bump: Bump::Major, description: description.into() }
    }

    pub(super) fn minor(description: impl Into<String>) -> Self {
        ContractChange { bump: Bump::Minor, description: description.into() }
    }
}
