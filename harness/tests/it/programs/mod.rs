//! Users' programs: earlier versions from git, ones that stay alive, and ones that print a prompt.
#![cfg(unix)]

mod keep_alive;
mod old_code;
mod prompt_command;

use crate::project::*;
use std::process::Command;

/// The reviewer on a `command` carrier, whose table is last in the config.
fn on_program(command: &[&str], tasks: usize) -> Project {
    let project = Project::reviewer(&steady_model(), tasks);
    let carrier =
        format!("[carriers.local]\napi = \"command\"\ncommand = {command:?}\nretries = 0\n");
    project.write(CONFIG, format!("[gate]\nsamples = 4\n{carrier}"));
    project
}

/// Runs a shell's line in the project, and gives what it printed.
#[track_caller]
fn shell(project: &Project, line: &str) -> String {
    let mut shell = Command::new("sh");
    shell.args(["-ec", line]).current_dir(project.path("")).env_clear();
    shell.env("PATH", std::env::var_os("PATH").unwrap());
    Ran::of(&mut shell).exits(0).stdout
}

#[track_caller]
fn commit(project: &Project) {
    shell(
        project,
        "git init -qb main; git add -A; git -c user.name=t -c user.email=t@localhost commit -qm change",
    );
}

/// Makes an ignored `.venv`, and gives its `site-packages`.
fn virtual_environment(project: &Project) -> String {
    project.write(".gitignore", ".venv\n__pycache__\n.env\n");
    let site =
        shell(project, "python3 -m venv --without-pip .venv; echo .venv/lib/python*/site-packages");
    site.trim().into()
}
