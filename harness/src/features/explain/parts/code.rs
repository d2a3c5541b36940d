//! A program's edited code, as one part of a change.

use super::lines::{diff, lines_of};
use crate::carrier::scrub_environment;
use crate::features::explain::result::Cause;
use crate::role::{CarrierSpec, Definition};
use serde_json::json;
use similar::DiffTag;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// One side of a change.
pub type Side<'a> = (&'a Definition, &'a CarrierSpec);

/// Whether both sides run a program in one way. If not, the code goes with the command that runs it.
pub fn is_run_alike(old: &CarrierSpec, new: &CarrierSpec) -> bool {
    let how = |it: &CarrierSpec| {
        it.command.as_ref().map(|program| (program.arguments.clone(), it.stdin, it.keep_alive))
    };
    how(old).is_some() && how(old) == how(new)
}

/// Gives a blend the watched files of `from`, and the patterns that found them.
pub fn take_watch(definition: &mut Definition, from: &Definition) {
    definition.watch = from.watch.clone();
    definition.written.keys = from.written.keys.clone();
}

/// The lines that differ between the projects at `old_root` and `new_root`, in the files that either side ran.
pub fn cause((old, old_root): (Side, &Path), (new, new_root): (Side, &Path)) -> Option<Cause> {
    let (was, is) = (files(old), files(new));
    let edited: BTreeSet<&String> =
        was.keys().chain(is.keys()).copied().filter(|it| was.get(it) != is.get(it)).collect();
    let (mut before, mut after, mut place) = (String::new(), String::new(), None);
    for file in &edited {
        let [old, new] = [old_root, new_root].map(|root| {
            std::fs::read_to_string(root.join(file)).unwrap_or_default().replace("\r\n", "\n")
        });
        let (old_lines, new_lines) = (lines_of(&old), lines_of(&new));
        for (_, gone, come) in diff(&old, &new).into_iter().filter(|it| it.0 != DiffTag::Equal) {
            place.get_or_insert((file.to_string(), come.start + 1));
            before.extend(old_lines[gone].iter().flat_map(|it| [it.trim_end_matches('\n'), "\n"]));
            after.extend(new_lines[come].iter().flat_map(|it| [it.trim_end_matches('\n'), "\n"]));
        }
    }
    let (file, line) = place.filter(|_| edited.len() == 1).unzip();
    let [before, after] =
        [before, after].map(|it| json!(scrub_environment(it.trim_end_matches('\n'))));
    (!edited.is_empty()).then(|| Cause { file, line, ..Cause::new("code", before, after) })
}

fn files<'a>((definition, carrier): Side<'a>) -> BTreeMap<&'a String, &'a String> {
    definition.watch.iter().chain(carrier.command.iter().flat_map(|it| &it.files)).collect()
}
