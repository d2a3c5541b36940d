//! `--prompt` on `check`, `explain` and `accept`: a prompt that was changed outside the repository.

use crate::error::{Error, Result};
use crate::gate::{RoleResult, listed, quoted};
use crate::project::{Project, limits, live_prompt, text};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct LivePrompt {
    /// Take this text for the role's prompt; `-` reads stdin. Only `accept` writes it to the prompt's file
    #[arg(long, value_name = "FILE|-")]
    prompt: Option<PathBuf>,
}

impl LivePrompt {
    /// Makes `project` read the one role among `names` with the given prompt.
    pub fn stage(&self, project: &mut Project, names: &[String]) -> Result<()> {
        let Some(path) = &self.prompt else { return Ok(()) };
        let [role] = names else {
            return Err(Error::input("--prompt is for one role")
                .remedy(format!("name one of {}", listed(names))));
        };
        if let Some(file) = live_prompt::as_edit(project, role, &read(path)?)? {
            project.staged.put(file);
        }
        Ok(())
    }

    /// Without the flag, the commands that a finding advises would not see the change.
    pub fn mend_advice(&self, results: &mut [RoleResult]) {
        let Some(path) = &self.prompt else { return };
        for finding in results.iter_mut().flat_map(|it| &mut it.findings) {
            for advice in &mut finding.next {
                if matches!(advice.subcommand(), Some("accept" | "check" | "explain")) {
                    advice.action += &format!(" --prompt {}", quoted(&path.to_string_lossy()));
                }
            }
        }
    }
}

fn read(path: &Path) -> Result<String> {
    match path == Path::new("-") {
        true => text::read_stdin(limits::TEXT_BYTES),
        false => text::read(path, limits::TEXT_BYTES),
    }
}
