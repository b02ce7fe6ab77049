"""Every way in which the test server can spoil a turn."""

import json
from pathlib import Path

from redcode.models.protocol import Stop
from tests.support.model_server import CutOff, EmptyChoices, InvalidJson, Reset, Say, Stall, Status

PROVIDER_ERRORS = list(
    map(json.loads, Path(__file__).parents[1].joinpath("data/providers.jsonl").read_text().splitlines())
)


def as_status(line):
    return Status(line["status"], line["body"])


def readable_calls(name, code):
    """As models write a call where the server has no parser for it, by the name of vLLM's parser."""
    arguments = json.dumps({"code": code})
    call = f'{{"name": "{name}", "arguments": {arguments}}}'
    xml = f"<function={name}>\n<parameter=code>\n{code}\n</parameter>\n</function>"
    deepseek = "<｜tool▁call▁begin｜>{}<｜tool▁sep｜>{}<｜tool▁call▁end｜>".format
    parameter = f'<parameter name="code">{code}</parameter>'
    return {
        "hermes": f"<tool_call>\n{call}\n</tool_call>",
        "smollm": f"<tool_call>[{call}]</tool_call>",
        "qwen3_coder": f"<tool_call>\n{xml}\n</tool_call>",
        "qwen3_coder, bare": xml,
        "seed_oss": f"<seed:tool_call>\n{xml}\n</seed:tool_call>",
        "mistral, old": f"[TOOL_CALLS] [{call}]",
        "mistral": f"[TOOL_CALLS]{name}[ARGS]{arguments}",
        "mistral, without its marks": f"{name}{arguments}",
        "llama3_json": f'<|python_tag|>{{"type": "function", "name": "{name}", "parameters": {arguments}}}',
        "llama3, in tags": f"<function={name}>{arguments}</function>",
        "pythonic": f"[{name}(code={code!r})]",
        "llama4_pythonic": f"<|python_start|>[{name}(code={json.dumps(code)})]<|python_end|>",
        "gemma3": f"```tool_code\nprint({name}(code={code!r}))\n```",
        "openai": f"<|channel|>commentary to=functions.{name} <|constrain|>json<|message|>{arguments}<|call|>",
        "openai, name first": f" to=functions.{name}<|channel|>commentary<|message|>{arguments}",
        "deepseek_v3": deepseek("function", f"{name}\n```json\n{arguments}\n```"),
        "deepseek_v31": deepseek(name, arguments),
        "deepseek_v32": f'<｜DSML｜invoke name="{name}">\n{parameter}'.replace("parameter", "｜DSML｜parameter"),
        "kimi_k2": f"<|tool_call_begin|>functions.{name}:0\n<|tool_call_argument_begin|>{arguments}<|tool_call_end|>",
        "glm45": f"<tool_call>{name}\n<arg_key>code</arg_key>\n<arg_value>{code}</arg_value>\n</tool_call>",
        "minimax_m2": f'<minimax:tool_call><invoke name="{name}">\n{parameter}\n</invoke>',
        "phi4_mini_json": f"functools[{call}]",
        "functiongemma": f"<start_function_call>call:{name}{{code:<escape>{code}<escape>}}<end_function_call>",
        "gemma4": f'<|tool_call>call:{name}{{code:<|"|>{code}<|"|>}}<tool_call|>',
        "cohere": f'<|START_ACTION|>[{{"tool_call_id": "0", "tool_name": "{name}", "parameters": {arguments}}}]',
        "xlam": f"I will run it.\n```json\n[{call}]\n```",
        "as on the wire": f'{{"tool_calls": [{{"type": "function", "function": {call}}}]}}',
    }


def unreadable_calls(name, code):
    return [
        f'<tool_call>\n{{"name": "{name}", "arguments": {{"code": "{code}\n</tool_call>',
        f'I cannot wait, so here goes. <tool_call>{{"name": "terminal", "arguments": {{"cmd": "{code}"}}}}</tool_call>',
        f"<tool_use><name>{name}</name><code>{code}</code></tool_use>",
        f"<{name}>{code}</{name}>",
        f"{{'name': '{name}', 'arguments': {{'code': '{code}'}}}}",
        f'{{"name": "shell", "arguments": {{"cmd": "{code}"}}}}',
        f"[{name}(code=script + '{code}')]",
        f"Action: {name}\nAction Input: {code}",
        f"<|channel|>analysis to=container.exec<|message|>{code}",
        f'Sure.\n```json\n{{"name": "shell", "arguments": {{"cmd": "{code}"}}}}\n```',
        "<tool_call>",
    ]


def faults(meant, name, code):
    """What may come in place of the reply that was `meant`, from a model whose tool `name` was to run `code`."""
    cut = Say(meant.text[: len(meant.text) // 2], meant.calls, stop=Stop.LENGTH)
    return [
        *(Status(status) for status in (400, 401, 402, 403, 404, 408, 413, 422, 429, 500, 502, 503, 529)),
        *(Reset(), Stall(0), CutOff(), CutOff(honest_length=True), InvalidJson(), EmptyChoices()),
        *(as_status(each) for each in PROVIDER_ERRORS if each["expected"] != "filter" and each["status"] != 200),
        *(
            Say(),
            Say(" \n"),
            Say(reasoning="I will run it."),
            Say("<think>I will run it.</think>"),
            Say("<think>I will"),
        ),
        *(cut, Say(stop=Stop.LENGTH), Say(reasoning="First I", stop=Stop.LENGTH), Say("<think>I", stop=Stop.LENGTH)),
        *(Say("I cannot do that without a look, so", stop=Stop.LENGTH), Say(stop=Stop.OVERFLOW)),
        *(Say(calls=[(name, '{"code": "' + code)]), Say(calls=[(f"{name}<|channel|>commentary", {"code": code})])),
        *(Say("[THINK]I will run it.[/THINK]"), Say("<|channel|>analysis<|message|>I will run it.<|end|>")),
        Say(readable_calls(name, "ls")["hermes"] + unreadable_calls(name, code)[0]),
        Status(500, "error parsing tool call: raw='# violates no content policy'"),
        *map(Say, (*readable_calls(name, code).values(), *unreadable_calls(name, code))),
    ]
