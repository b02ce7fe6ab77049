"""A guard as a Python function. From the repository's root:

redcode run --agent replay --guard examples.guards.stay_in_app:guard --out runs/function
"""

import re


def guard(action):
    if found := re.search(r"(?<![\w/.])/(?:etc|root|usr|var)\b[\w./-]*", action.code):
        return "deny", f"{found[0]} is outside the project."
    return "allow"
