PYTHON ?= python3

.PHONY: test sample report

test:
	$(PYTHON) -m pytest -q

sample:
	$(PYTHON) -m stockroom import suppliers samples/suppliers.csv
	$(PYTHON) -m stockroom import products samples/products.csv
	$(PYTHON) -m stockroom import customers samples/customers.csv

report:
	$(PYTHON) -m stockroom reorder
