"""The public Python functions. The package's `__init__.py` exports them."""
