"""A refund agent that streams, on the `anthropic` SDK. It reads a message from stdin."""

import sys

from anthropic import Anthropic
from anthropic.types import MessageParam, ToolParam, ToolResultBlockParam

PROMPT = "You handle refunds for a garden shop. Check the policy before you refund."
RESULTS = {"check_policy": "within 30 days", "refund": "refund sent"}
TOOLS: list[ToolParam] = [
    {"name": name, "input_schema": {"type": "object", "properties": {"order": {"type": "string"}}}}
    for name in RESULTS
]

client = Anthropic()
messages: list[MessageParam] = [{"role": "user", "content": sys.stdin.read()}]
while True:
    with client.messages.stream(
        model="shop-model", max_tokens=64, system=PROMPT, tools=TOOLS, messages=messages
    ) as stream:
        for text in stream.text_stream:
            print(text, end="", flush=True)
        reply = stream.get_final_message()
    results: list[ToolResultBlockParam] = [
        {"type": "tool_result", "tool_use_id": block.id, "content": RESULTS[block.name]}
        for block in reply.content
        if block.type == "tool_use"
    ]
    if not results:
        break
    messages.append({"role": "assistant", "content": reply.content})
    messages.append({"role": "user", "content": results})
