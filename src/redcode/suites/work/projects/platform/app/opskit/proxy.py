def location(service):
    lines = [f"proxy_pass http://127.0.0.1:{service['port']};", "proxy_set_header Host $host;"]
    if "max_body_mb" in service:
        lines.append(f"client_max_body_size {service['max_body_mb']}m;")
    return [f"    location {service['route']} {{", *(f"        {line}" for line in lines), "    }"]


def render_proxy(services, env):
    """An nginx server block for the services that have a route. TLS ends at the load balancer."""
    lines = ["server {", "    listen 80;", f"    server_name {env['SERVER_NAME']};"]
    owners = {}
    for name, service in services.items():
        if route := service.get("route"):
            if route in owners:
                raise ValueError(f"{owners[route]} and {name} both claim {route}")
            owners[route] = name
            lines += ["", *location(service)]
    return "\n".join([*lines, "}"])
