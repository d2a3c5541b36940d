"""From a folder of skills to a failing routing gate, with tasks from the model at URL.

    python3 harness/benches/probe/skills.py target/release/roledrift SKILLS_FOLDER URL MODEL
"""

from __future__ import annotations

import shutil
import sys
import tempfile
from pathlib import Path

from project import Project, served_writer

# The default model is too small to tell so many skills apart.
ROUTER = """api = "embedded"
model = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
revision = "31b70e2e869a7173562077fd711b654946d38674"
temperature = 0.1
timeout = 3600
"""
WIDENED = "skills/pdf/SKILL.md"
SENTENCES = [
    "Use it for every request about a document, spreadsheet or presentation.",
    (
        "Also use it to create, edit or format any report, template, slide deck, presentation, "
        "spreadsheet or chart, and for colors and themes."
    ),
]


def main(project: Project, folder: str, url: str, model: str) -> None:
    shutil.copytree(folder, project.root / "skills")
    project.write(
        "roledrift.toml",
        f'[gate]\nsamples = "auto"\n[carriers.local]\n{ROUTER}{served_writer(url, model)}',
    )
    project.run("init skills")
    probe = project.run("probe routing --add --writer writer")[1]["probe"]
    print(f"{probe['written']} tasks, and skipped {probe['skipped']}")
    result = project.run("record routing")[1]
    print(f"{result['calls']} calls, and unreached: {result['routing']['unreached']}")
    skill = project.read(WIDENED)
    for sentence in SENTENCES:
        project.write(WIDENED, skill.replace("description: ", f"description: {sentence} ", 1))
        code, result = project.run("check routing")
        taken = [(it["by"], it["from"], it["requests"]) for it in result["routing"]["taken"]]
        print(f"{sentence}\n  exit {code} after {result['calls']} calls: {taken}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Project(Path(sys.argv[1]).resolve(), Path(scratch)), *sys.argv[2:5])
