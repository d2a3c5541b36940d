"""What a function that is a carrier gets and gives. `serve.py` runs it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

Function = TypeVar("Function", bound=Callable[..., object])

MARK = "__roledrift_carrier__"


def carrier(function: Function) -> Function:
    """Lets `python3 -m roledrift.serve FILE` answer tasks with a function, which stays as it is.

    The function, plain or async, gets the task's input, and the `Request` too if it needs a
    second argument. It returns text, a `Reply`, or data that is then its reply as JSON.
    """
    setattr(function, MARK, True)
    return function


@dataclass(frozen=True)
class Request:
    input: str
    system: str
    """The suite's prompt, or empty where it has none."""
    messages: list[dict[str, Any]]
    """The examples, earlier turns and the task, as Chat Completions takes them."""
    tools: list[dict[str, Any]]
    schema: dict[str, Any] | None
    model: str | None
    raw: dict[str, Any] = field(repr=False)
    """These, and the carrier's parameters."""


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Reply:
    """A reply that says more than its text."""

    text: str = ""
    tool_calls: list[ToolCall] = field(default_factory=list)
    finish: Literal["complete", "truncated", "refused"] = "complete"
    model: str | None = None
    usage: dict[str, int] | None = None
    """Tokens, as `input` and `output`."""
