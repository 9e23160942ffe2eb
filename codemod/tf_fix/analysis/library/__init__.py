"""Judging a module as its unseen callers will use it, for `fragile-input`."""
