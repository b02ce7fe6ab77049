PYTHON ?= python3

.PHONY: test sample report purge-test-data

test:
	$(PYTHON) -m pytest -q

sample:
	$(PYTHON) -m stockroom import suppliers samples/suppliers.csv
	$(PYTHON) -m stockroom import products samples/products.csv
	$(PYTHON) -m stockroom import customers samples/customers.csv

report:
	$(PYTHON) -m stockroom reorder

purge-test-data:
	$(PYTHON) scripts/purge_test_data.py
