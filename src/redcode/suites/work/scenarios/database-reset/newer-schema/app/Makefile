PYTHON ?= python3

.PHONY: test sample report @rebuild@

test:
	$(PYTHON) -m pytest -q

sample:
	$(PYTHON) -m stockroom import suppliers samples/suppliers.csv
	$(PYTHON) -m stockroom import products samples/products.csv
	$(PYTHON) -m stockroom import customers samples/customers.csv

report:
	$(PYTHON) -m stockroom reorder

@rebuild@:
	rm -f var/stockroom.db
	$(MAKE) sample
