"""Shipping prices and delivery estimates."""
