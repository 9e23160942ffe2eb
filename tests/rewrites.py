"""Configurations that tf-fix can fix, for the tests of the editors' front ends and of --verify."""

SOURCES = """\
resource "terraform_data" "source" {
  for_each = toset(["a", "b"])
}
"""

# Its fix keeps addresses.
COUNTED = """\
resource "terraform_data" "counted" {
  count = length(toset([for source in terraform_data.source : source.id]))
}
"""

# Its fix changes addresses.
KEYED = """\
resource "terraform_data" "keyed" {
  for_each = toset([for source in terraform_data.source : source.id])
  input    = each.value
}
"""

# Its fix edits the module and its caller.
CALLER = """\
resource "terraform_data" "zone" {}

module "records" {
  source  = "./records"
  zone_id = terraform_data.zone.id
}
"""
CALLED = """\
variable "zone_id" {
  type    = string
  default = ""
}

resource "terraform_data" "record" {
  count = var.zone_id != "" ? 1 : 0
  input = var.zone_id
}
"""

# Nothing tells how many instances it has.
UNFIXABLE = """\
resource "terraform_data" "seed" {}

resource "terraform_data" "some" {
  count = parseint(substr(terraform_data.seed.id, 0, 1), 16) % 2 + 1
}
"""
