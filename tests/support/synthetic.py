"""A seeded dataset with CL-bench's shape and none of its text."""

import random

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
_WORDS = ["the", "rule", "of", "a", "valve", "when", "table", "must", "is", "and", "pressure", "12.5", "clause"]
_RARE = ["\n", "\n\n", '"quoted"', "\u2019s", "naïve", "\u2028"]


def synthetic_rows(copies=1, text_scale=1.0):
    """1,899 rows a copy: about 500 contexts, 42,000 characters and 16.6 rubrics a row, a third multi-turn."""
    rng = random.Random(0)
    weights = [1000] * len(_WORDS) + [150, 50, 30, 20, 5, 1]
    corpus = " ".join(rng.choices(_WORDS + _RARE, weights, k=150_000))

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
        previous = place
        messages = [{"role": "system", "content": text(1800)}, {"role": "user", "content": context + text(200)}]
        if rng.random() < 1 / 3:
            messages += [{"role": "assistant", "content": text(3500)}, {"role": "user", "content": text(200)}]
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
