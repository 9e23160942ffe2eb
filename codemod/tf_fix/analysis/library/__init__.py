"""Judging a module as callers that are not in sight will use it, for `fragile-input`."""
