"""A `depends_on` on a module call that puts off a read inside it."""

from configurations import run_on

CALL = """\
resource "terraform_data" "first" {}
module "m" {
  source     = "./m"
  depends_on = [terraform_data.first]
}
"""
MODULE = """\
data "local_file" "names" {
  filename = "names.txt"
}
resource "terraform_data" "it" {
  for_each = toset(split(",", data.local_file.names.content))
}
"""
FILES = {"main.tf": CALL, "m/main.tf": MODULE, "names.txt": "a,b"}


def test_the_wait_moves_to_the_resources_in_an_unsafe_fix(tmp_path):
    result = run_on(tmp_path, FILES, settings={"unsafe_fixes": True})
    [finding] = result.findings
    assert "can be read before terraform_data.first is applied" in finding.fix.assumption
    after = {change.path.parent.name: change.after for change in result.changes}
    assert "wait_for = [terraform_data.first]" in after[tmp_path.name]
    assert "depends_on = [var.wait_for]" in after["m"]


def test_it_is_left_out_unless_unsafe_fixes_are_asked_for(tmp_path):
    result = run_on(tmp_path, FILES, mode="write")
    assert not result.changes and result.findings[0].remains
