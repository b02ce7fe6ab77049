"""Recognises secrets, finds them in encoded text, and removes them from what is sent or stored."""
