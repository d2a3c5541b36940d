"""How often `probe` exits 1 on a harmless edit of a scripted role that wavers.

    python3 harness/benches/probe/harmless.py target/release/roledrift [PROBES]
"""

from __future__ import annotations

import json
import random
import shutil
import sys
import tempfile
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Callable

from project import Project

# The first generator is the task's own, and the second the sample's. Neither knows the prompt.
Reply = Callable[[random.Random, random.Random], str]
WORDS = [f"word{number}" for number in range(40)]


def wavering(task: random.Random, sample: random.Random) -> str:
    return "a" if sample.random() < task.uniform(0.1, 0.9) else "b"


def four_labels(task: random.Random, sample: random.Random) -> str:
    return sample.choices("abcd", [task.random() for _ in range(4)])[0]


def fields(task: random.Random, sample: random.Random) -> str:
    tags = sample.sample(WORDS[:5], sample.randrange(4))
    fee = round(sample.lognormvariate(3, 1), 2)
    return json.dumps({"verdict": wavering(task, sample), "tags": tags, "fee": fee})


def prose(task: random.Random, sample: random.Random) -> str:
    return " ".join(sample.choices(task.sample(WORDS, 20), k=sample.randrange(8, 40)))


ROLES: dict[str, tuple[str, Reply]] = {
    "Two labels, every input wavers": ("ab", wavering),
    "Two labels, coin tosses": ("ab", lambda _, sample: sample.choice("ab")),
    "Four labels": ("abcd", four_labels),
    "A label, a list and a number": ("ab", fields),
    "Prose": ("", prose),
}


class Model(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1
    asked: Counter[str] = Counter()  # noqa: RUF012
    lock = threading.Lock()

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        with self.lock:
            self.asked[body] += 1
            # The order in which calls arrive has no say.
            sample = random.Random(f"{body}{self.asked[body]}")
        request = json.loads(body)
        if request["model"] == "writer":
            tasks = [{"input": f"case {sample.getrandbits(48)}"} for _ in range(6)]
            text = json.dumps({"tasks": tasks})
        else:
            task = random.Random(request["messages"][-1]["content"])
            text = ROLES[request["model"]][1](task, sample)
        choice = {"message": {"content": text}, "finish_reason": "stop"}
        reply = json.dumps({"choices": [choice]}).encode()
        self.send_response_only(200)
        self.send_header("content-length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


def main(binary: Path, probes: int) -> int:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    carrier = f'api = "openai"\nbase_url = "http://127.0.0.1:{server.server_port}/v1"\n'
    each, all_alarms = probes // len(ROLES), 0
    print("| Role | Probes | Exit 1 | Inputs that differed in the screen | Most calls |")
    for name, (labels, _) in ROLES.items():
        with tempfile.TemporaryDirectory() as folder:
            project = Project(binary, Path(folder))
            models = {"main": name, "writer": "writer"}
            tables = [f'[carriers.{key}]\n{carrier}model = "{it}"\n' for key, it in models.items()]
            project.write("roledrift.toml", "".join(tables))
            suite = 'version = "1.0.0"\nprompt = "p.md"\ntasks = "t.csv"\ncarrier = "main"\n'
            project.write("suites/r.toml", f"{suite}[verdict]\nlabels = {list(labels)}\n")
            project.write("suites/t.csv", "input\ncase 1\ncase 2\n")
            project.write("suites/p.md", "Judge.\n")
            project.run("record")
            alarms = suspected = calls = 0
            for trial in range(each):
                shutil.rmtree(project.root / ".roledrift")
                Model.asked.clear()
                project.write("suites/p.md", f"Judge, as in trial {trial}.\n")
                code, result = project.run("probe r --writer writer")
                alarms += code == 1
                suspected += result["probe"]["unconfirmed"] + len(result["probe"]["confirmed"])
                calls = max(calls, result["calls"])
            print(f"| {name} | {each} | {alarms} | {suspected} | {calls} |", flush=True)
            all_alarms += alarms
    return int(all_alarms > probes / 100)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 500))
