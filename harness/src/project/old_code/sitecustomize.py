"""Makes Python import a repository's code from a checkout of an earlier commit.

An editable install leads to the working tree, by a .pth file or by a finder of its own. Python
imports this file after it has read those, in whichever environment the program uses.
"""

from __future__ import annotations

import json
import os
import sys
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any, NoReturn
from urllib.parse import unquote, urlparse

HERE = os.path.dirname(__file__)
with open(os.path.join(HERE, "trees.json"), encoding="utf-8") as trees_file:
    TREES = json.load(trees_file)
WORK: str = os.path.realpath(TREES["work_tree"])
OLD: str = os.path.realpath(TREES["checkout"])
CHANGED = {os.path.normpath(os.path.join(WORK, file)) for file in TREES["changed"]}
NAMES = {os.path.basename(file) for file in CHANGED}
PACKAGES = {
    part for file in TREES["changed"] if file.endswith(".py") for part in file[:-3].split("/")
}


def report(text: str) -> None:
    with open(TREES["report"], "a", encoding="utf-8") as file:
        file.write(text)


def stop(why: str) -> NoReturn:
    report(why + "\n")
    # The program could catch an exception, and answer all the same.
    os._exit(1)


def is_within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(os.path.join(folder, ""))


def moved(path: str) -> str:
    real = os.path.realpath(path)
    if is_within(real, OLD) or not is_within(real, WORK) or is_within(real, ENVIRONMENT):
        return path
    old = OLD + real[len(WORK) :]
    # An ignored file is one and the same in both trees.
    return path if os.path.realpath(old) == real else old


@cache
def is_installed_copy(name: str, site: str) -> bool:
    """Whether a package in `site` was installed from the working tree, and not as editable."""
    for entry in os.listdir(site) if os.path.isdir(site) else []:
        try:
            with open(os.path.join(site, entry, "direct_url.json"), encoding="utf-8") as file:
                source = unquote(urlparse(json.load(file)["url"]).path)
            with open(os.path.join(site, entry, "RECORD"), encoding="utf-8") as file:
                has_it = any(line.startswith((name + "/", name + ".py,")) for line in file)
        except (OSError, ValueError, KeyError):
            continue
        source = source.lstrip("/") if os.name == "nt" else source
        if has_it and is_within(os.path.realpath(source), WORK):
            return True
    return False


class CheckoutFinder:
    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        others: list[Any] = [it for it in sys.meta_path if it is not cls]
        specs = (it.find_spec(name, path, target) for it in others if hasattr(it, "find_spec"))
        spec: ModuleSpec | None = next(filter(None, specs), None)
        if spec is None or not spec.has_location or spec.origin is None:
            return spec
        old = moved(spec.origin)
        if old != spec.origin:
            if not os.path.exists(old):
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)
            return spec_from_file_location(name, old)
        package = name.split(".")[0]
        site, packages, _ = old.rpartition("-packages" + os.sep)
        if packages and package in PACKAGES and is_installed_copy(package, site + packages):
            stop(f"it imports an installed copy of `{package}`, which is not an editable install")
        return spec


def on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and isinstance(arguments[0], (str, bytes, os.PathLike)):
        path = os.fsdecode(arguments[0])
        if os.path.basename(path) in NAMES and os.path.realpath(path) in CHANGED:
            stop(f"it opens {path}, which is the working tree's")


def run_hidden_sitecustomize() -> None:
    """Some builds of Python depend on one of their own."""
    spec = PathFinder.find_spec("sitecustomize", [it for it in sys.path if it != HERE])
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(module_from_spec(spec))


PREFIX = os.path.realpath(sys.prefix)
# The interpreter's own files stay where they are, even inside the working tree.
ENVIRONMENT = OLD if is_within(WORK, PREFIX) else PREFIX
sys.path[:] = [moved(it) if os.path.exists(it) else it for it in sys.path]
sys.meta_path.insert(0, CheckoutFinder)
sys.addaudithook(on_event)
report("")
run_hidden_sitecustomize()
