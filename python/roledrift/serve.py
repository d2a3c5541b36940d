"""`python3 -m roledrift.serve FILE [FUNCTION]`: answers requests with a decorated function.

It speaks the protocol of a `command` carrier, with or without `keep_alive`.
"""

from __future__ import annotations

import argparse
import asyncio
import dataclasses
import importlib
import inspect
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from importlib.util import cache_from_source
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO

from ._carrier import MARK, Reply, Request


def take_streams() -> tuple[BinaryIO, BinaryIO]:
    """Keeps stdin and stdout from the user's code and its child processes, which get stderr."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies


def load(file: Path) -> ModuleType:
    """Imports a file under the name that it has in its package, so that its own imports work."""
    file = Path(os.path.abspath(file))
    if not file.is_file() or file.suffix != ".py":
        sys.exit(f"{file} is no Python file")
    folder, names = file.parent, [] if file.stem == "__init__" else [file.stem]
    while folder.name and (folder / "__init__.py").exists():
        folder, names = folder.parent, [folder.name, *names]
    # Python would miss an edit that keeps the file's size and is made within a second of the last.
    with suppress(OSError):
        os.remove(cache_from_source(str(file)))
    sys.path.insert(0, str(folder))
    module = importlib.import_module(".".join(names))
    if not file.samefile(getattr(module, "__file__", None) or os.devnull):
        sys.exit(f"Python has another module named {module.__name__}: rename {file.name}")
    return module


def choose(module: ModuleType, name: str | None) -> Callable[..., object]:
    # Statically, since a proxy or a mock among the module's values answers to any name.
    marked: dict[str, Callable[..., object]] = {
        key: it for key, it in vars(module).items() if inspect.getattr_static(it, MARK, False)
    }
    if name is None and len(marked) > 1:
        sys.exit(f"name one of these functions after the file: {', '.join(marked)}")
    function = marked.get(name or next(iter(marked), ""))
    if function is None:
        named = f" `{name}`" if name else ""
        sys.exit(f"{module.__file__} has no function{named} with @roledrift.carrier")
    return function


def wants_request(function: Callable[..., object]) -> bool:
    try:
        inspect.signature(function).bind("")
    except TypeError:
        return True
    return False


def read_request(line: bytes) -> Request:
    try:
        raw = json.loads(line)
        return Request(
            input=raw["input"] or "",
            system=raw.get("system") or "",
            messages=raw["messages"],
            tools=raw.get("tools") or [],
            schema=raw.get("schema"),
            model=raw.get("model"),
            raw=raw,
        )
    except (ValueError, KeyError, TypeError):
        sys.exit('the input is no request: remove stdin = "text" from the carrier')


def as_data(value: Any) -> object:
    if isinstance(value, Enum):
        return value.value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    raise TypeError(f"a carrier gives text, a Reply or JSON data, and not {type(value).__name__}")


def as_fields(answer: object) -> dict[str, Any]:
    if isinstance(answer, Enum):
        answer = answer.value
    if answer is None:
        raise TypeError("the function returned None, which is no reply")
    if isinstance(answer, Reply):
        return dataclasses.asdict(answer)
    if not isinstance(answer, str):
        answer = json.dumps(answer, default=as_data, ensure_ascii=False)
    return {"text": answer}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m roledrift.serve")
    parser.add_argument("file", type=Path, help="has a function with @roledrift.carrier")
    parser.add_argument("function", nargs="?", help="its name, where there are several")
    arguments = parser.parse_args()
    del sys.argv[1:]
    requests, replies = take_streams()
    function = choose(load(arguments.file), arguments.function)
    has_two = wants_request(function)
    # One for all samples, since an async client belongs to the loop that it was first used on.
    loop = asyncio.new_event_loop()
    for request in map(read_request, requests):
        answer = function(request.input, request) if has_two else function(request.input)
        if inspect.isawaitable(answer):
            answer = loop.run_until_complete(answer)
        fields = as_fields(answer)
        if "id" in request.raw:
            fields["id"] = request.raw["id"]
        line = json.dumps(fields, default=as_data, ensure_ascii=False, allow_nan=False)
        replies.write(line.encode(errors="replace") + b"\n")
        replies.flush()
    loop.close()


if __name__ == "__main__":
    main()
