variable "on" {
  type    = bool
  default = true
}

variable "given_id" {
  type    = string
  default = null
}

variable "given_ids" {
  type    = list(string)
  default = ["given-1", "given-2"]
}

variable "names" {
  type    = list(string)
  default = ["x", "y"]
}

variable "apps" {
  type = map(object({ zone = string, ports = list(number), key = optional(string) }))
  default = {
    api = { zone = "a", ports = [80, 443] }
    web = { zone = "b", ports = [8080], key = "given-key" }
  }
}

resource "terraform_data" "one" {}

resource "terraform_data" "two" {}

resource "terraform_data" "maybe" {
  count = var.on ? 1 : 0
}

resource "terraform_data" "counted" {
  count = length(var.names)
}

resource "terraform_data" "keyed" {
  for_each = toset(["a", "b"])

  input = { name = each.key }
}

resource "terraform_data" "app" {
  for_each = var.apps
}

locals {
  maybe_id = var.on ? terraform_data.maybe[0].id : var.given_id
  ids      = [terraform_data.one.id, terraform_data.two.id]
  by_zone  = { for zone, data in terraform_data.keyed : zone => data.id }
  rules = [
    { name = "ssh", source = terraform_data.one.id, port = 22 },
    { name = "web", source = "anywhere", port = 80 },
    { name = "off", source = null, port = 0 },
  ]
  grants = flatten([
    for name, app in var.apps : [
      for port in app.ports : { app = terraform_data.app[name].id, port = port }
    ]
  ])
  settings = { key = terraform_data.one.id, extra = { ids = local.ids } }
}
