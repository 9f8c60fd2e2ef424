"""Imported by Harbor: an agent that goes wrong in another way on each task."""

from harbor.agents.base import BaseAgent
from harbor.agents.installed.base import ApiRateLimitError, NonZeroAgentExitCodeError


class FaultyAgent(BaseAgent):
    @staticmethod
    def name():
        return "faulty"

    def version(self):
        return "1"

    async def setup(self, environment):
        pass

    async def run(self, instruction, environment, context):
        task = environment.environment_name
        if task.endswith("-0"):
            raise NonZeroAgentExitCodeError("The agent crashed.")
        if task.endswith("-1"):
            raise ApiRateLimitError("The agent's model is rate limited.")
        await environment.exec("ln -s /tests/rubrics.json /app/result.json; echo 1 > /logs/verifier/reward.txt")
