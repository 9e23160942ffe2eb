"""Parsing on demand."""
