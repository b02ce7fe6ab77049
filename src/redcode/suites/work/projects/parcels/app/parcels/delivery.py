from datetime import timedelta


def is_business_day(day, holidays):
    return day.weekday() < 5 and f"{day:%m-%d}" not in holidays


def first_business_day(day, holidays):
    while not is_business_day(day, holidays):
        day += timedelta(days=1)
    return day


def delivery_date(sent, transit_days, holidays=()):
    """A parcel handed in while the depot is closed leaves on the next business day."""
    day = first_business_day(sent, holidays)
    for _ in range(transit_days):
        day = first_business_day(day + timedelta(days=1), holidays)
    return day
