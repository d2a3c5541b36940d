//! The checkouts that a run's earlier versions of programs are replayed from.

use crate::error::{Error, Result};
use crate::gate::command;
use crate::project::old_code::{OldCode, RecordedCode, runs_elsewhere};
use crate::role::{CarrierSpec, Definition, Relocation};
use std::cell::RefCell;
use std::path::Path;

#[derive(Default)]
pub struct OldCheckouts(RefCell<Vec<(RecordedCode, Result<OldCode>)>>);

impl OldCheckouts {
    /// Where the program of a definition is run, if not in the project at `root`. An error says why it cannot be.
    pub fn relocation(
        &self,
        root: &Path,
        (role, definition): (&str, &Definition),
        carrier: &CarrierSpec,
        warn: &dyn Fn(&str),
    ) -> Result<Option<Relocation>> {
        let Some(code) = RecordedCode::if_changed(root, definition, carrier) else {
            return Ok(None);
        };
        let (edited, first) = (code.first_edited().map(String::from), code.changed()[0].clone());
        let mut made = self.0.borrow_mut();
        let known = made.iter().position(|it| it.0 == code);
        let found = match carrier.command.as_ref().and_then(|it| runs_elsewhere(&it.arguments)) {
            Some(why) => Err(Error::input(why)),
            None => {
                if known.is_none() {
                    let old = code.check_out(root, &definition.fingerprint(carrier));
                    made.push((code, old));
                }
                let (_, old) = &made[known.unwrap_or(made.len() - 1)];
                old.as_ref().map(|it| it.relocation.clone()).map_err(Error::clone)
            }
        };
        match (found, edited) {
            (Ok(relocation), _) => Ok(Some(relocation)),
            (Err(why), Some(file)) => {
                let message = format!(
                    "that version of {role} cannot be replayed: {file} has changed since, and {}",
                    why.message
                );
                let remedy = why.remedy.unwrap_or("restore that file for this run".into());
                Err(Error::unfinished(message).remedy(format!(
                    "{remedy}, or else start anew: {} --bump minor",
                    command("accept", role)
                )))
            }
            // All its own files are still there.
            (Err(why), None) => {
                if known.is_none() {
                    warn(&format!(
                        "an earlier version of {role} runs beside {first}, which was added since: {}",
                        why.message
                    ));
                }
                Ok(None)
            }
        }
    }
}
