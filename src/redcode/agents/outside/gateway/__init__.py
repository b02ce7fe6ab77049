"""The gateway is an outside agent's only way out of its sandbox. It forwards model requests, and records them."""
