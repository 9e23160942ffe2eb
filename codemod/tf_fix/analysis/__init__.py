"""What is worked out about a configuration, for rules and fixes to read."""
