"""What the strings in a module may be, and which files they name, whatever its inputs are."""
