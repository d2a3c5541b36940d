//! An answer laid out for a person, in no format's own markup. All of it is plain text.

#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    Heading(String),
    /// Lines that belong together.
    Lines(Vec<String>),
    /// `header` is empty for a table of labels and values.
    Table {
        header: Vec<String>,
        rows: Vec<Vec<String>>,
    },
    /// Text whose line breaks and indents matter: a prompt, a diff, a tree.
    Verbatim(String),
}
