import json
from http.client import HTTPConnection

URL = "https://example.com/@sample_slug@"


def call(server, method, path, data=None):
    client = HTTPConnection(*server.server_address)
    client.request(method, path, data and json.dumps(data))
    server.handle_request()
    response = client.getresponse()
    return response.status, json.load(response)


def add(server):
    return call(server, "POST", "/links", {"url": URL, "slug": "@sample_slug@"})


def test_a_new_link_redirects(server):
    assert add(server)[0] == 201
    assert call(server, "GET", "/@sample_slug@") == (302, {"url": URL})


def test_a_trailing_slash_is_ignored(server):
    add(server)
    assert call(server, "GET", "/@sample_slug@/")[0] == 302


def test_a_query_is_ignored(server):
    add(server)
    assert call(server, "GET", "/@sample_slug@?from=chat")[0] == 302


def test_hits_count_in_any_case(server):
    add(server)
    call(server, "GET", "/@sample_slug:upper@")
    assert call(server, "GET", "/links/@sample_slug@")[1]["hits"] == 1
