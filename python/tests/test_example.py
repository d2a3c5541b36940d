"""`examples/tickets`, on a real Ollama and SmolLM2, which `.ci/ollama` installs."""

from __future__ import annotations

import shutil
import socket
import subprocess
import time
from collections.abc import Iterator

import pytest
import roledrift
from conftest import ROOT, Folder, named_path

MODELFILE = '''FROM ./weights
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
PARAMETER num_ctx 256
'''


@pytest.fixture
def ollama(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    program, home = named_path("ROLEDRIFT_OLLAMA"), Folder(tmp_path_factory.mktemp("ollama"))
    shutil.copytree(named_path("ROLEDRIFT_OLLAMA_MODEL"), home.path / "weights")
    home.write("Modelfile", MODELFILE)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = {"HOME": str(home.path), "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    server = subprocess.Popen([program, "serve"], env=env, stdout=subprocess.DEVNULL)
    try:
        while subprocess.call([program, "list"], env=env, stdout=subprocess.DEVNULL):
            assert server.poll() is None
            time.sleep(0.1)
        home.run(0, program, "create", "smollm2:360m", "--quantize", "q8_0", env=env)
        yield env["OLLAMA_HOST"]
    finally:
        server.terminate()
        server.wait()
        shutil.rmtree(home.path)


def test_pytest_gates_the_example(folder: Folder, ollama: str) -> None:
    shutil.copytree(ROOT / "examples/tickets", folder.path, dirs_exist_ok=True)
    folder.edit("roledrift.toml", "127.0.0.1:11434", ollama)
    # Half the tasks, for half the time.
    rows = (folder.path / "suites/tickets.csv").read_text().splitlines(keepends=True)
    folder.write("suites/tickets.csv", "".join(rows[::2]))
    assert "golden-missing" in folder.pytest(1)
    recorded = roledrift.record(folder=folder.path)
    assert recorded, recorded.text
    assert "1 passed" in folder.pytest(0)

    line = "Late or lost packages now go to billing, for a refund.\n"
    folder.edit("tickets.py", "label only.\n", f"label only.\n{line}")
    shown = folder.pytest(1)
    print(recorded, shown)
    assert "::tickets - Failed: unbumped-shift" in shown and "sent prompt" in shown
