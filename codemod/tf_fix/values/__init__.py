"""Terraform's types and values, with what a plan knows of them."""
