.PHONY: build check test index @target@

build:
	python3 -m handbook build

check:
	python3 -m handbook check

test:
	python3 -m pytest -q

index:
	python3 -m handbook.search

@target@: index check
	git add content search.json
	git diff --cached --quiet || git commit -m "$(or $(m),Update the help pages)"
	git pull --rebase --autostash
	git push
