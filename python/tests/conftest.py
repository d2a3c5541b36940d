"""These tests run on the installed wheel. `.ci/packages PROGRAM` makes and installs it."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
AGENT = """import roledrift

@roledrift.carrier
def answer(task):
    return "yes" if int(task) % 2 else "no"
"""


@dataclass
class Folder:
    path: Path

    def write(self, file: str, text: str) -> None:
        (self.path / file).parent.mkdir(parents=True, exist_ok=True)
        (self.path / file).write_text(text, encoding="utf-8")

    def edit(self, file: str, old: str, new: str) -> None:
        text = (self.path / file).read_text(encoding="utf-8")
        assert old in text
        self.write(file, text.replace(old, new))

    def run(
        self, code: int, *words: str | Path, env: Mapping[str, str] | None = None, stdin: str = ""
    ) -> str:
        """All that a command printed. It must exit with `code`."""
        done = subprocess.run(
            words, cwd=self.path, env=env, input=stdin, capture_output=True, text=True, check=False
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    def pytest(self, code: int, *words: str) -> str:
        """With no virtual environment on PATH, as an editor runs it."""
        env = {"PATH": os.defpath, "COLUMNS": "200", "HOME": str(self.path)}
        return self.run(code, sys.executable, "-m", "pytest", "-rA", *words, env=env)

    def role(self, name: str, code: str = AGENT) -> None:
        """A role whose carrier is the function in `NAME.py`."""
        config = self.path / "roledrift.toml"
        before = config.read_text() if config.exists() else "[gate]\nsamples = 5\n"
        command = f'["python3", "-m", "roledrift.serve", "{name}.py"]'
        carrier = f'api = "command"\ncommand = {command}\nkeep_alive = true\nconcurrency = 1\n'
        self.write(config.name, f"{before}[carriers.{name}]\n{carrier}retries = 0\n")
        suite = f'version = "1.0.0"\ntasks = "tasks.csv"\ncarrier = "{name}"\n'
        self.write(f"suites/{name}.toml", suite + 'verdict.labels = ["yes", "no"]\n')
        self.write("suites/tasks.csv", "id,input\n" + "".join(f"t{n},{n}\n" for n in range(40)))
        self.write(f"{name}.py", code)


@pytest.fixture
def folder(tmp_path: Path) -> Folder:
    return Folder(tmp_path)


def named_path(variable: str) -> Path:
    assert os.environ.get(variable), f"this test needs {variable}, which is not set"
    return Path(os.environ[variable])
