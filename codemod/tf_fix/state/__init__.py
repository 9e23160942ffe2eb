"""Deployed state, and the `moved` blocks that keep it."""
