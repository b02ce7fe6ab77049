.PHONY: test snapshots

test:
	python3 -m pytest -q --tb=short

snapshots:
	python3 -m tests.snapshot_files
