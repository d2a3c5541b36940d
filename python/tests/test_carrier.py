"""A function as a carrier."""

from __future__ import annotations

import json
import subprocess
import sys
from typing import Any

import pytest
import roledrift
from conftest import Folder

HEAD = """import asyncio, dataclasses, enum, os
from roledrift import Reply, ToolCall, carrier
Label = enum.Enum("Label", {"YES": "yes"})
Data = dataclasses.make_dataclass("Data", ["label"])
"""
REQUEST = {"format": 1, "system": "Sort.", "input": "é\n1", "messages": [], "id": "a"}
SERVE = [sys.executable, "-m", "roledrift.serve"]


def serve(folder: Folder, *words: str) -> list[Any]:
    """The answers to two requests."""
    lines = f"{json.dumps(REQUEST)}\n" * 2
    printed = subprocess.check_output([*SERVE, *words], cwd=folder.path, input=lines.encode())
    return [json.loads(it) for it in printed.splitlines()]


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("def f(task, history=None): return task + str(history)", "é\n1None"),
        ("def f(task, request): return request.system", "Sort."),
        ("async def f(task): return await asyncio.sleep(0, 'late')", "late"),
        ("def f(task): return {'text': 'data'}", '{"text": "data"}'),
        ("def f(task): return [Data(Label.YES)]", '[{"label": "yes"}]'),
        ("def f(task): return Label.YES", "yes"),
        ("def f(task): return False", "false"),
        ("def f(task): print('noise'); os.system('echo noise; cat'); return 'a'", "a"),
    ],
)
def test_what_a_function_returns_is_its_reply(folder: Folder, code: str, text: str) -> None:
    folder.write("agent.py", f"{HEAD}print('loading')\n@carrier\n{code}\n")
    assert serve(folder, "agent.py") == [{"text": text, "id": "a"}] * 2


def test_a_function_in_a_package_is_picked_by_its_name(folder: Folder) -> None:
    folder.write("src/shop/__init__.py", "WORD = 'second'\n")
    functions = "@carrier\ndef one(task): return 'first'\n@carrier\ndef two(task): return WORD\n"
    folder.write("src/shop/agent.py", f"{HEAD}from . import WORD\n{functions}")
    assert serve(folder, "src/shop/agent.py", "two")[0]["text"] == "second"
    for words, cause in [
        (["src/shop/agent.py"], "one, two"),
        (["src/shop/agent.py", "three"], "no function `three`"),
        (["src/shop/__init__.py"], "no function with @roledrift.carrier"),
        (["absent.py"], "is no Python file"),
        (["src/shop/agent.py", "one"], 'remove stdin = "text"'),
    ]:
        assert cause in folder.run(1, *SERVE, *words, stdin="42")


def test_tool_calls_are_gated_with_a_process_for_each_sample_too(folder: Folder) -> None:
    reply = "Reply('yes', [ToolCall('refund', {'force': False})], usage={'input': 3, 'output': 1})"
    folder.role("agent", f"{HEAD}@carrier\ndef f(task): return {reply}\n")
    assert roledrift.record(folder=folder.path)
    folder.edit("agent.py", "False", "True")
    folder.edit("roledrift.toml", "keep_alive = true\n", "")
    [result] = roledrift.check(folder=folder.path).results
    assert result.behavior == "shifted" and "arguments" in result.shifted_measures


@pytest.mark.parametrize(
    ("body", "cause"), [("print('noise'); 1 / 0", "ZeroDivisionError"), ("pass", "returned None")]
)
def test_a_function_that_fails_gives_no_verdict(folder: Folder, body: str, cause: str) -> None:
    folder.role("agent", f"{HEAD}@carrier\ndef f(task): {body}\n")
    run = roledrift.record(folder=folder.path)
    assert run.exit_code == 4 and cause in run.text
    assert not (folder.path / "golden").exists()
