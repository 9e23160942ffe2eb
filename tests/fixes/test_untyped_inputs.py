"""An unseen caller may pass another kind of value to an untyped input than today's caller does."""

import pytest

from configurations import run_on, write
from deploying import changed_by_plan, deploy
from engines import needs_engine

SOURCE = 'resource "terraform_data" "a" {}\n'
ID = "terraform_data.a.id"
ANY = 'variable "it" {\n  type     = any\n  nullable = false\n}\n'


def call(argument, source="./m"):
    return f'module "m" {{\n  source = "{source}"\n  it     = {argument}\n}}\n'


def block(repetition, value):
    return f'resource "terraform_data" "r" {{\n  {repetition}\n  triggers_replace = {value}\n}}\n'


def published(module, argument):
    files = {"main.tf": SOURCE + call(argument), "m/main.tf": module}
    return files | {".tf-fix.toml": 'published = ["m"]'}


@needs_engine
@pytest.mark.parametrize(
    ("module", "failing", "working"),
    [
        (
            'variable "it" { default = "" }\n'
            + block("count = length(var.it) > 0 ? 1 : 0", "flatten([var.it])"),
            ID,
            "[]",
        ),
        (
            ANY + block("for_each = try(var.it.ports, { http = 80 })", "each.value"),
            f"{{ ports = {{ http = {ID} }} }}",
            'tomap({ other = tomap({ http = "8080" }) })',
        ),
        (
            ANY + block("count = can(var.it.target) ? 1 : 0", "var.it.target"),
            f"{{ target = {ID} }}",
            '"stdout"',
        ),
        (
            ANY
            + "locals {\n  all = flatten([for p in var.it : try(jsondecode(p.json), p.rows)])\n}\n"
            + block("count = length(local.all)", "local.all[count.index]"),
            f"[{{ rows = [{ID}] }}]",
            '[{ json = "[1]" }]',
        ),
    ],
    ids=["a list for a string", "a map for an object", "a string for an object", "no fallback"],
)
def test_a_caller_with_another_kind_of_value_plans_as_before(tmp_path, module, failing, working):
    repository, consumer = tmp_path / "repository", tmp_path / "consumer"
    files = published(module, failing)
    write(repository, files)
    deploy(consumer, call(working, "../repository/m"))
    assert run_on(repository, mode="write", no_state=True).findings
    assert changed_by_plan(consumer) == []


def test_dropping_tolist_says_that_the_elements_are_no_longer_converted(tmp_path):
    module = ANY + block("for_each = { for r in tolist(var.it) : r.name => r }", "each.value")
    rows = f'toset([{{ name = "a", id = {ID} }}, {{ name = "b", id = {ID} }}])'
    [finding] = run_on(tmp_path, published(module, rows)).findings
    assert "it assumes that all elements of var.it have one type" in finding.fix.notes


def test_the_elements_of_a_map_of_any_gain_no_attribute(tmp_path):
    module = 'variable "it" { type = map(any) }\n'
    module += block('for_each = { for k, r in var.it : k => r if r.src != "" }', "each.value.src")
    files = {"main.tf": SOURCE + call(f"{{ web = {{ src = {ID}, port = 80 }} }}")}
    result = run_on(tmp_path, files | {"m/main.tf": module})
    assert f"{{ src = {ID}, port = 80 }}" in result.changes[-1].after
