"""How many edits `probe` exposes, of ten that change the demo's role only off its suite.

    python3 harness/benches/probe/edits.py target/release/roledrift [URL MODEL]

The writer is the model at URL, or else the role's own.
"""

from __future__ import annotations

import json
import random
import sys
import tempfile
from pathlib import Path
from typing import Any

import tomllib
from project import Project, served_writer

HERE = Path(__file__).resolve().parent
DEMO = HERE.parents[1] / "assets/triage"
WANTED = 10
FIRST_SUITES = 2
Edit = dict[str, Any]


class Triage:
    """The demo's role in a folder of its own."""

    def __init__(self, binary: Path, scratch: Path, carriers: str) -> None:
        self.project = Project(binary, Path(tempfile.mkdtemp(dir=scratch)))
        self.project.write("roledrift.toml", (DEMO / "roledrift.toml").read_text() + carriers)
        self.project.write("suites/triage/tasks.csv", (DEMO / "tasks.csv").read_text())
        self.apply({})

    def apply(self, edit: Edit) -> None:
        prompt, suite = ((DEMO / file).read_text() for file in ("prompt.md", "suite.toml"))
        if "rule" in edit:
            prompt = prompt.replace("\n", f"\n{edit['rule']}\n", 1)
        if "example" in edit:
            turns = ", ".join(f"{key} = {json.dumps(it)}" for key, it in edit["example"].items())
            suite = suite.replace("\n]\n", f"\n  {{ {turns} }},\n]\n", 1)
        self.project.write("suites/triage/prompt.md", prompt)
        self.project.write("suites/triage.toml", suite)

    def set_tasks(self, inputs: list[str]) -> None:
        self.project.write("suites/triage/tasks.csv", "input\n" + "".join(f'"{it}"\n' for it in inputs))

    def check(self, edit: Edit) -> int:
        self.apply({})
        self.project.run("record")
        self.apply(edit)
        return self.project.run("check")[0]


def main(binary: Path, scratch: Path, served: list[str]) -> None:
    listed = json.dumps([sys.executable, str(HERE / "listed.py"), "listed.jsonl"])
    carriers = f'[carriers.listed]\napi = "command"\ncommand = {listed}\n'
    carriers += served_writer(*served) if served else ""
    writer = "--writer writer" if served else ""

    # A first suite is written from the unedited role alone.
    blind: list[str] = []
    for _ in range(FIRST_SUITES):
        blank = Triage(binary, scratch, carriers)
        blank.set_tasks([])
        blank.project.run(f"probe triage {writer} --output blind.jsonl")
        blind += blank.project.read("blind.jsonl").splitlines(keepends=True)
    random.Random(0).shuffle(blind)
    print(f"{len(blind)} tasks were written without seeing an edit")

    print("| Edit | Exposed | Tasks | Calls | Exposed by as many blind tasks | First input |")
    print("|---|---|---|---|---|---|")
    suite, rows = Triage(binary, scratch, carriers), []
    for edit in tomllib.loads((HERE / "edits.toml").read_text())["edits"]:
        name = edit.get("rule") or "{user} → {assistant}".format(**edit["example"])
        subject = Triage(binary, scratch, carriers)
        subject.set_tasks(edit["inputs"])
        if subject.check(edit) != 1:
            print(f"left out, as it does not move its own inputs: {name}", file=sys.stderr)
        elif suite.check(edit) != 0:
            print(f"left out, as `check` does not pass it: {name}", file=sys.stderr)
        else:
            code, result = suite.project.run(f"probe triage {writer}")
            written, calls = result["probe"]["written"], result["calls"]
            suite.project.write("listed.jsonl", "".join(blind[:written]))
            unseen = suite.project.run("probe triage --writer listed")[0]
            first = next((it["input"] for it in result["probe"]["confirmed"]), "")
            print(f"| {name} | {code} | {written} | {calls} | {unseen} | {first} |", flush=True)
            rows.append((code == 1, unseen == 1))
        if len(rows) == WANTED:
            break
    exposed, blindly = (sum(row[at] for row in rows) for at in (0, 1))
    print(f"`probe` exposed {exposed} of {len(rows)}, and blind tasks {blindly}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder), sys.argv[2:4])
