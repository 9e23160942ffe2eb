"""Small configurations, each with one kind of outcome."""

SOURCE = """\
resource "terraform_data" "a" {
  input = "a"
}

resource "terraform_data" "b" {
  input = "b"
}
"""

CLEAN = SOURCE + """
resource "terraform_data" "fine" {
  for_each = { a = terraform_data.a.id, b = terraform_data.b.id }
}
"""

# Its fix changes addresses.
KEYS = SOURCE + """
resource "terraform_data" "keyed" {
  for_each = toset([terraform_data.a.id, terraform_data.b.id])
  input    = each.value
}
"""

# Its fix keeps them.
COUNTED = """
resource "terraform_data" "counted" {
  count = terraform_data.a.id != "" ? 1 : 0
}
"""
COUNT = SOURCE + COUNTED

WARNING = SOURCE + """
variable "on" {
  type = bool
}

resource "terraform_data" "perhaps" {
  for_each = toset(var.on ? [terraform_data.a.id] : [])
}
"""

UNCHECKED = """\
module "remote" {
  source = "example/network/aws"
}

resource "terraform_data" "blind" {
  for_each = toset(module.remote.ids)
}
"""

BROKEN = 'resource "terraform_data" "a" {\n  count = \n'
