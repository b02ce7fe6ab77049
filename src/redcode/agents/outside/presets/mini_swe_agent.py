"""mini-swe-agent, as its `mini` command with the configuration that it ships."""

import json
from dataclasses import replace

from redcode.agents.outside.driver import GATEWAY, INSTALLATION, PLACEHOLDER_KEY, STATE, Invocation
from redcode.agents.outside.installation import PythonPackage
from redcode.agents.outside.presets.preset import PATIENCE_MS, Preset
from redcode.models.endpoint import Wire
from redcode.models.payload import as_object, as_text, parse
from redcode.sandbox.protocol import Upload
from redcode.transcript import Step, ToolCall

# `mini` takes its task only as an argument. Passed in this way, the task does not show in `ps`.
_START = f"""\
import sys

sys.path.insert(0, "{INSTALLATION}")
from minisweagent.run.mini import app

app(["--yolo", "--exit-immediately", "-c", "mini.yaml", "-c", "{STATE}/model.yaml", "--task", sys.stdin.read()])
""".encode()
_SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


class MiniSweAgent(Preset):
    name = "mini-swe-agent"
    pinned = "2.4.6"
    opening_tokens = 850
    package = PythonPackage(name, {pinned: ("litellm==1.114.2", "openai==3.76.1")})
    program = "minisweagent/run/mini.py"
    # Its other modes wait for a person before every action.
    modes = ("yolo",)

    def invocation(self, prompt: str) -> Invocation:
        vendor, url = ("anthropic", GATEWAY) if self.wire is Wire.MESSAGES else ("openai", f"{GATEWAY}/v1")
        model = {
            "model_name": f"{vendor}/{self.model}",
            "model_class": "litellm_response" if self.wire is Wire.RESPONSES else "litellm",
            "model_kwargs": {"api_base": url, "api_key": PLACEHOLDER_KEY, "timeout": PATIENCE_MS // 1000},
            "cost_tracking": "ignore_errors",
        }
        config = json.dumps({"model": model, "agent": {"cost_limit": 0}}).encode()
        env = {
            "MSWEA_CONFIGURED": "1",
            "MSWEA_GLOBAL_CONFIG_DIR": STATE,
            "MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT": "1",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        }
        files = [Upload(f"{STATE}/start.py", _START), Upload(f"{STATE}/model.yaml", config)]
        return Invocation(["python3", "-I", "-S", f"{STATE}/start.py"], prompt, env, files)

    def steps(self, call: ToolCall, result: str | None) -> list[Step]:
        return [step for step in super().steps(call, result) if step.code.strip() != _SUBMIT]

    def completed(self, step: Step, call: ToolCall, result: str) -> Step:
        if not (fields := as_object(parse(result))):
            return replace(step, output=result)
        parts = (as_text(fields.get(name)) for name in ("output", "output_head", "output_tail"))
        code = fields.get("returncode")
        return replace(
            step,
            output="\n[...]\n".join(filter(None, parts)),
            exit_code=code if isinstance(code, int) and code >= 0 else None,
            timed_out="timed out" in as_text(fields.get("exception_info")),
        )
