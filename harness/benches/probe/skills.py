"""From a folder of skills to a failing routing gate, with tasks from the model at URL.

    python3 harness/benches/probe/skills.py target/release/roledrift SKILLS_FOLDER URL MODEL
"""

from __future__ import annotations

import json
import shutil
import sys
import tempfile
from pathlib import Path

from project import Project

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
    router = json.dumps([sys.executable, str(Path(__file__).resolve().with_name("router.py"))])
    project.write(
        "roledrift.toml",
        f'[gate]\nsamples = 8\n[carriers.local]\napi = "command"\ncommand = {router}\n'
        f'[carriers.writer]\napi = "openai"\nbase_url = "{url}"\nmodel = "{model}"\n'
        "max_tokens = 56\ntemperature = 0.8\nconcurrency = 1\n",
    )
    project.run("init skills")
    probe = project.run("probe routing --add --writer writer --budget 30")[1]["probe"]
    print(f"{probe['written']} tasks, and skipped {probe['skipped']}")
    print("unreached:", project.run("record routing")[1]["routing"]["unreached"])
    skill = project.read(WIDENED)
    for sentence in SENTENCES:
        project.write(WIDENED, skill.replace("description: ", f"description: {sentence} ", 1))
        code, result = project.run("check routing")
        taken = [(it["by"], it["from"], it["requests"]) for it in result["routing"]["taken"]]
        print(f"{sentence}\n  exit {code}: {taken}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Project(Path(sys.argv[1]).resolve(), Path(scratch)), *sys.argv[2:5])
