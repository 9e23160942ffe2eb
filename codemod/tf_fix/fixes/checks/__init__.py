"""What every rewrite must pass before it is offered."""
