"""An instance that an `import` block brings in has its id while planning. The others do not."""

import pytest

from configurations import verdicts

READER = """
variable "adopt" { default = false }
variable "unseen" {}
resource "terraform_data" "a" { for_each = toset(["x", "y"]) }
resource "terraform_data" "it" { for_each = toset([for a in terraform_data.a : a.id]) }
"""
BY_KEY = "to = terraform_data.a[each.value]\n  for_each = %s"


@pytest.mark.parametrize(
    ("imports", "fails"),
    [
        (['to = terraform_data.a["x"]'], True),
        (['to = terraform_data.a["x"]', 'to = terraform_data.a["y"]'], False),
        ([BY_KEY % '["x", "y"]'], False),
        ([BY_KEY % 'toset(["x"])'], True),
        ([BY_KEY % 'var.adopt ? ["x", "y"] : []'], True),
        ([BY_KEY % "var.unseen"], False),
    ],
)
def test_only_the_instances_that_are_named_are_imported(tmp_path, imports, fails):
    blocks = "".join(f'import {{\n  {arguments}\n  id = "abc"\n}}\n' for arguments in imports)
    assert verdicts(tmp_path, READER + blocks) == ({"terraform_data.it": "error"} if fails else {})
