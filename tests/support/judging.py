import asyncio
import os
from dataclasses import replace

from clbench.runtime.answer import Answer
from clbench.runtime.judge import grade_once
from clbench.runtime.settings import read_judge_settings

RUBRICS = ["Names the tide.", "Gives the score."]


def judge(answer="The answer.", rubrics=RUBRICS, prompt=None, **env):
    """The real judge over HTTP, with a short first delay."""
    settings = read_judge_settings({**os.environ, **env}, custom_prompt=prompt)
    settings = replace(settings, retry=replace(settings.retry, first_delay_sec=0.01))
    return asyncio.run(grade_once(settings, rubrics, Answer(answer)))
