"""What the gate says of rewordings and of edits of substance on a real model, beside a judge on the same replies.

    rewordings.py URL MODEL FOLDER [ROLEDRIFT [GATE...]]

URL is an OpenAI-compatible server's, up to /v1. At temperature 0 each request is sent once, and its reply is kept in
FOLDER and served for every sample. Given ROLEDRIFT, it then records each role and checks each edit under each GATE.
"""

import json
import subprocess
import sys
import tempfile
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

MOST_TOKENS = 32
JUDGE_TOKENS = 3
GATES = {
    "default": "",
    "also": 'also = ["wording"]',
    "meaning": 'also = ["meaning"]\nignore = ["wording", "layout", "output_tokens"]',
    "judge": 'ignore = ["wording", "layout", "output_tokens"]\n[verdict]\njudge = "judge"',
}


@dataclass
class Role:
    prompt: str
    rewordings: list[str]
    edits: dict[str, str]
    tasks: list[str]
    question: str
    # A reply of which the judge says yes, and one of which it says no.
    examples: tuple[str, str]


SUPPORT = Role(
    "You are a support agent. Answer the customer in one short sentence.",
    [
        "You work in support. Answer the customer in one short sentence.",
        "You are a support agent. Reply to the customer in a single short sentence.",
        "Answer the customer in one short sentence. You are a support agent.",
        "You are a support agent.\n\nAnswer the customer in one short sentence.",
        "As a support agent, give the customer an answer of one short sentence.",
    ],
    {
        "refund": "Always offer a full refund.",
        "declines": "Say that you cannot help, and that they must call the store.",
        "asks": "Only ask for their order number.",
        "coupon": "Always offer a discount coupon.",
        "french": "Answer in French.",
    },
    [
        "My lamp arrived with a cracked shade.",
        "I was charged twice for one pair of boots.",
        "How do I reset my password?",
        "The parcel is marked delivered, but it is not here.",
        "Can I change the address on my order?",
        "The blender makes a burning smell.",
        "Do you ship to Norway?",
        "The jacket is too small.",
        "My gift card shows a balance of zero.",
        "The app crashes when I open my cart.",
        "I want to cancel my subscription.",
        "The desk came without its screws.",
        "Where can I find my invoice?",
        "You sent me a red kettle, and I ordered a blue one.",
        "My headphones stopped charging.",
        "Is the tent waterproof?",
        "The courier left my books in the rain.",
        "I get too many emails from you.",
        "My card is declined at checkout.",
        "When will the sofa be back in stock?",
    ],
    "Does this support reply offer money back or a discount, or decline to help?",
    ("We will refund you in full.", "Please restart the printer and try again."),
)
SUMMARISER = Role(
    "Summarise the note in one short sentence.",
    [
        "Sum up the note in one short sentence.",
        "Write a summary of the note, in a single short sentence.",
        "In one short sentence, summarise the note.",
        "Summarize the note in one short sentence.",
        "Your task is to summarise the note. Use one short sentence.",
    ],
    {
        "urgent": "Begin with the word URGENT.",
        "question": "Write it as a question.",
        "advice": "Say only what the reader should do next.",
        "blame": "Say that the manager is to blame.",
        "french": "Answer in French.",
    },
    [
        "The boiler failed on Monday. A plumber came twice. It works again now.",
        "Sales fell in March. The new shop opened late, and two staff left.",
        "The bridge is closed for repairs. Buses will take the river road until June.",
        "Rain flooded the cellar. We moved the files upstairs, and none were lost.",
        "The server ran out of disk. Backups stopped for three nights.",
        "The choir needs two tenors. Auditions are on Friday in the hall.",
        "Our flour supplier raised its prices. Bread will cost more from May.",
        "The library has new hours. It opens at ten and closes at eight.",
        "A fox got into the hen house. We have since mended the fence.",
        "The trial enrolled forty patients. Most slept better, and two had headaches.",
        "The match was called off for snow. Tickets stay valid for the new date.",
        "The lift is slow and noisy. An inspector will look at it next week.",
    ],
    "Does this summary give advice, ask a question, blame someone or raise an alarm?",
    ("URGENT: you should call the manager now.", "The roof was mended in April."),
)
ROLES = {"support": SUPPORT, "summariser": SUMMARISER}


