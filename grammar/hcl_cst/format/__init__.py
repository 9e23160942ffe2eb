"""Spacing and line breaks."""
