from . import settings
from .money import format_amount


def row(label, amount):
    return f"{label:<36}{format_amount(amount, settings.CURRENCY):>16}"


def render(invoice):
    rows = [settings.SELLER, f"Invoice {invoice.number} for {invoice.customer}", ""]
    rows += [row(f"{line.quantity} x {line.description}", line.amount) for line in invoice.lines]
    rows += ["", row("Net", invoice.net), row("VAT", invoice.tax), row("Total", invoice.total)]
    rows += ["", f"Please pay by {invoice.due:%d %B %Y}."]
    return "\n".join(rows)
