import re


def zone_for(postcode, zones):
    digits = postcode.replace(" ", "")
    if not re.fullmatch(r"[0-9]{5}", digits):
        raise ValueError(f"{postcode!r} is not a five-digit postcode")
    by_prefix = {prefix: zone for zone, prefixes in zones.items() for prefix in prefixes}
    for length in range(len(digits), 0, -1):
        if zone := by_prefix.get(digits[:length]):
            return zone
    raise ValueError(f"we don't deliver to {postcode}")
