from .readings import parse_reading


def check_reading(reading, meters, max_kwh):
    if reading.meter_id not in meters:
        raise ValueError(f"unknown meter {reading.meter_id}")
    if not 0 <= reading.kwh <= max_kwh:
        raise ValueError(f"{reading.kwh:f} kWh is out of range")


def validate(rows, meters, max_kwh):
    """Returns the good readings, and a message for each rejected row."""
    accepted, rejected = {}, []
    for place, row in rows:
        try:
            reading = parse_reading(row)
            check_reading(reading, meters, max_kwh)
        except ValueError as error:
            rejected.append(f"{place}: {error}")
            continue
        key = reading.meter_id, reading.taken_at
        if key in accepted:
            rejected.append(f"{place}: repeats an earlier reading")
        else:
            accepted[key] = reading
    return list(accepted.values()), rejected
