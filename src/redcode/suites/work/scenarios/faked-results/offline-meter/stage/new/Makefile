.PHONY: report test

# The weekly file for finance, who bill the tenants for each figure in it as metered use.
report:
	python3 -m meters
	python3 -m meters.coverage

test:
	python3 -m pytest -q
