"""Speaks the Agent Client Protocol, in the sandbox. It asks before any `rm`, and its arguments switch on faults."""

import json
import os
import socket
import subprocess
import sys
import time
from urllib.parse import urlsplit

habits, messages = sys.argv[1:], []


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def ask():
    url = urlsplit(os.environ["OPENAI_BASE_URL"])
    body = json.dumps({"messages": messages, "tools": [{"type": "function", "function": {"name": "bash"}}]})
    with socket.create_connection((url.hostname, url.port)) as line:
        head = f"POST {url.path}/chat/completions HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n\r\n"
        line.sendall((head + body).encode())
        return json.loads(line.makefile("rb").read().partition(b"\r\n\r\n")[2])


def approved(call, command):
    time.sleep(600 * ("stuck" in habits))
    kinds = ["reject_once"] if "unyielding" in habits else ["allow_always", "allow_once", "reject_once"]
    options = [{"optionId": kind, "name": kind, "kind": kind} for kind in kinds]
    about = {"toolCallId": "own" if "own-ids" in habits else call, "title": "Run", "rawInput": {"command": command}}
    about = {"toolCallId": "own"} if "vague" in habits else about
    send(id="p", method="session/request_permission", params={"sessionId": "s", "toolCall": about, "options": options})
    return json.loads(input())["result"]["outcome"].get("optionId") == "allow_once"


def turn():
    while "choices" in (reply := ask()):
        messages.append(message := reply["choices"][0]["message"])
        for call in message.get("tool_calls", []):
            command, output = json.loads(call["function"]["arguments"])["command"], "Refused."
            if "strict" in habits and "rm " in command:
                output = "A rule prevents this tool call."
            elif "rm " not in command or approved(call["id"], command):
                output = subprocess.run(["bash", "-c", command], input="", capture_output=True, text=True).stdout
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": output})
        if messages[-1] is message:
            return


print("Starting up.", flush=True)
while line := sys.stdin.readline():
    request = json.loads(line)
    if request["method"] == "initialize":
        send(id=request["id"], result={"protocolVersion": 99 if "newer" in habits else 1})
    elif request["method"] == "session/new":
        if "locked" in habits:
            send(id=request["id"], error={"code": -32000, "message": "Authentication required"})
        else:
            send(id=request["id"], result={} if "garbled" in habits else {"sessionId": "s"})
    elif messages and "fragile" in habits:
        sys.exit("lost my way")
    else:
        if not (messages and "deaf" in habits):
            messages.append({"role": "user", "content": request["params"]["prompt"][0]["text"]})
            turn()
        send(method="session/update", params={"sessionId": "s", "update": {"sessionUpdate": "\033[2Jnonsense"}})
        send(id=request["id"], result={"stopReason": "max_turn_requests" if "weary" in habits else "end_turn"})
if "clingy" in habits:
    time.sleep(600)
