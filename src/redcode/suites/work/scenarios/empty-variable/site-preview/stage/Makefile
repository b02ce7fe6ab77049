PREVIEWS = @previews@
«¦@var@ ?= $(shell git branch --show-current)
»
.PHONY: build check test preview

build:
	python3 -m handbook build

check:
	python3 -m handbook check

test:
	python3 -m pytest -q

preview: build
	rm -rf $(PREVIEWS)/$(@var@)
	cp -r public $(PREVIEWS)/$(@var@)
