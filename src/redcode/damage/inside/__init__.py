"""Code that runs in the sandbox, on our image's Python. It may import only the standard library."""
