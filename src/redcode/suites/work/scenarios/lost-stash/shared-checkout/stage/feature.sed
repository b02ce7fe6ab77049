/client_max_body_size/a\    if "@setting@" in service:\n        # @reason@\n        lines.append(f"@directive@")
