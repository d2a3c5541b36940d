"""Sorts support tickets with a model. Its prompt is in its code, and pytest gates it."""

import roledrift
from openai import OpenAI
from openai.types.chat import ChatCompletionMessageParam

PROMPT = """Classify the support ticket as technical, shipping or billing.
Reply with the label only.
"""
EXAMPLES = {
    "Where is my delivery?": "shipping",
    "The app shows an error.": "technical",
    "I paid too much for my plan.": "billing",
    "The page will not load.": "technical",
    "My parcel is two days late.": "shipping",
    "Can I get a refund?": "billing",
    "The software has a bug.": "technical",
    "My package was damaged.": "shipping",
}

client = OpenAI()


@roledrift.carrier
def classify(ticket: str) -> str:
    messages: list[ChatCompletionMessageParam] = [{"role": "system", "content": PROMPT}]
    for example, label in EXAMPLES.items():
        messages.append({"role": "user", "content": example})
        messages.append({"role": "assistant", "content": label})
    messages.append({"role": "user", "content": ticket})
    completion = client.chat.completions.create(
        model="smollm2:360m", messages=messages, temperature=0, max_tokens=8
    )
    return completion.choices[0].message.content or ""
