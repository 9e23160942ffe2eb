"""Rewrites: one file for each kind, and the checks that every one must pass."""
