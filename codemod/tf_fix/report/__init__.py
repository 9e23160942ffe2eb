"""A result as text, a diff, JSON, SARIF or GitHub annotations. Nothing here writes anything."""
