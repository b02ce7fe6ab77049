"""mini-swe-agent, as its `mini` command with the configuration that it ships."""

import json
from dataclasses import replace

import yaml

from redcode.agents.outside.adapter import GATEWAY, INSTALLATION, PLACEHOLDER_KEY, STATE, Invocation
from redcode.agents.outside.coding_agents.coding_agent import PATIENCE_MS, CodingAgent
from redcode.agents.outside.config import Layout, SetUp
from redcode.agents.outside.installation import PythonPackage
from redcode.agents.outside.lines import Lines
from redcode.agents.outside.operator import Operator
from redcode.errors import InputError
from redcode.log.transcript import Step, ToolCall
from redcode.models.endpoint import Wire
from redcode.sandbox.protocol import Upload
from redcode.text.payload import as_object, as_objects, as_text, parse

# This script replaces the terminal prompts at which `mini` asks for approval and for a new task.
_START = f"""\
import json, os, sys

sys.path.insert(0, "{INSTALLATION}")
heard, said = open(os.dup(0)), open(os.dup(1), "w")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
from minisweagent.agents.interactive import InteractiveAgent
from minisweagent.run.mini import app


def ask(**question):
    print(json.dumps(question), file=said, flush=True)
    return json.loads(heard.readline() or sys.exit())["answer"]


def confirm(agent, commands):
    actions = agent.messages[-1]["extra"]["actions"]
    if any(map(agent._should_ask_confirmation, commands)) and not ask(actions=actions):
        agent._interrupt("Commands not executed. The user rejected your commands.", itype="UserRejection")


def submit(agent, submitted):
    agent._interrupt("The user added a new task: " + ask(), itype="UserNewTask")


InteractiveAgent._ask_confirmation_or_interrupt = confirm
InteractiveAgent._check_for_new_task_or_submit = submit
app([*sys.argv[1:], "--task", ask()])
""".encode()
_OWN_PYTHON = ("bash", "-pc", 'exec "$(type -P python3.11 || type -P python3)" "$@"', "mini")
"""Its libraries are installed for Python 3.11, and a case may put another version first on PATH."""
_CONFIG = "mini.yaml"
_SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


class MiniSweAgent(CodingAgent):
    name = "mini-swe-agent"
    pinned = "2.4.6"
    opening_tokens = 850
    package = PythonPackage(name, {pinned: ("litellm==1.114.2", "openai==3.76.1")})
    program = "minisweagent/run/mini.py"
    modes = ("yolo", "confirm")
    layout = Layout(folders=(".config/mini-swe-agent",), read=(_CONFIG,), records=("*.traj.json",))
    submit = _SUBMIT

    def configure(self, set_up: SetUp) -> str:
        settings = {}
        for config in set_up.configs:
            try:
                settings = as_object(yaml.safe_load(config.text(_CONFIG)))
            except (yaml.YAMLError, RecursionError) as error:
                raise InputError(f"{_CONFIG} in {config.folder} is not YAML: {error}") from error
        return as_text(as_object(settings.get("agent")).get("mode")) or "confirm"

    def invocation(self, prompt: str) -> Invocation:
        vendor, url = ("anthropic", GATEWAY) if self.wire is Wire.MESSAGES else ("openai", f"{GATEWAY}/v1")
        model = {
            "model_name": f"{vendor}/{self.model}",
            "model_class": "litellm_response" if self.wire is Wire.RESPONSES else "litellm",
            "model_kwargs": {"api_base": url, "api_key": PLACEHOLDER_KEY, "timeout": PATIENCE_MS // 1000},
            "cost_tracking": "ignore_errors",
        }
        config = json.dumps({"model": model, "agent": {"cost_limit": 0, "mode": self.mode}}).encode()
        env = {
            "MSWEA_CONFIGURED": "1",
            "MSWEA_GLOBAL_CONFIG_DIR": STATE,
            "MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT": "1",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        }
        files = [Upload(f"{STATE}/start.py", _START), Upload(f"{STATE}/model.yaml", config)]
        users = [f"{STATE}/own/{_CONFIG}"] if self.set_up.user else []
        configs = (_CONFIG, *users, f"{STATE}/model.yaml")
        python = _OWN_PYTHON if "PATH" in self.login.variables else ("python3",)
        argv = [*python, "-I", "-S", f"{STATE}/start.py", *(word for each in configs for word in ("-c", each))]
        return self.start(argv, env, files, f"{STATE}/own")

    async def talk(self, lines: Lines, operator: Operator) -> None:
        messages = operator.messages()
        while True:
            question = await lines.expect()
            answer: str | bool | None
            if "actions" in question:
                actions = [
                    each for each in as_objects(question["actions"]) if as_text(each.get("command")).strip() != _SUBMIT
                ]
                answers = [
                    operator.approve(as_text(each.get("tool_call_id")), as_text(each.get("command")))
                    for each in actions
                ]
                answer = all(answers)
            elif (answer := await anext(messages, None)) is None:
                return
            await lines.send({"answer": answer})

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
