"""The baseline: N workers take rows in order, and the `openai` client retries. Usage: FILE WORKERS answer|judge"""

import asyncio
import contextlib
import json
import sys

import openai


async def work(client, lines, role):
    for line in lines:
        row = json.loads(line)
        messages = row["messages"]
        if role == "judge":
            messages = [{"role": "user", "content": "\n".join([*row["rubrics"], row["model_output"]])}]
        with contextlib.suppress(openai.APIError):
            await client.chat.completions.create(model="gpt-5.1", messages=messages)


async def main(path, workers, role):
    async with openai.AsyncOpenAI(max_retries=7) as client:
        with open(path, "rb") as lines:
            await asyncio.gather(*(work(client, lines, role) for _ in range(int(workers))))


asyncio.run(main(*sys.argv[1:]))
