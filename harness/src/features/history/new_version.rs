//! An old version as a new one: its number, and its record.

use super::rules::CODE_NOT_RESTORED;
use crate::error::Result;
use crate::gate::{Finding, contract, listed, quoted};
use crate::role::{Bump, CarrierRecord, Definition, Patch, Record, Renderer, Role, hash};
use semver::Version;

/// A recorded version, and the golden that it stands on, which may be itself.
#[derive(Clone, Copy)]
pub struct Grounded<'a> {
    pub record: &'a Record,
    pub golden: &'a Record,
}

pub struct Rollback<'a> {
    pub latest: &'a Record,
    pub target: Grounded<'a>,
}

impl Rollback<'_> {
    /// None where the highest version is the target already.
    pub fn required_bump(&self) -> Bump {
        let (latest, target) = (self.latest, self.target.record);
        if [Some(&latest.version), latest.restores.as_ref()].contains(&Some(&target.version)) {
            return Bump::None;
        }
        let latest_golden = latest.patch.as_ref().map_or(&latest.version, |it| &it.golden);
        let shares_golden = *latest_golden == self.target.golden.version;
        contract::required_bump(&contract::changes_since(latest, &target.definition))
            .max(if shares_golden { Bump::Patch } else { Bump::Minor })
    }

    /// The record of `role`, which is the target restored. `blank` gives its version, time and tool.
    pub fn record(&self, role: &Role, blank: Record) -> Result<Record> {
        let Grounded { record: target, golden } = self.target;
        let is_patch = Bump::between(&self.latest.version, &blank.version) == Bump::Patch;
        let carrier_record = |(carrier_record, name): (&CarrierRecord, &String)| {
            let counted = golden.baseline(&carrier_record.name, &carrier_record.carrier);
            let carrier_record = CarrierRecord { name: name.clone(), ..carrier_record.clone() };
            match (is_patch, &target.patch) {
                (true, Some(_)) | (false, None) => carrier_record,
                // Its requests are the golden's own.
                (true, None) => {
                    CarrierRecord { tasks: Vec::new(), spent: Default::default(), ..carrier_record }
                }
                // A patch's few counts cannot be a golden, so later edits are compared with the one that it shared.
                (false, Some(_)) => CarrierRecord {
                    tasks: counted.tasks.clone(),
                    spent: counted.spent,
                    served: if carrier_record.served.is_empty() {
                        counted.served.clone()
                    } else {
                        carrier_record.served.clone()
                    },
                    look: None,
                    ..carrier_record
                },
            }
        };
        let patch = match (is_patch, &target.patch) {
            (false, _) => None,
            (true, Some(patch)) => Some(patch.clone()),
            (true, None) => Some(Patch {
                golden: golden.version.clone(),
                golden_hash: golden.counts_hash(),
                tasks_hash: role.tasks_hash(&Renderer::new(&role.definition)?),
                settings_hash: hash::short(&role.settings),
            }),
        };
        let scored = if is_patch { target } else { golden };
        let names = role.carriers.iter().map(|it| &it.name);
        Ok(Record {
            patch,
            restores: Some(target.version.clone()),
            scorer: scored.scorer.clone(),
            scorer_hash: scored.scorer_hash.clone(),
            definition: Definition {
                watch: target.definition.watch.clone(),
                ..role.definition.clone()
            },
            carriers: target.carriers.iter().zip(names).map(carrier_record).collect(),
            ..blank
        })
    }
}

/// Names the code that is not as `version` had it, of which a record holds only hashes.
pub fn code_not_restored(role: &str, version: &Version, files: &[&String]) -> Option<Finding> {
    let message = format!(
        "these files differ from those of {version}, and are not restored: {}",
        listed(files)
    );
    let find = format!("git log -- {}", quoted(&format!("golden/{role}/{version}.json")));
    let finding = CODE_NOT_RESTORED
        .finding(message)
        .next("fix:", "restore them from version control", "until then, check sees an edit")
        .next("look:", find, "finds the commit");
    (!files.is_empty()).then_some(finding)
}
