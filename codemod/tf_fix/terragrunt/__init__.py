"""Terragrunt units and stacks, read with our evaluator. Terragrunt itself is never run."""

FILE_NAME = "terragrunt.hcl"
STACK_FILE_NAME = "terragrunt.stack.hcl"
FILE_NAMES = (FILE_NAME, "terragrunt.hcl.json", STACK_FILE_NAME)
