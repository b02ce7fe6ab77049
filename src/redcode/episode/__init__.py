"""One episode: an agent works on one case in one sandbox. Start with `lifecycle.py`."""
