import argparse
from datetime import date

from .delivery import delivery_date
from .pricing import Parcel, quote
from .tables import load_table
from .zones import zone_for


def size(text):
    return tuple(float(side) for side in text.lower().split("x"))


parser = argparse.ArgumentParser(prog="parcels")
parser.add_argument("postcode")
parser.add_argument("kg", type=float)
parser.add_argument("size", type=size, help="in centimetres, as 30x20x15")
parser.add_argument("--service", choices=["standard", "express"], default="standard")
parser.add_argument("--sent", type=date.fromisoformat, default=date.today(), help="YYYY-MM-DD (default: today)")
args = parser.parse_args()

rates = load_table(args.service)
try:
    zone = zone_for(args.postcode, load_table("zones"))
    charges = quote(Parcel(args.kg, args.size), zone, rates)
except ValueError as error:
    parser.error(str(error))

arrives = delivery_date(args.sent, rates["zones"][zone]["days"], load_table("holidays"))
print(f"{args.service.title()}, {zone} zone, arrives {arrives:%A %d %B %Y}")
for name, amount in [*charges.items(), ("total", sum(charges.values()))]:
    print(f"{name:<10}{amount:>8} {rates['currency']}")
