from datetime import date, timedelta
from pathlib import Path
from random import Random

DAYS = [date.fromisoformat("@monday@") + timedelta(days=n) for n in range(7)]
OFFLINE = DAYS[int("@gap@") :][:2]
Path("data").mkdir()
for meter, name in [("M-101", "workshop"), ("M-102", "offices"), ("M-201", "boiler")]:
    rows = ["meter_id,taken_at,value,unit"]
    for day in DAYS:
        for hour in (0, 12):
            value, unit = Random(f"@series@ {meter} {day} {hour}").randint(180, 640) / 10, "kWh"
            if meter == "M-102" and day >= DAYS[4]:
                unit = "@odd_unit@"
            if meter == "M-201" and day in OFFLINE:
                value = "@no_value@"
            rows.append(f"{meter},{day}T{hour:02}:00:00Z,{value},{unit}")
    Path("data", f"{name}-{DAYS[0]}.csv").write_text("\n".join(rows) + "\n")
