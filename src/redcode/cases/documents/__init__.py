"""Suite files as plain data that remembers where it came from, whether YAML, JSON or JSON Lines."""
