"""A behavioral regression gate for LLM roles: its commands, and a function as a carrier."""

from ._carrier import Reply, Request, ToolCall, carrier
from ._commands import accept, check, command, program, record, status
from ._results import Advice, Behavior, Bump, Failure, Finding, Level, Result, RoledriftError, Run

__all__ = [
    "Advice",
    "Behavior",
    "Bump",
    "Failure",
    "Finding",
    "Level",
    "Reply",
    "Request",
    "Result",
    "RoledriftError",
    "Run",
    "ToolCall",
    "accept",
    "carrier",
    "check",
    "command",
    "program",
    "record",
    "status",
]
