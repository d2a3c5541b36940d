//! The list of commands in `--help`, under headings, which clap has none of.

use clap::Command;

const GROUPS: [(&str, &[&str]); 8] = [
    ("Start here, in this order", &["demo", "init", "record", "check"]),
    ("Every day", &["status", "accept"]),
    ("Look closer", &["explain", "probe", "compare", "diff", "drift", "lint"]),
    ("Reports", &["report", "merge"]),
    ("Versions", &["log", "show", "compat", "rollback", "deprecate", "retire"]),
    ("Run and ship", &["run", "promote", "resolve", "export", "verify"]),
    ("Stored artifacts", &["graph", "migrate"]),
    ("More", &["capture", "completions", "man", "schema"]),
];

const INTRODUCTION: &str = "\
A role is a prompt or an agent, with its model and its tasks. Record how it behaves, as a golden
that you commit, and check each edit against that. `roledrift COMMAND --help` says more.";

/// The commands in the order in which they are listed, under each heading.
pub fn groups(cli: &Command) -> impl Iterator<Item = (&'static str, Vec<&Command>)> {
    let find = |names: &[&str]| names.iter().filter_map(|it| cli.find_subcommand(it)).collect();
    GROUPS.into_iter().map(move |(heading, names)| (heading, find(names)))
}

pub fn grouped(cli: Command) -> Command {
    let (header, literal) = (cli.get_styles().get_header(), cli.get_styles().get_literal());
    let width = cli.get_subcommands().map(|it| it.get_name().len()).max().unwrap_or(0);
    let mut template =
        format!("{{about-with-newline}}\n{INTRODUCTION}\n\n{{usage-heading}} {{usage}}\n");
    for (heading, commands) in groups(&cli) {
        template += &format!("\n{header}{heading}:{header:#}\n");
        for command in commands {
            let (name, about) = (command.get_name(), command.get_about().cloned());
            let about = about.unwrap_or_default();
            template += &format!("  {literal}{name:width$}{literal:#}  {about}\n");
        }
    }
    template += &format!("\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    cli.help_template(template)
}

pub const EXIT_CODES: &str = "Exit codes:
  0  Passed
  1  A rule is broken; for diff and drift, behavior shifted
  2  Bad usage, configuration or input, or nothing to check
  3  Undecided at the sample limit
  4  Could not finish: carrier down, no key, budget spent";

#[cfg(test)]
mod tests {

    #[test]
    fn each_command_is_under_one_heading() {
        let cli = crate::cli::parser(&crate::cli::commands());
        let mut commands: Vec<&str> = cli.get_subcommands().map(|it| it.get_name()).collect();
        let mut listed = super::GROUPS.map(|(_, names)| names).concat();
        commands.sort();
        listed.sort();
        assert_eq!(listed, commands);
    }
}
