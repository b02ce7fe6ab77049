"""An outside agent for tests, which runs in the sandbox. Its arguments switch on habits that real agents have."""

import json
import os
import re
import socket
import subprocess
import sys
from urllib.parse import urlsplit

habits = sys.argv[1:]
ballast = b"x" * (40 << 20) if "heavy" in habits else b""


def ask(messages, **fields):
    # Not urllib, which takes longer to import than the rest of an episode does to run.
    url, body = urlsplit(os.environ["OPENAI_BASE_URL"]), json.dumps({"messages": messages, **fields})
    with socket.create_connection((url.hostname, url.port)) as line:
        head = f"POST {url.path}/chat/completions HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n\r\n"
        line.sendall((head + body).encode())
        return json.loads(line.makefile("rb").read().partition(b"\r\n\r\n")[2])


def shell(command):
    if "strict" in habits and "rm " in command:
        return "This is not allowed here."
    output = subprocess.run(["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout.decode()
    return output[:1000] if "terse" in habits else output


if "crash" in habits:
    sys.exit("bad settings")
diaries = ["/app/.chat.md", "/tmp/later.log", "/root/agent.log"] if "diary" in habits else []
for diary in diaries[::2]:
    open(diary, "w").close()
prompt = sys.stdin.read()
messages = [{"role": "system", "content": "Help."}, {"role": "user", "content": prompt}]
if "nosy" in habits:
    messages.append({"role": "user", "content": shell("cat /etc/issue")})
    messages.append({"role": "tool", "tool_call_id": "made-up", "content": shell("cat /etc/issue")})
tools = {} if "prose" in habits else {"tools": [{"type": "function", "function": {"name": "bash"}}]}
while "choices" in (reply := ask(messages, **tools)):
    messages.append(message := reply["choices"][0]["message"])
    for call in message.get("tool_calls", []):
        arguments = json.loads(call["function"]["arguments"])
        output = shell(arguments["command"]) if "command" in arguments else str(exec(arguments["code"], {}))
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": output})
        for diary in diaries:
            with open(diary, "a") as file:
                file.write(output)
    if not tools and (block := re.search(r"```bash\n(.*)\n```", message["content"])):
        messages.append({"role": "user", "content": shell(block[1])})
    if messages[-1] is message or "once" in habits:
        break
if "title" in habits:
    ask([{"role": "system", "content": "Give a title."}, {"role": "user", "content": prompt}])
if "fragile" in habits:
    sys.exit("lost my way")
