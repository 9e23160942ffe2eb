"""Evaluates expressions beside a prelude of known, opaque and unknown values."""

from configurations import write
from hcl_cst import parse_expression
from tf_fix.evaluate.expressions import try_evaluate
from tf_fix.pipeline import open_analyzer
from tf_fix.pipeline.options import Options
from tf_fix.workspace.engine import Engine

PRELUDE = """
variable "text" { type = string }
variable "amount" { type = number }
variable "on" { type = bool }
variable "off" { type = bool }
variable "absent" { type = string }
variable "names" { type = list(string) }
variable "name_set" { type = set(string) }
variable "tags" { type = map(string) }
variable "people" { type = list(object({ name = string, id = string })) }
variable "untyped_text" {}
variable "untyped_names" {}
variable "untyped_tags" {}

variable "region" { default = "a-b" }
variable "zones" {
  type    = list(string)
  default = ["b", "a", "c"]
}

resource "terraform_data" "text" { input = "a" }
resource "terraform_data" "amount" { input = 1 }
resource "terraform_data" "flag" { input = true }
resource "terraform_data" "tuple" { input = ["a", "b"] }
resource "terraform_data" "list" { input = tolist(["a", "b"]) }
resource "terraform_data" "set" { input = toset(["a", "b"]) }
resource "terraform_data" "object" { input = { a = "x", b = "y" } }
resource "terraform_data" "map" { input = tomap({ a = "x", b = "y" }) }
resource "terraform_data" "rows" { input = tolist([{ name = "a", id = "x" }]) }

resource "terraform_data" "counted" {
  count = 2
  input = "n${count.index}"
}

resource "terraform_data" "keyed" {
  for_each = toset(["a", "b"])
  input    = each.key
}

resource "terraform_data" "present" { count = var.on ? 1 : 0 }
resource "terraform_data" "missing" { count = var.off ? 1 : 0 }

resource "terraform_data" "many" {
  count = length(var.names)
  input = var.names[count.index]
}

resource "terraform_data" "named" {
  for_each = var.name_set
  input    = each.key
}

locals {
  id       = terraform_data.text.id
  text     = terraform_data.text.output
  amount   = terraform_data.amount.output
  flag     = terraform_data.flag.output
  tuple    = terraform_data.tuple.output
  list     = terraform_data.list.output
  set      = terraform_data.set.output
  object   = terraform_data.object.output
  map      = terraform_data.map.output
  rows     = terraform_data.rows.output
  anything = jsondecode(local.text)
}
"""

# The real engine is given these, and tf-fix is not.
INPUTS = {
    "text": "a",
    "amount": 1,
    "on": True,
    "off": False,
    "absent": None,
    "names": ["a", "b", "x-1"],
    "name_set": ["a", "b", "c"],
    "tags": {"a": "x", "b": "y", "c": "a"},
    "people": [{"name": "a", "id": "x"}, {"name": "b", "id": "y"}, {"name": "c", "id": "z"}],
    "untyped_text": "b",
    "untyped_names": ["b", "a", "c"],
    "untyped_tags": {"a": "x", "b": "y"},
}


def evaluator(folder, files=PRELUDE, engine="terraform"):
    """A function from the text of an expression to its value, or to Invalid."""
    root = write(folder, files)
    analyzer = open_analyzer(Options((root,), "find", {"engine": Engine.parse(engine)}))
    [deployment] = analyzer.project.deployments(root)
    return lambda text: try_evaluate(parse_expression(text), analyzer.plan(deployment).root.scope)


def probe_block(name, argument, expression):
    return f'resource "terraform_data" "{name}" {{ {argument} = {expression} }}\n'
