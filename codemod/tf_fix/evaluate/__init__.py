"""A lazy evaluator that mirrors a Terraform plan."""
