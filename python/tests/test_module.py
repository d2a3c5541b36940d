"""The commands from Python."""

import dataclasses
import json
import sys

import pytest
import roledrift
from conftest import Folder


def test_a_role_is_recorded_checked_and_accepted(folder: Folder) -> None:
    folder.role("odd")
    missing = roledrift.check(folder=folder.path)
    assert not missing and missing.results[0].findings[0].rule == "golden-missing"
    assert roledrift.record(folder=folder.path)
    assert roledrift.status(folder=folder.path)
    assert roledrift.check(folder=folder.path, replay=True).results[0].behavior == "same"

    folder.edit("odd.py", "% 2", "% 4")
    for open_run in (
        roledrift.status(folder=folder.path),
        roledrift.command("check", "--dry-run", folder=folder.path),
    ):
        assert open_run.exit_code == 0 and not open_run.passed
    assert roledrift.check(folder=folder.path, max_calls=1).exit_code == 4

    run = roledrift.check("odd", folder=folder.path)
    [result] = run.results
    assert (run.exit_code, result.behavior, result.required_bump) == (1, "shifted", "minor")
    assert set(result.moved) == {f"t{n}" for n in range(2, 40, 4)}
    assert result.findings[0].next[0].action == "roledrift accept odd"
    assert "error[unbumped-shift]" in str(run)

    accepted = roledrift.accept(folder=folder.path, message="-a reason")
    assert accepted and accepted.results[0].raw["accepted"]["to"] == "1.1.0"
    assert roledrift.check(folder=folder.path)


def test_a_command_that_cannot_start_is_a_run_that_did_not_pass(folder: Folder) -> None:
    folder.role("odd")
    for run, cause in [
        (roledrift.check("--replay", folder=folder.path), "unknown role"),
        (roledrift.check(folder=folder.path / "nowhere"), "nowhere"),
        (roledrift.command("check", "--no-such-flag", folder=folder.path), "--no-such-flag"),
    ]:
        assert not run and run.exit_code == 2
        assert run.error and cause in run.error.message and cause in run.text
    with pytest.raises(roledrift.RoledriftError, match="gave no result"):
        roledrift.command("man")


def test_each_typed_field_is_in_the_schema_of_the_output(folder: Folder) -> None:
    printed = folder.run(0, sys.executable, "-m", "roledrift", "schema", "output")
    shapes = json.loads(printed)["definitions"]
    for name, typed in [
        ("RoleResult", roledrift.Result),
        ("Finding", roledrift.Finding),
        ("Advice", roledrift.Advice),
        ("Failure", roledrift.Failure),
    ]:
        fields = {it.name for it in dataclasses.fields(typed)} - {"raw"}
        assert fields <= set(shapes[name]["properties"])
