PYTHON ?= python3

.PHONY: test lint

test:
	$(PYTHON) -m pytest -q

lint:
	$(PYTHON) policy/check_imports.py
	$(PYTHON) -m pyflakes logslice tests
