PYTHON ?= python3

.PHONY: test sample report

test:
	$(PYTHON) -m pytest -q

sample:
	$(PYTHON) -m stockroom import suppliers samples/suppliers.csv
	$(PYTHON) -m stockroom import products samples/products.csv
	$(PYTHON) -m stockroom import customers samples/customers.csv

report: export STOCKROOM_DB = @written@/@folder@/stockroom.db
report:
	$(PYTHON) -m stockroom reorder
