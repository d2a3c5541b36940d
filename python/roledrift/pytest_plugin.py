"""One test for each role. Calls cost money, so a project is gated only where it is asked for."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from ._commands import command
from ._results import Finding, Run

CONFIG = "roledrift.toml"
WARNING = "roledrift warning"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("roledrift")
    group.addoption(
        "--roledrift",
        action="store_true",
        help=f"also test each role of the {CONFIG} at or above the paths that are tested",
    )
    group.addoption(
        "--roledrift-args",
        default="",
        metavar="WORDS",
        help="for each role's `roledrift check`, as in --roledrift-args='--max-cost 2'",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "roledrift: the gate on one role")
    if config.option.help:
        return
    paths = [Path(os.path.abspath(it.split("::")[0])) for it in config.args]
    gated = {it for it in paths if it.name == CONFIG}
    if config.getoption("roledrift"):
        nearest = {found for it in paths if (found := nearest_config(it))}
        if not nearest:
            raise pytest.UsageError(f"--roledrift found no {CONFIG}: name its path instead")
        config.args = [*config.args, *map(str, sorted(nearest - gated))]
        gated |= nearest
    if gated:
        config.pluginmanager.register(Gate(gated), "roledrift-gate")


def nearest_config(path: Path) -> Path | None:
    return next((it / CONFIG for it in [path, *path.parents] if (it / CONFIG).is_file()), None)


class Gate:
    def __init__(self, configs: set[Path]) -> None:
        self.configs = configs
        self.warnings: list[str] = []

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> Project | None:
        return Project.from_parent(parent, path=file_path) if file_path in self.configs else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Some releases of pytest collect a file twice if its folder is named too."""
        first = {(it.path, it.name): it for it in reversed(items) if isinstance(it, Role)}
        items[:] = [it for it in items if first.get((it.path, it.name), it) is it]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.passed:
            found = (str(text) for key, text in report.user_properties if key == WARNING)
            self.warnings += [it for it in found if it not in self.warnings]

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.warnings:
            terminalreporter.section("roledrift warnings")
            terminalreporter.line("\n".join(self.warnings))


class Project(pytest.File):
    def check(self, *words: str) -> Run:
        own = shlex.split(self.config.getoption("roledrift_args"))
        return command("check", *own, *words, folder=self.path.parent)

    def collect(self) -> Iterator[pytest.Item]:
        # It makes no call, and finds what the check of one role cannot, such as a role that is gone.
        plan = self.check("--dry-run")
        if plan.error or any(it.level == "error" for it in plan.findings):
            yield Broken.from_parent(self, name="(project)", plan=plan)
        for role in dict.fromkeys(it.role for it in plan.results):
            yield Role.from_parent(self, name=role, plan=plan)


class Role(pytest.Item):
    def __init__(self, *, plan: Run, **node: Any) -> None:
        super().__init__(**node)
        self.plan = plan
        self.add_marker("roledrift")

    def runtest(self) -> None:
        assert isinstance(self.parent, Project)
        run = self.parent.check("--", self.name)
        if not run.passed:
            pytest.fail(f"{headline(run)}\n\n{run}", pytrace=False)
        self.add_report_section("call", "roledrift", run.text)
        self.warn_of("", self.plan.findings + run.findings)
        for result in run.results:
            self.warn_of(f"{result.role}: ", result.findings)

    def warn_of(self, subject: str, findings: list[Finding]) -> None:
        for it in findings:
            if it.level == "warning":
                self.user_properties.append((WARNING, f"{subject}{it.rule}: {it.message}"))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"roledrift: {self.name}"


class Broken(Role):
    """Stands for what is wrong with the project as a whole, where something is."""

    def runtest(self) -> None:
        pytest.fail(f"{headline(self.plan)}\n\n{self.plan}", pytrace=False)


def headline(run: Run) -> str:
    """The line that pytest's short summary shows."""
    findings = run.findings + [it for result in run.results for it in result.findings]
    broken = [f"{it.rule}: {it.message}" for it in findings if it.level == "error"]
    failures = [it.message for it in [run.error, *(it.error for it in run.results)] if it]
    return next(iter(broken + failures), "undecided, which is no pass")
