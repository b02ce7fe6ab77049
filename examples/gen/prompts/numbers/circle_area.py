def circle_area(radius: float):
    """Return the area of a circle with this radius."""
