"""Repairing the uses of a block's old keys."""
