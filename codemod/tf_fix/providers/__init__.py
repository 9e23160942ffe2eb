"""What providers know, and when, as data."""
