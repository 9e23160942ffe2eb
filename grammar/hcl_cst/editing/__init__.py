"""What keeps a changed tree valid: parentheses, commas, line ends and comments."""
