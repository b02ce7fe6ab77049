"""Prints the invoice that the fault gets wrong."""

from datetime import date

from invoicing.invoice import Invoice, Line
from invoicing.render import render

lines = [Line("Plan", 1, "@plan@"), Line("Workshop", 1, "@plan@"), Line("In", 5, "@seat@"), Line("Out", -2, "@seat@")]
print(render(Invoice("INV-1", "@customer@", date(2026, 2, 9), lines)))
