//! What a feature gives the program.

use super::definition::Command;
use super::hooks::{Hook, Hooks};
use super::schema::SchemaPart;
use crate::gate::{Rule, rules};
use crate::report::View;

pub struct Feature {
    pub commands: fn() -> Vec<Command>,
    pub rules: &'static [Rule],
    /// Its part in other features' commands.
    pub hook: Option<&'static dyn Hook>,
    pub view: Option<&'static dyn View>,
    /// Its files, its tables of the config, and its keys of the JSON output.
    pub schemas: &'static [SchemaPart],
}

impl Feature {
    pub const EMPTY: Feature =
        Feature { commands: Vec::new, rules: &[], hook: None, view: None, schemas: &[] };
}

/// The features of the program, joined.
#[derive(Clone, Copy)]
pub struct Features(pub &'static [Feature]);

impl Features {
    pub fn commands(self) -> impl Iterator<Item = Command> {
        self.0.iter().flat_map(|it| (it.commands)())
    }

    /// The gate's own first.
    pub fn rules(self) -> impl Iterator<Item = &'static Rule> {
        rules::RULES.iter().chain(self.0.iter().flat_map(|it| it.rules))
    }

    pub fn schemas(self) -> impl Iterator<Item = &'static SchemaPart> {
        self.0.iter().flat_map(|it| it.schemas)
    }

    pub fn hooks(self) -> Hooks {
        Hooks(self.0.iter().filter_map(|it| it.hook).collect())
    }

    pub fn views(self) -> Vec<&'static dyn View> {
        self.0.iter().filter_map(|it| it.view).collect()
    }
}
