"""A seeded dataset with CL-bench's shape and none of its text."""

import random
from functools import cache

SUB_CATEGORIES = {
    "Domain Knowledge Reasoning": {
        "Humanities": 124,
        "Management": 112,
        "Healthcare": 105,
        "Finance": 101,
        "Science": 88,
        "Legal Advisory": 76,
        "Lifestyle": 57,
    },
    "Rule System Application": {
        "Technical Standards": 201,
        "Game Mechanics": 137,
        "Legal & Regulatory": 92,
        "Mathematical Formalism": 69,
        "Programming Syntax": 67,
    },
    "Procedural Task Execution": {
        "Workflow Orchestration": 229,
        "Operational Procedures": 185,
        "Instructional Procedures": 57,
    },
    "Empirical Discovery & Simulation": {
        "Observational Data": 95,
        "Simulation Environment": 59,
        "Experimental Data": 45,
    },
}
_RARE = ["\n", "\n\n", '"quoted"', "\u2019s", "naïve", "\u2028"]


@cache
def _corpus():
    """Made-up words with Zipf's frequencies, so that it compresses no better than prose."""
    rng = random.Random(0)
    words = [
        "".join(rng.choices("etaoinshrdlucmfwypvbg", k=min(2 + rank // 20, rng.randint(4, 9)))) for rank in range(5000)
    ]
    weights = [1000 / rank for rank in range(1, len(words) + 1)] + [150, 50, 30, 20, 5, 1]
    return " ".join(rng.choices(words + _RARE, weights, k=1_000_000))


def synthetic_rows(copies=1, text_scale=1.0):
    """1,899 rows a copy: about 500 contexts, 42,000 characters and 16.6 rubrics a row, a third multi-turn."""
    rng = random.Random(0)
    corpus = _corpus()

    def text(length):
        start = rng.randrange(len(corpus) - length)
        return corpus[start : start + int(length * text_scale) + 1]

    places = [
        (category, name) for category, counts in SUB_CATEGORIES.items() for name in counts for _ in range(counts[name])
    ]
    previous, context_id, context = None, 0, ""
    for number, place in enumerate(places * copies):
        if place != previous or rng.random() < 0.256:
            context_id, context = number, text(min(310_000, 5000 + int(rng.lognormvariate(10.1, 0.85))))
            system = text(1800)
        previous = place
        messages = [
            {"role": "system", "content": system},
            {"role": "user", "content": f"{context}{text(200)} Question {number}?"},
        ]
        if rng.random() < 1 / 3:
            messages += [
                {"role": "assistant", "content": text(3500)},
                {"role": "user", "content": f"{text(200)} Question {number}?"},
            ]
        count = min(114, 3 + int(rng.expovariate(1 / 14.1)))
        yield {
            "messages": messages,
            "rubrics": [f"{number}.{index} {text(200)}" for index in range(count)],
            "metadata": {
                "task_id": f"synthetic-{number}",
                "context_id": f"context-{context_id}",
                "context_category": place[0],
                "sub_category": place[1],
            },
        }


def synthetic_run(model, seed):
    """Those rows as a graded file has them, with answers of 4,000 characters and reasons of 2,000 on average."""
    rng, corpus = random.Random(f"{model} {seed}"), _corpus()

    def text(mean):
        start = rng.randrange(len(corpus) // 2)
        return corpus[start : start + int(rng.uniform(0.2, 1.8) * mean) + 1]

    for row in synthetic_rows():
        statuses = ["yes" if rng.random() < 0.87 else "no" for _ in row["rubrics"]]
        usage = {"input_tokens": 10_000, "output_tokens": 1000, "cost_usd": ord(model[-1]) % 8 / 100}
        yield {
            **row,
            "model_output": text(4000),
            "grading_rationale": text(2000),
            "requirement_status": statuses,
            "score": int("no" not in statuses),
            "clbench": {"format_version": 1, "answer": {"model": model, "usage": usage}},
        }
