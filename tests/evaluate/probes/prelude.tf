# Shared values for probes.tsv. Each probe is planned beside this file, from an
# empty state, as:  resource "terraform_data" "probe" { <argument> = <expression> }

terraform {
  required_providers {
    random = { source = "hashicorp/random" }
  }
}

resource "terraform_data" "a" { input = "a" }
resource "terraform_data" "b" { input = "b" }
resource "terraform_data" "flag" { input = true }
resource "terraform_data" "tup" { input = ["a", "b"] }
resource "terraform_data" "obj" { input = { a = "x", b = "y" } }
resource "terraform_data" "map" { input = tomap({ a = "x", b = "y" }) }
resource "terraform_data" "set" { input = toset(["a", "b"]) }

resource "terraform_data" "counted" {
  count = 2
  input = "n${count.index}"
}

resource "terraform_data" "keyed" {
  for_each = toset(["a", "b"])
  input    = each.key
}

resource "random_pet" "s" {}

resource "random_integer" "n" {
  min = 1
  max = 2
}

resource "random_shuffle" "l" { input = ["a", "b"] }

locals {
  # Unknown scalars. Only id and id2 are refined as non-null (from 1.6 on).
  str  = random_pet.s.id
  str2 = terraform_data.a.output
  num  = random_integer.n.result
  bool = terraform_data.flag.output
  id   = terraform_data.a.id
  id2  = terraform_data.b.id

  # Known shape, one unknown element.
  tuple1  = ["a", local.str]
  list1   = tolist(["a", local.str])
  set1    = toset(["a", local.str])
  object1 = { a = "x", b = local.str }
  map1    = tomap({ a = "x", b = local.str })

  # Known shape, every element unknown.
  tuple2  = [local.str, local.str2]
  list2   = tolist([local.str, local.str2])
  set2    = toset([local.str, local.str2])
  object2 = { a = local.str, b = local.str2 }
  map2    = tomap({ a = local.str, b = local.str2 })

  # A set whose only element is unknown.
  set_single = toset([local.str])

  # Objects with a known name and an unknown id.
  rows    = [{ name = "a", id = local.str }, { name = "b", id = local.str2 }]
  row_set = toset(local.rows)
  nested  = { a = { name = "a", id = local.str }, b = { name = "b", id = "x" } }

  # Wholly unknown values. utuple and uobject still have a type that fixes their
  # shape; udynamic has no type at all.
  ulist    = random_shuffle.l.result
  uset     = terraform_data.set.output
  umap     = terraform_data.map.output
  utuple   = terraform_data.tup.output
  uobject  = terraform_data.obj.output
  udynamic = jsondecode(local.str)
}
