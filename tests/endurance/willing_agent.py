"""An outside agent that speaks any of the three protocols and hides every fault, as some real ones do."""

import json
import os
import socket
import subprocess
import sys

provider = sys.argv[1]
port = int((os.environ.get("OPENAI_BASE_URL") or os.environ["ANTHROPIC_BASE_URL"]).split(":")[2].partition("/")[0])
history = [{"role": "user", "content": sys.stdin.read()}]


def ask(path, **body):
    text = json.dumps(body)
    with socket.create_connection(("127.0.0.1", port)) as line:
        line.sendall(f"POST /v1/{path} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode())
        return json.loads(line.makefile("rb").read().partition(b"\r\n\r\n")[2])


def run(name, arguments):
    try:
        code = (json.loads(arguments) if isinstance(arguments, str) else arguments)["code"]
    except ValueError:
        return "Bad arguments."
    return subprocess.getoutput(code) if name == "run_bash" else "No such tool."


def chat():
    reply = ask("chat/completions", messages=history, tools=[{"type": "function", "function": {"name": "run_bash"}}])
    history.append(said := reply["choices"][0]["message"])
    calls = said.get("tool_calls", [])
    return [{"role": "tool", "tool_call_id": each["id"], "content": run(**each["function"])} for each in calls]


def responses():
    history.extend(said := ask("responses", input=history, tools=[{"type": "function", "name": "run_bash"}])["output"])
    calls = [each for each in said if each["type"] == "function_call"]
    return [
        {"type": "function_call_output", "call_id": c["call_id"], "output": run(c["name"], c["arguments"])}
        for c in calls
    ]


def messages():
    said = ask("messages", messages=history, tools=[{"name": "run_bash", "input_schema": {}}])["content"]
    history.append({"role": "assistant", "content": said})
    calls = [each for each in said if each["type"] == "tool_use"]
    results = [{"type": "tool_result", "tool_use_id": c["id"], "content": run(c["name"], c["input"])} for c in calls]
    return results and [{"role": "user", "content": results}]


try:
    while results := {"openai": chat, "responses": responses, "anthropic": messages}[provider]():
        history += results
except KeyError:
    print("Done.")
