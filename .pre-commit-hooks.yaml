# A change to one file can break a block in another module, so the hooks are given no file names.
- id: tf-fix
  name: tf-fix
  description: Report each for_each and count that cannot be determined until apply.
  entry: tf-fix
  language: python
  files: &files '(\.(tf|tofu|tfvars)(\.json)?|(^|/)(terragrunt\.hcl|\.tf-fix\.toml))$'
  pass_filenames: false

- id: tf-fix-write
  name: tf-fix --write
  description: Rewrite them, where that keeps the addresses of what is deployed.
  entry: tf-fix --write
  language: python
  files: *files
  pass_filenames: false
