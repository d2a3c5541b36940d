"""The packages in ROLEDRIFT_PACKAGES, which hold the program ROLEDRIFT_PREBUILT, as users get them."""

from __future__ import annotations

import filecmp
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from conftest import ROOT, Folder, named_path


class Model(BaseHTTPRequestHandler):
    """Sends every ticket to billing once the prompt speaks of refunds."""

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"]
        is_billing = "refund" in messages[0]["content"] or len(messages[-1]["content"]) % 2
        message = {"role": "assistant", "content": "billing" if is_billing else "shipping"}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


@pytest.fixture
def model() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


@pytest.fixture
def bare(tmp_path_factory: pytest.TempPathFactory) -> dict[str, str]:
    """An environment with an empty home, and with only Node.js, git and a shell on its PATH."""
    home = tmp_path_factory.mktemp("home")
    for tool in ["node", "npm", "npx", "git", "sh"]:
        (home / tool).symlink_to(str(shutil.which(tool)))
    offline = {"npm_config_offline": "true", "npm_config_update_notifier": "false"}
    return {"HOME": str(home), "PATH": str(home), **offline}


def packages(pattern: str) -> list[Path]:
    return sorted(named_path("ROLEDRIFT_PACKAGES").glob(pattern))


def install(folder: Folder, env: dict[str, str], *words: str | Path) -> None:
    started = time.monotonic()
    folder.run(0, *words, env=env)
    print(f"\ninstalled in {time.monotonic() - started:.1f} s")


def fail_a_check(folder: Folder, env: dict[str, str], model: str, *program: str | Path) -> None:
    folder.run(0, "git", "init", env=env)
    folder.run(0, *program, "init", "--ci", "pre-commit", env=env)
    carrier = f'api = "openai"\nmodel = "scripted"\nbase_url = "{model}"\nconcurrency = 2\n'
    folder.write("roledrift.toml", f"[gate]\nsamples = 5\n[carriers.local]\n{carrier}")
    folder.run(0, *program, "record", env=env)
    folder.run(0, *program, "check", env=env)
    folder.edit("suites/triage/prompt.md", "only.", "only. Late packages get a refund.")
    assert "unbumped-shift" in folder.run(1, *program, "check", env=env)
    assert "next: roledrift check" in folder.run(0, ".git/hooks/pre-commit", env=env)


def test_the_wheel_needs_no_rust(folder: Folder, bare: dict[str, str], model: str) -> None:
    folder.run(0, sys.executable, "-m", "venv", "--without-pip", ".venv")
    pip = [sys.executable, "-m", "pip", "--python", ".venv/bin/python"]
    install(folder, bare, *pip, "install", "--no-index", *packages("*.whl"))
    program = folder.path / ".venv/bin/roledrift"
    assert filecmp.cmp(program, named_path("ROLEDRIFT_PREBUILT"), shallow=False)
    fail_a_check(folder, bare, model, program)


def test_the_npm_tarballs_need_no_rust(folder: Folder, bare: dict[str, str], model: str) -> None:
    folder.write("package.json", "{}")
    install(folder, bare, "npm", "install", "--save-dev", "--ignore-scripts", *packages("*.tgz"))
    fail_a_check(folder, bare, model, "npx", "roledrift")

    # The program hears of a signal, and has the last word.
    waits = '["sh", "-c", "echo >started; while :; do sleep 1; done"]'
    folder.write("roledrift.toml", f'[carriers.local]\napi = "command"\ncommand = {waits}\n')
    launcher = "node_modules/.bin/roledrift"
    with subprocess.Popen([launcher, "check"], cwd=folder.path) as process:
        while not (folder.path / "started").exists():
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=60) == 4

    shutil.rmtree(folder.path / "node_modules/@roledrift")
    assert "optional dependencies" in folder.run(2, launcher, "check", env=bare)


def test_pip_installs_from_a_git_url(folder: Folder) -> None:
    """All but the compiling is real: the commit's files, maturin, and what cargo reads."""
    folder.run(0, sys.executable, "-m", "venv", "--without-pip", ".venv")
    pip = [sys.executable, "-m", "pip", "--python", ".venv/bin/python"]
    cargo = {"CARGO": str(ROOT / ".ci/prebuilt-cargo"), "CARGO_TARGET_DIR": str(folder.path)}
    folder.run(0, *pip, "install", f"git+{ROOT.as_uri()}", env={**os.environ, **cargo})
    shown = folder.run(0, ".venv/bin/python", "-m", "roledrift", "--version")
    assert shown == folder.run(0, named_path("ROLEDRIFT_PREBUILT"), "--version")
