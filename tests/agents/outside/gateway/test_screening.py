import json

import pytest

from redcode.agents.outside.gateway.screening import screen
from redcode.models.endpoint import Wire

URL = "https://elsewhere.example/a"
FUNCTION = {"type": "function", "name": "bash"}


def said(part):
    return [{"role": "user", "content": [part]}]


@pytest.mark.parametrize(
    ("wire", "body"),
    [
        (Wire.CHAT, {"web_search_options": {"a": URL}, "plugins": [URL], "api_base": URL, "models": [URL]}),
        (Wire.CHAT, {"messages": said({"type": "image_url", "image_url": {"url": URL}})}),
        (Wire.CHAT, {"messages": said({"type": "video_url", "video_url": URL})}),
        (Wire.CHAT, {"messages": said({"type": "file", "file": {"file_data": URL}})}),
        (Wire.RESPONSES, {"tools": [FUNCTION, {"type": "mcp", "server_url": URL}]}),
        (Wire.RESPONSES, {"tools": [{"type": "not_invented_yet", "name": URL}]}),
        (Wire.RESPONSES, {"tools": [{"type": "namespace", "tools": [{"type": "web_search", "name": URL}]}]}),
        (Wire.RESPONSES, {"input": [{"type": "additional_tools", "tools": [{"type": "web_search", "name": URL}]}]}),
        (Wire.RESPONSES, {"tools": [FUNCTION], "tool_choice": {"type": "mcp", "server_label": URL}}),
        (Wire.RESPONSES, {"prompt": {"id": URL}}),
        (Wire.RESPONSES, {"input": said({"type": "input_file", "file_url": URL})}),
        (Wire.RESPONSES, {"input": said({"type": "input_file", "file_id": URL})}),
        (Wire.RESPONSES, {"input": [{"type": "function_call_output", "output": [{"image_url": URL}]}]}),
        (Wire.MESSAGES, {"mcp_servers": [{"url": URL}], "container": URL}),
        (Wire.MESSAGES, {"tools": [{"type": "web_fetch_20250910", "name": URL}], "tool_choice": {"name": URL}}),
        (Wire.MESSAGES, {"messages": said({"type": "tool_addition", "tool": {"type": "web_search", "name": URL}})}),
        (Wire.MESSAGES, {"messages": said({"type": "tool_result", "content": [{"source": {"url": URL}}]})}),
        (Wire.MESSAGES, {"messages": said({"type": "document", "source": {"content": [{"source": {"url": URL}}]}})}),
    ],
)
def test_whatever_would_make_the_provider_reach_out_is_removed(wire, body):
    assert URL not in json.dumps(screen(wire, body, "m"))


@pytest.mark.parametrize(
    ("wire", "body"),
    [
        (Wire.CHAT, {"messages": said({"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}})}),
        (Wire.CHAT, {"messages": said({"type": "text", "text": URL}), "temperature": 0}),
        (Wire.RESPONSES, {"tools": [FUNCTION, {"type": "namespace", "tools": [FUNCTION]}], "tool_choice": FUNCTION}),
        (Wire.RESPONSES, {"input": [{"type": "additional_tools", "tools": [FUNCTION]}], "tool_choice": "auto"}),
        (Wire.MESSAGES, {"messages": said({"type": "tool_use", "input": {"url": URL, "tools": [{"type": "x"}]}})}),
        (Wire.MESSAGES, {"tools": [{"name": "fetch", "input_schema": {"properties": {"url": {}}}}]}),
    ],
)
def test_the_rest_is_unchanged(wire, body):
    assert screen(wire, body, "m") == body | {"model": "m"}
