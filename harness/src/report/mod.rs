//! Views of one result value. They decide nothing.

pub mod figures;
mod github;
pub mod html;
mod json;
mod junit;
mod markdown;
pub mod mermaid;
mod palette;
mod places;
mod sarif;
mod says;
mod text;
mod view;
mod wording;

pub use figures::expected as expected_bill;
pub use text::{captured, error as write_error, printable};
pub use view::{View, Views, palette};

use crate::gate::Run;
use std::io::{self, Write};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    Mermaid,
    Junit,
    Html,
    Github,
    Sarif,
}

/// Text is written with ANSI styles, for the writer to keep or strip. `folder` is the project's,
/// from the root of its repository.
pub fn write(
    run: &Run,
    views: Views,
    format: Format,
    folder: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    match format {
        Format::Text => text::write(run, views, out),
        Format::Json => json::write(run, out),
        Format::Markdown => markdown::write(run, views, out),
        Format::Mermaid => mermaid::write(run, views, out),
        Format::Junit => junit::write(run, views, out),
        Format::Html => html::write(run, views, out),
        Format::Github => github::write(run, views, folder, out),
        Format::Sarif => sarif::write(run, views, folder, out),
    }
}

/// What a file gets: no styles, and in text the error too, which a terminal has from stderr.
pub fn to_file_text(run: &Run, views: Views, format: Format, folder: &str) -> String {
    match format {
        Format::Text => text::plain(run, views),
        Format::Github => text::unstyled(|out| write(run, views, format, folder, out)),
        _ => text::captured(|out| write(run, views, format, folder, out)),
    }
}
