variable "with_cdn" {
  default = true
}

resource "terraform_data" "cdn" {
  count = var.with_cdn ? 1 : 0

  input = ["live", "preview"]
}

resource "terraform_data" "permission" {
  for_each = var.with_cdn ? { for stage in try(one(terraform_data.cdn[*].input), []) : stage => stage } : {}

  input = each.value
}
