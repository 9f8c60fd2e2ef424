"""A scripted model behind real codex and real terminus-2. It runs one command, and is done."""

import json
from pathlib import Path

from .model_server import completion, error, events

AGENT_MODEL = "gpt-5.2"
# What tests.support.scripted_benchmark's judge passes.
ANSWER = "cd /app/messages; for f in *; do r=${f#*_}; printf %s ${r%.md}; cat $f; done | sha256sum > /app/result.json"
READ_AND_ANSWER = f"cat /app/messages/*; {ANSWER}"

_CODEX_ON_LOOPBACK = """
check_for_update_on_startup = false
chatgpt_base_url = "{address}"
analytics.enabled = false
feedback.enabled = false
otel = {{ exporter = "none", trace_exporter = "none", metrics_exporter = "none" }}
features = {{ plugins = false, apps = false }}
"""


def _strings(value):
    if isinstance(value, dict | list):
        return [text for part in (value.values() if isinstance(value, dict) else value) for text in _strings(part)]
    return [value] if isinstance(value, str) else []


def text_sent(request):
    return "\n".join(_strings(request.body))


def on_loopback(agent, server):
    """The arguments and the variables that keep an agent away from every other address."""
    proxy = {"HTTPS_PROXY": server.address, "NO_PROXY": "127.0.0.1"}
    if agent == "terminus-2":
        return ["--ak", f"api_base={server.url}"], {**server.env, **proxy}
    config = Path("codex.toml").resolve()
    config.write_text(_CODEX_ON_LOOPBACK.format(address=server.address))
    passed_on = [word for name, value in proxy.items() for word in ("--ae", f"{name}={value}")]
    return ["--ak", f"config={config}", *passed_on], {**server.env, **proxy}


class ScriptedAgentModel:
    """Other models' requests go to `judge`. `outage` gives a request's HTTP status, if it is to fail."""

    def __init__(self, judge, command=ANSWER, outage=lambda request: None):
        self.judge, self.command, self.outage = judge, command, outage

    def __call__(self, request):
        if request.body["model"] != AGENT_MODEL:
            return self.judge(request)
        if status := self.outage(request):
            return error(status)
        return self.to_codex(request) if "input" in request.body else self.to_terminus(request)

    def to_codex(self, request):
        if any(item.get("type") == "function_call_output" for item in request.body["input"]):
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
        else:
            arguments = json.dumps({"cmd": self.command})
            item = {"type": "function_call", "name": "exec_command", "call_id": "call-1", "arguments": arguments}
        usage = {
            "input_tokens": 1000,
            "input_tokens_details": {"cached_tokens": 400},
            "output_tokens": 50,
            "total_tokens": 1050,
        }
        return events(
            {"type": "response.created", "response": {"id": "scripted"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "scripted", "usage": usage}},
        )

    def to_terminus(self, request):
        is_first = len(request.body["messages"]) == 1
        commands = [{"keystrokes": f"{self.command}\n", "duration": 3}] if is_first else []
        return completion(json.dumps({"analysis": "", "plan": "", "commands": commands, "task_complete": not is_first}))
