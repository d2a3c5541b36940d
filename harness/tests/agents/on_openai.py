"""A refund agent on the `openai` SDK. It reads the customer's message from stdin."""

import sys

from openai import OpenAI
from openai.types.chat import ChatCompletionMessageParam, ChatCompletionToolParam

PROMPT = "You handle refunds for a garden shop. Check the policy before you refund."
RESULTS = {"check_policy": "within 30 days", "refund": "refund sent"}
ORDER: dict[str, object] = {"type": "object", "properties": {"order": {"type": "string"}}}
TOOLS: list[ChatCompletionToolParam] = [
    {"type": "function", "function": {"name": name, "parameters": ORDER}} for name in RESULTS
]

client = OpenAI()
messages: list[ChatCompletionMessageParam] = [
    {"role": "system", "content": PROMPT},
    {"role": "user", "content": sys.stdin.read()},
]
while True:
    completion = client.chat.completions.create(
        model="shop-model", messages=messages, tools=TOOLS, temperature=0, max_tokens=32
    )
    message = completion.choices[0].message
    if not message.tool_calls:
        print(message.content)
        break
    messages.append(message)  # type: ignore[arg-type]
    for call in message.tool_calls:
        if call.type == "function":
            result = RESULTS[call.function.name]
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
