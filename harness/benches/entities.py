"""Entity resolution: how good its proposals are, and how its time grows.

    entities.py ROLEDRIFT [FOLDER]

With a copy of dedupe-examples, it scores the proposals. Without, it times 100,000 and 1,000,000
made-up names, and exits 1 if the second take more than twelve times as long.
"""

import csv
import json
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

STAMP = {"role": "extractor", "impl_version": "1.0.0"}
SYLLABLES = [a + b + c for a in "bcdfghklmnprstvwz" for b in "aeiou" for c in ["", *"lnrs"]]
ROUNDS = 3


def project(folder: Path, names: Iterable[str]) -> Path:
    folder.mkdir()
    (folder / "roledrift.toml").touch()
    (folder / "vocabulary.toml").write_text('version = 1\ntypes = ["firm"]\n')
    with (folder / "in.jsonl").open("w") as out:
        for name in names:
            claim = {"subject": f"firm:{name}", "predicate": "tagged", "object": "seen"}
            print(json.dumps({**claim, "produced_by": STAMP}), file=out)
    return folder


def graph(binary: Path, folder: Path, *args: str) -> Any:
    command = [str(binary), "graph", *args, "--format", "json"]
    done = subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return json.loads(done.stdout)["graph"]


def score(binary: Path, folder: Path, firms: dict[str, int]) -> str:
    graph(binary, project(folder, firms), "ingest", "in.jsonl")
    queue = graph(binary, folder, "review")["review"]
    right = sum(firms[it["subject"]["id"]] == firms[it["other"]["id"]] for it in queue)
    nodes = graph(binary, folder, "health")["types"]["firm"]["nodes"]
    # Proposals form no cycle, so each right one saves a node.
    needed = nodes - len(set(firms.values()))
    return (
        f"{len(firms)} names of {len(set(firms.values()))} entities; {len(firms) - nodes} merged; "
        f"precision {right} of {len(queue)}, recall {right} of {needed}"
    )


def labelled(file: Path, name: str, label: str) -> dict[str, int]:
    """A name that several entities share is left out, since no reading of names can tell those apart."""
    labels: dict[str, set[int]] = {}
    with file.open(encoding="utf-8") as rows:
        for row in csv.DictReader(rows):
            labels.setdefault(row[name].strip(), set()).add(int(row[label]))
    return {name: min(own) for name, own in labels.items() if name and len(own) == 1}


def quality(binary: Path, scratch: Path, examples: Path) -> None:
    firms = labelled(examples / "patent_example/patstat_reference.csv", "person_name", "leuven_id")
    sites = examples / "csv_example/csv_example_input_with_true_ids.csv"
    lists = {
        "firms with even ids": {name: it for name, it in firms.items() if it % 2 == 0},
        "firms with odd ids": {name: it for name, it in firms.items() if it % 2 == 1},
        "sites": labelled(sites, "Site name", "True Id"),
    }
    for title, names in lists.items():
        print(f"{title}: {score(binary, scratch / title, names)}")


def made_up(count: int) -> Iterator[str]:
    """Two words and a legal form. One name in ten is the last one again, spelled otherwise."""
    rng, name = random.Random(1), ""
    for number in range(count):
        if number % 10 == 9:
            at = rng.randrange(len(name))
            yield rng.choice([name.upper(), name.replace(" ", "-"), name[:at] + name[at + 1 :]])
        else:
            words = ["".join(rng.choices(SYLLABLES, k=rng.randint(2, 3))) for _ in range(2)]
            name = " ".join([*words, rng.choice(["Inc", "Ltd", "Corp", "GmbH"])]).title()
            yield name


def ingest(binary: Path, folder: Path) -> tuple[float, float]:
    """Seconds on the clock and of CPU, into an empty graph."""
    shutil.rmtree(folder / ".roledrift", ignore_errors=True)
    before, started = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.monotonic()
    graph(binary, folder, "ingest", "in.jsonl")
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return time.monotonic() - started, cpu


def growth(binary: Path, scratch: Path) -> bool:
    small, large = (project(scratch / str(it), made_up(it)) for it in (100_000, 1_000_000))
    ratios = []
    for _ in range(ROUNDS):
        (tenth, its_cpu), (whole, cpu) = ingest(binary, small), ingest(binary, large)
        print(f"{whole:.1f} s against {tenth:.2f} s; CPU {cpu:.1f} s against {its_cpu:.2f} s")
        ratios.append(whole / tenth)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
    print(f"{statistics.median(ratios):.1f} times as long, and at most 12; {peak} MiB")
    resolution = graph(binary, large, "health")["resolution"]
    print(resolution)
    return statistics.median(ratios) <= 12 and not resolution["unresolved"]


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        if len(sys.argv) > 2:
            quality(binary, Path(scratch), Path(sys.argv[2]))
        else:
            sys.exit(not growth(binary, Path(scratch)))


if __name__ == "__main__":
    main()
