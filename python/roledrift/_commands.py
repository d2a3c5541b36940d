"""Runs the program, and reads its result."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from ._results import Bump, RoledriftError, Run, read_run


@cache
def program() -> str:
    """The path of the program that was installed with this module, or else of the one on PATH."""
    # Here, since it is slow to import and a carrier never needs it.
    from importlib.metadata import distributions

    files = (file for it in distributions(name="roledrift") for file in it.files or [])
    own = (str(it.locate()) for it in files if it.name in ("roledrift", "roledrift.exe"))
    found = next(filter(os.path.isfile, own), None) or shutil.which("roledrift")
    if found is None:
        raise RoledriftError("the program roledrift is not installed, and not on PATH")
    return os.path.abspath(found)


def environment() -> dict[str, str]:
    """Makes a carrier's `python3` this Python, even if its virtual environment is not activated."""
    folders = [os.path.dirname(sys.executable), *os.get_exec_path()]
    return {**os.environ, "PATH": os.pathsep.join(folders)}


def command(name: str, *arguments: str | Path, folder: str | Path = ".") -> Run:
    """Runs any command that gives a result, as in `command("diff", "old.csv", "new.csv")`.

    A command that fails is a `Run` too, with its `exit_code` and `error`.
    """
    with tempfile.TemporaryDirectory() as scratch:
        text = Path(scratch, "result.txt")
        formats = ["--format", "json", "--output", "-", "--format", "text", "--output", str(text)]
        words = [program(), "-C", str(folder), name, *formats, *map(str, arguments)]
        with subprocess.Popen(
            words,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment(),
            encoding="utf-8",
            errors="replace",
        ) as process:
            try:
                printed, complaints = process.communicate()
            except BaseException:
                # Not killed, so that it ends its own programs and keeps what it has paid for.
                process.terminate()
                process.communicate()
                raise
        try:
            raw = json.loads(printed)
        except ValueError:
            why = f"roledrift {name} gave no result, and exited with {process.returncode}"
            raise RoledriftError(f"{why}\n{complaints}".strip()) from None
        shown = text.read_text(encoding="utf-8") if text.exists() else complaints
        return read_run(raw, process.returncode, shown)


def check(
    *roles: str,
    folder: str | Path = ".",
    base: str | None = None,
    replay: bool = False,
    max_calls: int | None = None,
    max_cost: float | None = None,
) -> Run:
    """The gate, on these roles or on all."""
    words = _words(roles, base=base, replay=replay, max_calls=max_calls, max_cost=max_cost)
    return command("check", *words, folder=folder)


def record(
    *roles: str,
    folder: str | Path = ".",
    max_calls: int | None = None,
    max_cost: float | None = None,
) -> Run:
    """Writes missing goldens, and fills in new tasks."""
    return command("record", *_words(roles, max_calls=max_calls, max_cost=max_cost), folder=folder)


def accept(
    *roles: str,
    folder: str | Path = ".",
    message: str | None = None,
    bump: Bump | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
) -> Run:
    """Gives a change the bump that its evidence calls for."""
    words = _words(roles, message=message, bump=bump, max_calls=max_calls, max_cost=max_cost)
    return command("accept", *words, folder=folder)


def status(*roles: str, folder: str | Path = ".") -> Run:
    """Says what changed and what is stale, with no call."""
    return command("status", *_words(roles), folder=folder)


def _words(roles: Sequence[str], **options: object) -> list[str]:
    given = {key: it for key, it in options.items() if it is not None and it is not False}
    flags = [
        "--" + key.replace("_", "-") + ("" if it is True else f"={it}") for key, it in given.items()
    ]
    return [*flags, "--", *roles]
