import json
import sys
from datetime import date

from .invoice import Invoice, Line
from .render import render

with open(sys.argv[1]) as file:
    order = json.load(file)
lines = [Line(**line) for line in order["lines"]]
print(render(Invoice(order["number"], order["customer"], date.fromisoformat(order["issued"]), lines)))
