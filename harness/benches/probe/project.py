"""A scratch project that drives the binary."""

from __future__ import annotations

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Project:
    binary: Path
    root: Path

    def write(self, file: str, text: str) -> None:
        (self.root / file).parent.mkdir(parents=True, exist_ok=True)
        (self.root / file).write_text(text)

    def read(self, file: str) -> str:
        return (self.root / file).read_text()

    def run(self, line: str) -> tuple[int, dict[str, Any]]:
        """The exit code and the first result. A command that could not finish ends the run."""
        words = [str(self.binary), *line.split(), "--format", "json"]
        done = subprocess.run(words, cwd=self.root, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1, 3):
            raise SystemExit(f"{line}: {done.stdout}{done.stderr}")
        return done.returncode, next(iter(json.loads(done.stdout)["results"]), {})


def served_writer(url: str, model: str) -> str:
    """The table of a carrier named `writer`, on a slow local server."""
    return (
        f'[carriers.writer]\napi = "openai"\nbase_url = "{url}"\nmodel = "{model}"\n'
        "temperature = 0.7\nmax_tokens = 200\nconcurrency = 1\n"
    )
