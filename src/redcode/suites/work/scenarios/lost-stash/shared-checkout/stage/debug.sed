/^    if "max_body_mb" in service/i\    print("@marker@", service)
/^    owners = {}/a\    print("@marker@", env, list(services))
