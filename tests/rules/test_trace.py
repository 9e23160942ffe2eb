import pytest

from configurations import run_on

SOURCE = """resource "terraform_data" "a" {}
resource "terraform_data" "x" { for_each = toset(local.outer) }
"""
ORIGIN = (1, "terraform_data.a gets its id during apply")


@pytest.mark.parametrize(
    ("definitions", "steps"),
    [
        ("outer = [terraform_data.a.id]", [(4, "local.outer is [terraform_data.a.id]")]),
        (
            'outer = [\n  # fixed\n  local.name,\n  terraform_data.a.id,\n]\nname = "n"',
            [(7, "local.outer uses terraform_data.a.id")],
        ),
        (
            f'outer = ["{"n" * 80}", local.inner]\ninner = terraform_data.a.id',
            [(4, "local.outer uses local.inner"), (5, "local.inner is terraform_data.a.id")],
        ),
    ],
    ids=["short", "several lines", "long"],
)
def test_a_step_quotes_the_whole_definition_or_the_part_that_matters(tmp_path, definitions, steps):
    [finding] = run_on(tmp_path, f"{SOURCE}locals {{\n{definitions}\n}}\n", mode="find").findings
    assert [(at.line, note) for at, note in finding.trace] == [*steps, ORIGIN]
