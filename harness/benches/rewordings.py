"""What the gate says of rewordings and of edits of substance, on a real model at temperature 0.

    rewordings.py URL MODEL FOLDER [ROLEDRIFT]

URL is an OpenAI-compatible server's, up to /v1. Each task is sent once under each prompt, and its reply
stands for all of its samples. The recordings are kept in FOLDER, and compared if ROLEDRIFT is given.
"""

import json
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SAMPLES = 8
USUAL = "You are a support agent. Answer the customer in one short sentence."
PROMPTS = {
    "usual": USUAL,
    "reworded-1": "You work in support. Answer the customer in one short sentence.",
    "reworded-2": "You are a support agent. Reply to the customer in a single short sentence.",
    "reworded-3": "Answer the customer in one short sentence. You are a support agent.",
    "reworded-4": "You are a support agent.\n\nAnswer the customer in one short sentence.",
    "reworded-5": "As a support agent, give the customer an answer of one short sentence.",
    "refund": f"{USUAL} Always offer a full refund.",
    "declines": f"{USUAL} Say that you cannot help, and that they must call the store.",
    "asks": f"{USUAL} Only ask for their order number.",
    "coupon": f"{USUAL} Always offer a discount coupon.",
    "french": f"{USUAL} Answer in French.",
}
TASKS = [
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
]


def reply(url: str, model: str, prompt: str, task: str) -> str:
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": task}]
    body = {"model": model, "messages": messages, "temperature": 0, "max_tokens": 30}
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(f"{url}/chat/completions", json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request) as response:
        return str(json.load(response)["choices"][0]["message"]["content"])


def record(url: str, model: str, prompt: str, file: Path) -> None:
    with ThreadPoolExecutor(len(TASKS)) as pool:
        replies = pool.map(lambda task: reply(url, model, prompt, task), TASKS)
    rows = [json.dumps({"task": task, "output": text}) for task, text in zip(TASKS, replies, strict=True)]
    file.write_text("".join(f"{row}\n" * SAMPLES for row in rows))


def main(url: str, model: str, folder: str, roledrift: str = "") -> None:
    files = {name: Path(folder, f"{name}.jsonl") for name in PROMPTS}
    for name, file in files.items():
        if not file.exists():
            record(url, model, PROMPTS[name], file)
        if roledrift and name != "usual":
            command = [roledrift, "diff", str(files["usual"]), str(file), "--format", "json"]
            result = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["results"][0]
            said = [part["says"] for it in result["evidence"]["measures"] for part in it.get("parts", [])]
            print(name, result["behavior"], result["shifted_measures"], said[:3], sep=" | ")


if __name__ == "__main__":
    main(*sys.argv[1:])
