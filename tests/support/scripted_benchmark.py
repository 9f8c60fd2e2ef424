"""A scripted model and judge that notice any change to the text that they are sent.

The model answers with a digest of the conversation that it got. The judge passes an answer only if it
holds the digest of the row whose rubrics all stand, verbatim, in the prompt.
"""

import hashlib

from .model_server import completion, error, rubric_verdict, verdict


def digest(messages):
    return hashlib.sha256("".join(m["role"] + m["content"] for m in messages).encode()).hexdigest()


class ScriptedBenchmark:
    """`wrong`, `model_down` and `judge_down` hold row indices."""

    def __init__(self, rows, wrong=(), model_down=(), judge_down=()):
        self.rows = rows
        self.digests = [digest(row["messages"]) for row in rows]
        self.wrong, self.model_down, self.judge_down = set(wrong), set(model_down), set(judge_down)

    def __call__(self, request):
        schema = request.body.get("response_format")
        if schema is None:
            return self.answer(request)
        if "passed" in schema["json_schema"]["schema"]["properties"]:
            return self.judge_one(request.prompt)
        return self.judge_all(request.prompt)

    def answer(self, request):
        received = digest(request.body["messages"])
        index = self.digests.index(received) if received in self.digests else None
        if index in self.model_down:
            return error(400, "The scripted model is down.")
        return completion("I can't tell." if index in self.wrong else f"The conversation's digest is {received}.")

    def judge_all(self, prompt):
        for index, row in enumerate(self.rows):
            if all(rubric in prompt for rubric in row["rubrics"]):
                if index in self.judge_down:
                    return error(400, "The scripted judge is down.")
                right = self.digests[index] in prompt
                statuses = ["yes" if right else "no"] + ["yes"] * (len(row["rubrics"]) - 1)
                rationale = f"The answer {'holds' if right else 'lacks'} the conversation's digest."
                return verdict(int(right), statuses, rationale)
        return error(400, "These are no row's rubrics.")

    def judge_one(self, prompt):
        right = any(
            expected in prompt and any(rubric in prompt for rubric in row["rubrics"])
            for expected, row in zip(self.digests, self.rows, strict=True)
        )
        return rubric_verdict(right, f"The answer {'holds' if right else 'lacks'} the digest.")
