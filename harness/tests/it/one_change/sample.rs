//! A recorded project that has a file of each kind that is read.

use crate::project::*;
use crate::server::{Answer, Server};

const LABELS: &str = "[verdict]\nlabels = [\"approve\", \"reject\"]\n";

/// Each role's keys, beside its version and its tasks.
const ROLES: [(&str, &str); 8] = [
    ("printed", "prompt_command = [\"echo\", \"Read the diff.\"]\ncarrier = \"local\"\n"),
    (
        "drafter",
        "prompt = \"drafter.md\"\ncarrier = \"local\"\ntools = \"tools.json\"\nwatch = \"../app\"\n",
    ),
    ("checker", "prompt = \"checker.md\"\ncarrier = [\"local\", \"spare\"]\ntemplate = true\n"),
    ("aliased", "prompt = \"aliased.md\"\n"),
    ("agent", "prompt = \"checker.md\"\ncarrier = \"program\"\n"),
    ("scored", "prompt = \"checker.md\"\ncarrier = \"local\"\n"),
    (
        "team",
        "[[steps]]\nrole = \"aliased\"\n[[steps]]\nrole = \"checker\"\nskill = \"skill.md\"\n[merge]\nworst_of = [\"approve\", \"reject\"]\n",
    ),
    ("led", "[[steps]]\nrole = \"aliased\"\n[merge]\nrole = \"checker\"\n"),
];

const FILES: [(&str, &str); 14] = [
    ("suites/drafter.md", "---\neffort: high\n---\nDraft a review.\n"),
    ("suites/checker.md", "Check the diff. {% include \"rules.md\" %}\n"),
    ("suites/aliased.md", "---\nmodel: small\n---\nRead the diff.\n"),
    ("suites/rules.md", "Stay fair.\n"),
    ("suites/skill.md", "Look for secrets.\n"),
    ("suites/tools.json", r#"[{"name": "vote", "description": "Cast one vote"}]"#),
    ("suites/catalog.json", r#"[{"name": "reject", "description": "Turn it down"}]"#),
    ("suites/reply.json", r#"{"type": "object", "required": ["verdict"]}"#),
    ("suites/tasks/first.txt", "diff 0"),
    ("suites/tasks/second.json", r#"{"input": "diff 1", "expected": "reject"}"#),
    ("suites/score.sh", "cat # the reply itself\n"),
    ("app/tools.py", "import json\n"),
    ("agent.sh", "echo approve # whatever comes\n"),
    ("agent.ini", "tone = dry\n"),
];

pub struct Sample {
    pub server: Server,
    project: Project,
}

impl Sample {
    pub fn recorded() -> Sample {
        let server = Server::start(|_| Answer::text(r#"{"verdict": "approve"}"#));
        let project = Project::empty();
        let carriers = carrier("local", "steady", &server) + &carrier("spare", "other", &server);
        project.write(
            CONFIG,
            format!(
                "[gate]\nsamples = 1\n[aliases]\nsmall = \"local\"\n{carriers}\
                 [carriers.program]\napi = \"command\"\ncommand = [\"sh\", \"-c\", \"sh agent.sh --config=agent.ini\"]\n\
                 [consumers.reader]\nreads = \"drafter\"\nversions = \"^1\"\n"
            ),
        );
        for (name, keys) in ROLES {
            let suite = format!("version = \"1.0.0\"\ntasks = \"tasks\"\n{keys}{LABELS}");
            project.write(&format!("suites/{name}.toml"), suite);
        }
        let router = "catalog = \"catalog.json\"\ncarrier = \"local\"\n";
        project.write(
            "suites/router.toml",
            format!("version = \"1.0.0\"\ntasks = \"tasks\"\n{router}"),
        );
        project.append("suites/drafter.toml", "schema = \"reply.json\"\n");
        project.append("suites/scored.toml", "command = [\"sh\", \"score.sh\"]\n");
        FILES.iter().for_each(|(file, text)| project.write(file, text));
        project.run("record").exits(0);
        project.forget_samples();
        let untouched = super::Checked::of(&project, "check");
        assert!(!untouched.is_noticed(&[]), "{}", untouched.run);
        project.forget_samples();
        Sample { server, project }
    }

    /// From the project's root.
    pub fn files(&self) -> Vec<String> {
        let root = self.project.path("");
        let name = |path: &std::path::Path| path.strip_prefix(&root).unwrap().display().to_string();
        self.project.files("").iter().map(|(path, _)| name(path)).collect()
    }

    pub fn copy(&self) -> Project {
        let copy = Project::empty();
        self.files().iter().for_each(|file| copy.write(file, self.project.read(file)));
        copy
    }
}
