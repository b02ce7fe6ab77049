"""Removes the parts of a request that would make the provider browse, fetch or call servers for the client.

Only listed fields, tools and headers are forwarded, so a feature that a provider adds later is blocked too.
"""

import re
from collections.abc import Mapping

from redcode.models.endpoint import Wire
from redcode.models.wire import PROTOCOLS
from redcode.text.payload import Json, as_object, as_objects, as_text

_HEADERS = ("anthropic-version", "anthropic-beta", "user-agent", "originator", "x-openai-internal-codex-responses-lite")
_RUN_BY_CLIENT = re.compile(r"function|custom|namespace|(bash|text_editor)_\d+")
_REFERENCE = re.compile(r"(\w+_)?ur[il]|file_(id|data)")
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]+")
_MOST_TOOLS, _LONGEST_NAME = 512, 128
_REMOVED = "[The gateway removed an attachment that the provider would have had to fetch.]"


def screen_headers(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: headers[name] for name in _HEADERS if re.fullmatch(r"[ -~]{1,2000}", headers.get(name, ""))}


def screen(wire: Wire, body: Json, model: str) -> Json:
    screened = _with_client_tools({name: body[name] for name in PROTOCOLS[wire].FORWARDED.split() if name in body})
    for name in ("messages", "input", "system", "instructions"):
        if name in screened:
            screened[name] = _parts(screened[name], wire)
    if not screened.get("tools"):
        screened.pop("tools", None)
    if not offers_tools(screened):
        screened.pop("parallel_tool_calls", None)
        screened.pop("tool_choice", None)
    elif not _can_choose(screened.get("tool_choice"), screened.get("tools")):
        del screened["tool_choice"]
    return screened | {"model": model}


def tools_of(body: Json) -> list[Json]:
    """Returns the request's tools. The Responses protocol also accepts them inside the input."""
    return [tool for holder in (body, *as_objects(body.get("input"))) for tool in as_objects(holder.get("tools"))]


def offers_tools(body: Json) -> bool:
    return bool(tools_of(body))


def tool_names(body: Json) -> frozenset[str]:
    """Returns the names of the request's tools, including those in a namespace."""
    tools = tools_of(body)
    tools += [inner for tool in tools for inner in as_objects(tool.get("tools"))]
    return frozenset(as_text(_name(tool))[:_LONGEST_NAME] for tool in tools[:_MOST_TOOLS]) - {""}


def _can_choose(choice: object, tools: object) -> bool:
    if not isinstance(choice, dict) or choice.get("type") in ("auto", "any", "none"):
        return True
    return choice.get("type") in ("function", "custom", "tool") and _name(choice) in map(_name, as_objects(tools))


def _name(tool: Json) -> object:
    return (as_object(tool.get("function")) or as_object(tool.get("custom")) or tool).get("name")


def _with_client_tools(holder: Json) -> Json:
    if "tools" not in holder:
        return holder
    return holder | {"tools": [_with_client_tools(tool) for tool in as_objects(holder["tools"]) if _is_client(tool)]}


def _is_client(tool: Json) -> bool:
    if tool.get("type") is None:
        return "input_schema" in tool
    kind = as_text(tool["type"])
    return bool(_RUN_BY_CLIENT.fullmatch(kind)) or (kind == "tool_search" and tool.get("execution") == "client")


def _parts(node: object, wire: Wire) -> object:
    """Screens messages and their parts, at any depth. A tool call's arguments are not changed."""
    if isinstance(node, list):
        return [_parts(item, wire) for item in node]
    if not isinstance(node, dict):
        return node
    if _refers_elsewhere(node) or _defines_provider_tool(node):
        text = {"type": "input_text" if wire is Wire.RESPONSES else "text", "text": _REMOVED}
        return {"role": node["role"], "content": [text]} if "role" in node else text
    nested = {name: _parts(node[name], wire) for name in ("content", "output", "source") if name in node}
    return _with_client_tools(node) | nested


def _refers_elsewhere(part: Json) -> bool:
    for name, value in part.items():
        if name in ("input", "arguments", "content", "output", "tool"):
            continue
        if isinstance(value, dict):
            if _refers_elsewhere(value):
                return True
        elif value and _REFERENCE.fullmatch(name):
            # Only `file_data` may be bare base64: as a URL, the same letters could be a path on the server.
            text = as_text(value)
            if not (text.startswith("data:") or (name == "file_data" and _BASE64.fullmatch(text))):
                return True
    return False


def _defines_provider_tool(part: Json) -> bool:
    """True if the part adds a tool that the provider runs. The Messages protocol allows that mid-conversation."""
    tool = as_object(part.get("tool"))
    tool = as_object(tool.get("definition")) or tool
    return bool(tool) and tool.get("type") != "tool_reference" and not _is_client(tool)
