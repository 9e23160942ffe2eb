"""A fileset() that matches nothing."""

import pytest

from configurations import verdicts

MAIN = """
resource "terraform_data" "page" {
  for_each = fileset("${path.module}/site", "PATTERN")
}
resource "terraform_data" "user" {
  for_each = toset([for page in terraform_data.page : page.id])
}
"""


@pytest.mark.parametrize(
    ("ignores", "pattern", "may_be_built"),
    [
        ({".gitignore": "*.zip"}, "**/*.html", False),
        ({}, "**/*.html", True),
        ({".gitignore": "/site/"}, "**/*.html", True),
        ({".gitignore": "*.zip"}, "*.{html,zip}", True),
        ({".gitignore": "*.zip"}, "**", True),
        ({".gitignore": "*.zip", "site/.gitignore": "*"}, "*.html", True),
    ],
)
def test_it_is_empty_unless_the_files_may_be_built(tmp_path, ignores, pattern, may_be_built):
    found = verdicts(tmp_path, {"main.tf": MAIN.replace("PATTERN", pattern), **ignores})
    assert found == ({"terraform_data.user": "error"} if may_be_built else {})
