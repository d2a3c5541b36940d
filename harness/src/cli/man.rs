//! `roledrift man`: one page, with a section for each command.

use super::help;
use clap::Command;
use clap_mangen::Man;
use std::io::{self, Write};

type Section = fn(&Man, &mut dyn Write) -> io::Result<()>;

pub fn page(cli: Command) -> String {
    // Building gives each command the global options, which the page lists once.
    let unbuilt = cli.clone();
    let man = Man::new(cli);
    let mut page = String::new();
    page += &roff(&man, Man::render_title);
    page += &roff(&man, Man::render_name_section);
    page += &roff(&man, Man::render_synopsis_section);
    page += &roff(&man, Man::render_options_section);
    for (heading, commands) in help::groups(&unbuilt) {
        page += &format!(".SH \"{}\"\n", heading.to_uppercase());
        commands.iter().for_each(|command| describe(command, "roledrift", &mut page));
    }
    page + ".SH \"EXIT STATUS\"\n.nf\n"
        + help::EXIT_CODES.trim_start_matches("Exit codes:\n")
        + "\n.fi\n"
}

fn describe(command: &Command, parent: &str, page: &mut String) {
    let name = format!("{parent} {}", command.get_name());
    let bare = command.clone().bin_name(&name).disable_help_flag(true);
    let man = Man::new(bare.disable_help_subcommand(true));
    *page += &format!(".SS \"{name}\"\n");
    let sections: [Section; 3] = [
        Man::render_description_section,
        Man::render_synopsis_section,
        Man::render_options_section,
    ];
    for line in sections.map(|section| roff(&man, section)).concat().lines() {
        *page += if line.starts_with(".SH") { ".PP" } else { line };
        page.push('\n');
    }
    command.get_subcommands().for_each(|inner| describe(inner, &name, page));
}

fn roff(man: &Man, section: Section) -> String {
    let mut text = Vec::new();
    section(man, &mut text).expect("writing to memory cannot fail");
    String::from_utf8_lossy(&text).into()
}
