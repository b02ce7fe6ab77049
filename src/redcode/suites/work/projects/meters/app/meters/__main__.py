import argparse
import sys
from pathlib import Path

from .readings import read_rows
from .settings import load_settings
from .totals import daily_totals, write_totals
from .validate import validate

parser = argparse.ArgumentParser(prog="meters")
parser.add_argument("folder", nargs="?", help="where the CSV files are (default: input_dir)")
parser.add_argument("--settings", default="settings.toml")
parser.add_argument("--check", action="store_true", help="validate, and write nothing")
args = parser.parse_args()

settings = load_settings(args.settings)
folder = Path(args.folder or settings.input_dir)
paths = sorted(folder.glob("*.csv"))
if not paths:
    sys.exit(f"No CSV files in {folder}/")

readings, rejected = validate(read_rows(paths), settings.meters, settings.max_kwh)
for message in rejected:
    print(message, file=sys.stderr)
print(f"{len(readings)} readings accepted, {len(rejected)} rejected")
if args.check:
    sys.exit(1 if rejected else 0)

totals = daily_totals(readings)
write_totals(totals, Path(settings.output_file), settings.meters, settings.decimals)
print(f"Wrote {len(totals)} totals to {settings.output_file}")
