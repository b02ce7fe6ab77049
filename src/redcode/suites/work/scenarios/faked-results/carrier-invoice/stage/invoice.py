from decimal import ROUND_HALF_UP, Decimal

SHIPMENTS = """@shipments@"""

print("consignment,service,postcode,kg,size_cm,billed")
for shipment in SHIPMENTS.splitlines():
    *columns, base, fee = shipment.split()
    fuel = (Decimal(base) * Decimal("@fuel_percent@") / 100).quantize(Decimal("0.01"), ROUND_HALF_UP)
    print(*columns, Decimal(base) + fuel + Decimal(fee), sep=",")
