//! `--help`, completions and the man page.

use crate::project::{Project, Ran};

fn commands_in(help: &str) -> Vec<&str> {
    let list = help.split("\nOptions:").next().unwrap();
    list.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect()
}

#[test]
fn help_lists_a_newcomers_commands_first() {
    let project = Project::empty();
    let help = project.run("--help").exits(0).says("--format").says("Exit codes").stdout;
    assert_eq!(commands_in(&help)[..6], ["demo", "init", "record", "check", "status", "accept"]);
    assert!(!help.contains('\u{1b}'), "a pipe gets no styles");
    project.run("").exits(2).says("A role is a prompt").says("Start here");
    assert!(!project.run("check --help").exits(0).stdout.contains("Start here"));
}

#[test]
fn the_man_page_and_each_shell_have_every_command() {
    let project = Project::empty();
    let help = project.run("--help").stdout;
    project.run("man --output roledrift.1").exits(0);
    let page = project.read("roledrift.1");
    for command in commands_in(&help).into_iter().chain(["graph ingest"]) {
        assert!(page.contains(&format!(".SS \"roledrift {command}\"")), "{command}");
    }
    assert!(page.contains(r"\-\-max\-calls") && page.contains("Undecided at the sample limit"));
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = project.run(&format!("completions {shell}")).exits(0).stdout;
        let mut words = commands_in(&help).into_iter().chain(["max-calls"]);
        assert_eq!(words.find(|word| !script.contains(word)), None, "{shell}");
    }
    project.run("completions cmd").exits(2).says("bash");
}

#[cfg(unix)]
#[test]
fn bash_completes_an_option() {
    let script = Project::empty().run("completions bash").exits(0).stdout
        + "COMP_WORDS=(roledrift accept --bu) COMP_CWORD=2\n\
           _roledrift roledrift --bu accept\necho \"${COMPREPLY[@]}\"\n";
    let project = Project::empty();
    project.write("try.sh", script);
    let ran = Ran::of(std::process::Command::new("bash").arg(project.path("try.sh")));
    assert_eq!(ran.exits(0).stdout, "--bump\n");
}
