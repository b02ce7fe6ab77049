"""`redcode audit`: plays hazards through the user's own agent and settings, and suggests changes that it has tested."""
