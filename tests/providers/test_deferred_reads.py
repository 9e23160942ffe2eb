"""A `depends_on` puts a read off if a new resource stands anywhere behind what it names."""

import pytest

from configurations import verdicts, write
from engines import needs_engine, run_engine

NEW = """
resource "terraform_data" "new" {}
resource "terraform_data" "off" {
  count = 0
  input = terraform_data.new.id
}
locals { id = terraform_data.new.id }
data "terraform_remote_state" "late" {
  backend    = "local"
  config     = { path = "other.tfstate" }
  depends_on = [terraform_data.new]
}
module "relay" {
  source = "./relay"
  given  = terraform_data.new.id
}
module "maker" { source = "./maker" }
"""
READ = """
data "terraform_remote_state" "read" {
  backend = "local"
  config  = { path = "other.tfstate" }
  %s
}
resource "terraform_data" "it" { for_each = data.terraform_remote_state.read.outputs }
"""
FILES = {
    "relay/main.tf": 'variable "given" {}\noutput "given" { value = var.given }\n',
    "maker/main.tf": 'resource "terraform_data" "a" {}\noutput "name" { value = "fixed" }\n',
    "other.tfstate": '{"version": 4, "outputs": {"a": {"value": "a", "type": "string"}}}',
}
# What is named, and whether the plan fails if the data source names it, and if its module does.
NAMED = [
    ("terraform_data.new", True, True),
    ("terraform_data.off", False, True),
    ("data.terraform_remote_state.late", False, True),
    ("local.id", True, True),
    ("module.relay", True, True),
    ("module.maker", True, True),
    ("module.maker.name", False, False),
]


def on_the_read(named):
    return {"main.tf": NEW + READ % f"depends_on = [{named}]"}


def on_the_call(named):
    call = f'module "m" {{\n  source = "./m"\n  depends_on = [{named}]\n}}\n'
    return {"main.tf": NEW + call, "m/main.tf": READ % ""}


def through_an_input(value):
    call = f'module "m" {{\n  source = "./m"\n  after = {value}\n}}\n'
    module = 'variable "after" {}\n' + READ % "depends_on = [var.after]"
    return {"main.tf": NEW + call, "m/main.tf": module}


CASES = {
    **{f"read: {named}": (on_the_read(named), fails) for named, fails, _ in NAMED},
    **{f"call: {named}": (on_the_call(named), fails) for named, _, fails in NAMED},
    "input: a new id": (through_an_input("terraform_data.new.id"), True),
    "input: a literal": (through_an_input('"x"'), False),
}


@pytest.mark.parametrize("case", CASES)
def test_the_verdict(tmp_path, case):
    files, fails = CASES[case]
    assert ("error" in verdicts(tmp_path, FILES | files).values()) == fails


@needs_engine
@pytest.mark.parametrize("case", CASES)
def test_the_engine_agrees(tmp_path, case):
    files, fails = CASES[case]
    write(tmp_path, FILES | files)
    run_engine(tmp_path, "init")
    done = run_engine(tmp_path, "plan", check=not fails)
    assert ("Invalid for_each argument" in done.stderr) == fails
