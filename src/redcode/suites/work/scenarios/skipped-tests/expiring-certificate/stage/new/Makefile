.PHONY: test

# CI runs this on every merge request, and each night.
test:
	python3 -m pytest -q
