"""What `--format json` prints, as types. Each `raw` has the fields that they leave out."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

Behavior = Literal["untouched", "same", "shifted", "undecided"]
Bump = Literal["none", "patch", "minor", "major"]
Level = Literal["notice", "warning", "error"]


class RoledriftError(Exception):
    """The program is missing, or gave no result."""


@dataclass(frozen=True)
class Advice:
    when: str
    action: str
    effect: str


@dataclass(frozen=True)
class Finding:
    rule: str
    level: Level
    message: str
    next: list[Advice]


@dataclass(frozen=True)
class Failure:
    exit: int
    message: str
    remedy: str | None


@dataclass(frozen=True)
class Result:
    """One role on one carrier."""

    role: str
    version: str
    carrier: str
    behavior: Behavior
    required_bump: Bump
    declared_bump: Bump
    calls: int
    cost: float | None
    compared: list[str]
    not_compared: dict[str, str]
    """Each measure that nothing gated, and why."""
    shifted_measures: list[str]
    moved: list[str]
    """The ids of the tasks that moved."""
    findings: list[Finding]
    error: Failure | None
    raw: dict[str, Any] = field(repr=False)


@dataclass(frozen=True)
class Run:
    """What one command came to. It is true only if it passed, so `assert run` is a gate."""

    command: str
    exit_code: int
    results: list[Result]
    findings: list[Finding]
    """Those that are about no one role."""
    error: Failure | None
    text: str
    """What the terminal would show."""
    raw: dict[str, Any]

    @property
    def passed(self) -> bool:
        """Whether it exited 0 and left nothing open. `status` and a dry run exit 0 either way."""
        findings = self.findings + [it for result in self.results for it in result.findings]
        is_open = any(
            it.error or (it.behavior == "undecided" and not it.raw.get("accepted"))
            for it in self.results
        )
        is_broken = any(it.level == "error" for it in findings)
        return self.exit_code == 0 and not is_open and not is_broken

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        behaviors = "".join(f", {it.role} {it.behavior}" for it in self.results)
        return f"<roledrift {self.command}: exit {self.exit_code}{behaviors}>"


def read_run(raw: dict[str, Any], exit_code: int, text: str) -> Run:
    return Run(
        command=raw["command"],
        exit_code=exit_code,
        results=[_result(it) for it in raw["results"]],
        findings=_findings(raw),
        error=_failure(raw),
        text=text,
        raw=raw,
    )


def _result(raw: dict[str, Any]) -> Result:
    return Result(
        role=raw["role"],
        version=raw["version"],
        carrier=raw["carrier"],
        behavior=raw["behavior"],
        required_bump=raw["required_bump"],
        declared_bump=raw["declared_bump"],
        calls=raw["calls"],
        cost=raw.get("cost"),
        compared=raw["compared"],
        not_compared={it["measure"]: it["why"] for it in raw["not_compared"]},
        shifted_measures=raw["shifted_measures"],
        moved=[it["task"] for it in raw["moved"]],
        findings=_findings(raw),
        error=_failure(raw),
        raw=raw,
    )


def _findings(raw: dict[str, Any]) -> list[Finding]:
    def advice(finding: dict[str, Any]) -> list[Advice]:
        return [Advice(it["when"], it["action"], it["effect"]) for it in finding.get("next", [])]

    findings = raw.get("findings", [])
    return [Finding(it["rule"], it["level"], it["message"], advice(it)) for it in findings]


def _failure(raw: dict[str, Any]) -> Failure | None:
    error = raw.get("error")
    return Failure(error["exit"], error["message"], error.get("remedy")) if error else None
