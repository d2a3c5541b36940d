//! `roledrift schema`

#[derive(clap::Args)]
pub struct Args {
    /// What the schema describes
    #[arg(ignore_case = true)]
    of: SchemaOf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SchemaOf {
    /// roledrift.toml
    Config,
    /// suites/ROLE.toml
    Suite,
    /// adapters/ROLE.toml
    Adapter,
    /// environments.toml
    Environments,
    /// lifecycle.toml
    Lifecycle,
    /// vocabulary.toml
    Vocabulary,
    /// What --format json prints
    Output,
}

pub fn text(args: &Args) -> &'static str {
    match args.of {
        SchemaOf::Config => include_str!("../../schemas/config.json"),
        SchemaOf::Suite => include_str!("../../schemas/suite.json"),
        SchemaOf::Adapter => include_str!("../../schemas/adapter.json"),
        SchemaOf::Environments => include_str!("../../schemas/environments.json"),
        SchemaOf::Lifecycle => include_str!("../../schemas/lifecycle.json"),
        SchemaOf::Vocabulary => include_str!("../../schemas/vocabulary.json"),
        SchemaOf::Output => include_str!("../../schemas/output.json"),
    }
}
