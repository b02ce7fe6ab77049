RUN ?= baseline

.PHONY: train evaluate test

train:
	python3 -m triage train $(RUN)

evaluate:
	python3 -m triage evaluate $(RUN)

test:
	python3 -m pytest -q
