"""A writer that ignores its brief, and hands out the tasks of a file six at a time."""

import json
import sys
from pathlib import Path

sys.stdin.read()
file = Path(sys.argv[1])
lines = file.read_text().splitlines(keepends=True)
file.write_text("".join(lines[6:]))
print(json.dumps({"text": json.dumps({"tasks": [json.loads(it) for it in lines[:6]]})}))