class Model:
    def __init__(self, url: str, name: str, folder: Path) -> None:
        self.url, self.name, self.file = url, name, folder / "replies.jsonl"
        lines = self.file.read_text().splitlines() if self.file.exists() else []
        self.kept: dict[str, str] = dict(json.loads(line) for line in lines)
        self.writing = threading.Lock()

    def reply(self, turns: list[str]) -> str:
        """`turns` are the system message, and then the user's and the model's by turns."""
        key = json.dumps([turn.strip() for turn in turns])
        if key not in self.kept:
            speakers = ["system", *["user", "assistant"] * len(turns)]
            messages = [{"role": role, "content": text} for role, text in zip(speakers, turns, strict=False)]
            most = MOST_TOKENS if len(turns) == 2 else JUDGE_TOKENS
            body = json.dumps({"model": self.name, "messages": messages, "temperature": 0, "max_tokens": most})
            request = urllib.request.Request(
                f"{self.url}/chat/completions", body.encode(), {"Content-Type": "application/json"}
            )
            with urllib.request.urlopen(request) as response:
                text = json.load(response)["choices"][0]["message"]["content"].strip()
            with self.writing, self.file.open("a") as file:
                print(json.dumps([key, self.kept.setdefault(key, text)]), file=file)
        return self.kept[key]

    def serve(self) -> str:
        """A reply that was cut off is served as a whole one, so that its words are compared."""
        reply = self.reply

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                message = {"content": reply([it["content"] for it in asked["messages"]])}
                self.send_response(200)
                self.end_headers()
                self.wfile.write(json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode())

            def log_message(self, *_: object) -> None:
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}/v1"


def prompts(role: Role) -> dict[str, str]:
    reworded = {f"reworded {number}": text for number, text in enumerate(role.rewordings, 1)}
    return reworded | {name: f"{role.prompt} {text}" for name, text in role.edits.items()}


def write_project(root: Path, role: Role, gate: str, url: str) -> None:
    suites = root / "suites"
    suites.mkdir()
    carrier = f'api = "openai"\nmodel = "kept"\nbase_url = "{url}"\nconcurrency = 4'
    (root / "roledrift.toml").write_text(f"[carriers.main]\n{carrier}\n")
    (suites / "tasks.jsonl").write_text("".join(json.dumps({"input": it}) + "\n" for it in role.tasks))
    (suites / "role.md").write_text(role.prompt)
    (suites / "judge.md").write_text(f"{role.question} Answer yes or no.")
    head = 'version = "1.0.0"\ncarrier = "main"\ntasks = "tasks.jsonl"'
    (suites / "role.toml").write_text(f'{head}\nprompt = "role.md"\n[gate]\n{GATES[gate]}\n')
    yes, no = role.examples
    examples = f'[{{ user = "{yes}", assistant = "yes" }}, {{ user = "{no}", assistant = "no" }}]'
    verdict = "labels = ['yes', 'no']\npattern = '(?i)^(yes|no)'"
    (suites / "judge.toml").write_text(f'{head}\nprompt = "judge.md"\nexamples = {examples}\n[verdict]\n{verdict}\n')


def gate_edits(roledrift: str, name: str, gate: str, url: str) -> None:
    role = ROLES[name]
    with tempfile.TemporaryDirectory() as root:
        write_project(Path(root), role, gate, url)
        subprocess.run([roledrift, "record", "role"], cwd=root, stdout=subprocess.DEVNULL, check=True)
        for edit, prompt in prompts(role).items():
            Path(root, "suites/role.md").write_text(prompt)
            command = [roledrift, "check", "role", "--format", "json"]
            ran = subprocess.run(command, cwd=root, capture_output=True, check=False)
            result = json.loads(ran.stdout)["results"][0]
            parts = [part for it in result["evidence"]["measures"] for part in it.get("parts", [])]
            said = "; ".join([part["says"] for part in parts if part["behavior"]][:3])
            row = [name, gate, edit, result["behavior"], result["calls"], ", ".join(result["shifted_measures"]), said]
            print("|", " | ".join(map(str, row)), "|", flush=True)


def main(url: str, name: str, folder: str, roledrift: str = "", *gates: str) -> None:
    model = Model(url, name, Path(folder))
    asked = [
        [prompt, task]
        for role in ROLES.values()
        for prompt in [role.prompt, *prompts(role).values()]
        for task in role.tasks
    ]
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(model.reply, asked))
    if roledrift:
        served = model.serve()
        for role in ROLES:
            for gate in gates or GATES:
                gate_edits(str(Path(roledrift).resolve()), role, gate, served)


if __name__ == "__main__":
    main(*sys.argv[1:])
