"""The pytest plugin."""

import pytest
import roledrift
from conftest import Folder


@pytest.fixture
def project(folder: Folder) -> Folder:
    folder.role("first")
    folder.role("second")
    folder.write("tests/test_own.py", "def test_own(): pass\n")
    assert roledrift.record(folder=folder.path)
    return folder


def test_roles_are_tested_once_and_only_where_asked_for(project: Folder) -> None:
    assert "1 passed" in project.pytest(0)
    assert "2 passed" in project.pytest(0, "roledrift.toml")
    assert "1 passed" in project.pytest(0, "roledrift.toml::second")
    assert "3 passed" in project.pytest(0, "--roledrift")
    assert "3 passed" in project.pytest(0, "--roledrift", ".", "roledrift.toml")
    project.write("pytest.ini", "[pytest]\ntestpaths = tests\n")
    assert "2 passed, 1 deselected" in project.pytest(0, "--roledrift", "-m", "roledrift")
    (project.path / "roledrift.toml").unlink()
    assert "found no roledrift.toml" in project.pytest(4, "--roledrift")


def test_a_shift_fails_its_role_with_the_finding(project: Folder) -> None:
    project.edit("second.py", "% 2", "% 4")
    shown = project.pytest(1, "--roledrift")
    assert "1 failed, 2 passed" in shown and "roledrift accept second" in shown
    assert "FAILED roledrift.toml::second - Failed: unbumped-shift" in shown


def test_too_little_evidence_is_never_a_pass(project: Folder) -> None:
    project.edit("second.py", "def answer", "# Reworded.\ndef answer")
    for words in ["--max-calls 1", "--dry-run"]:
        assert "1 failed" in project.pytest(1, "roledrift.toml", f"--roledrift-args={words}")

    project.write("suites/tasks.csv", "id,input\nt1,1\n")
    assert roledrift.check("second", folder=project.path).exit_code == 3
    assert "Failed: undecided" in project.pytest(1, "roledrift.toml::second")


def test_what_is_wrong_with_the_project_fails_a_test_of_its_own(project: Folder) -> None:
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init"], ["add", "."], [*author, "commit", "-m", "Start"]):
        project.run(0, "git", *words)
    project.run(0, "mkdir", "suites/old")
    project.run(0, "mv", "suites/second.toml", "suites/old")
    shown = project.pytest(0, "roledrift.toml")
    assert "suite-unchecked" in shown.split("roledrift warnings")[1]
    shown = project.pytest(1, "roledrift.toml", "--roledrift-args=--base HEAD")
    assert "::(project) - Failed: suite-unchecked" in shown

    project.edit("roledrift.toml", "samples", "sampels")
    shown = project.pytest(1, "--roledrift")
    assert "1 failed, 1 passed" in shown and "sampels" in shown
