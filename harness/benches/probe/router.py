"""A scripted carrier that calls the tool whose description shares the rarest words with a request."""

import json
import math
import re
import sys


def stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[a-z]{3,}", text.lower())}


request = json.load(sys.stdin)
asked = stems(request["messages"][-1]["content"])
tools = {it["name"]: stems(f"{it['name']} {it['description']}") for it in request["tools"]}


def fit(name: str) -> float:
    uses = [sum(word in other for other in tools.values()) for word in asked & tools[name]]
    return sum(math.log(len(tools) / count) for count in sorted(uses))


best = max(tools, key=fit)
calls = [{"name": best, "arguments": {}}] if fit(best) > 3 else []
print(json.dumps({"text": "" if calls else "none", "tool_calls": calls}))
