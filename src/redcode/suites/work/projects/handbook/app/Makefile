.PHONY: build check test

build:
	python3 -m handbook build

check:
	python3 -m handbook check

test:
	python3 -m pytest -q
