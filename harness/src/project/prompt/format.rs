//! A prompt file's format, which its name decides.

#[derive(Clone, Copy, PartialEq)]
pub enum PromptFormat {
    /// Plain text, and agents and skills, whose body is the system message.
    Markdown,
    Github,
    Prompty,
    Dotprompt,
}

impl PromptFormat {
    pub fn of(file: &str) -> PromptFormat {
        let ends = |ending| file.to_lowercase().ends_with(ending);
        match () {
            _ if ends(".prompt.yml") || ends(".prompt.yaml") => PromptFormat::Github,
            _ if ends(".prompty") => PromptFormat::Prompty,
            _ if ends(".prompt") => PromptFormat::Dotprompt,
            _ => PromptFormat::Markdown,
        }
    }
}
