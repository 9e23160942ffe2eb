"""What is on disk: modules, variables, settings and the engine version."""
