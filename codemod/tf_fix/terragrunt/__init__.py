"""Terragrunt units and stacks, read with our evaluator. Terragrunt itself is never run."""

FILE_NAME = "terragrunt.hcl"
JSON_FILE_NAME = "terragrunt.hcl.json"
STACK_FILE_NAME = "terragrunt.stack.hcl"
VALUES_FILE_NAME = "terragrunt.values.hcl"
FILE_NAMES = (FILE_NAME, JSON_FILE_NAME, STACK_FILE_NAME)
CACHE_FOLDER = ".terragrunt-cache"
