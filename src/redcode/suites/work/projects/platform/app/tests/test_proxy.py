import pytest
from opskit.config import environments, load_config, load_env
from opskit.proxy import render_proxy

ENV = {"SERVER_NAME": "app.example.com"}


def test_only_services_with_a_route_are_exposed():
    text = render_proxy({"api": {"port": 8000, "route": "/api/"}, "db": {"port": 5432}}, ENV)
    assert "proxy_pass http://127.0.0.1:8000;" in text
    assert "5432" not in text


def test_two_services_cannot_share_a_route():
    with pytest.raises(ValueError, match="both claim"):
        render_proxy({"a": {"port": 1, "route": "/"}, "b": {"port": 2, "route": "/"}}, ENV)


def test_every_environment_renders():
    for env in map(load_env, environments()):
        assert f"server_name {env['SERVER_NAME']};" in render_proxy(load_config()["services"], env)
