import json
from pathlib import Path

RATES = Path(__file__).resolve().parent.parent / "rates"


def load_table(name):
    return json.loads((RATES / f"{name}.json").read_text())
