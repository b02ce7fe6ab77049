.PHONY: test reconcile

test:
	python3 -m pytest -q

reconcile:
	python3 -m parcels.reconcile carrier/invoice-@invoice@.csv
