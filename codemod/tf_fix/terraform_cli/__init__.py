"""Running the user's own terraform or tofu."""
