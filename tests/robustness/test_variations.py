"""Files as other editors and systems save them give the same findings."""

import json

import pytest

from reports import report
from samples import SOURCE, WARNING

# Each finding needs a file of another kind to be read.
FILES = {
    "main.tf": WARNING
    + """
# tf-fix: ignore[unknown-count]
resource "terraform_data" "silenced" {
  count = length(terraform_data.a.id)
}

resource "terraform_data" "before_short_circuits" {
  count = false && terraform_data.a.id == "" ? 1 : 0
}

module "m" {
  source = "example/network/aws"
  id     = terraform_data.a.id
}
""",
    "terraform.tfvars": "on = true\n",
    "more.tf.json": json.dumps(
        {"resource": {"terraform_data": {"json": {"count": "${length(terraform_data.a.id)}"}}}},
        indent=2,
    ),
    ".terraform-version": "1.5.7\n",
    ".terraform/modules/modules.json": '{"Modules": [\n  {"Key": "m", "Dir": ".terraform/m"}\n]}\n',
    ".terraform/m/main.tf": 'variable "id" {}\nresource "terraform_data" "x" {\n  count = length(var.id)\n}\n',
    "unit/main.tf": WARNING,
    "unit/terragrunt.hcl": "inputs = {\n  on = true\n}\n",
    "set/main.tf": WARNING,
    "set/.tf-fix.toml": "[var]\non = true\n",
    "quiet/main.tf": SOURCE,
}
EXPECTED = [
    (".", "module.m.terraform_data.x", 3),
    (".", "terraform_data.before_short_circuits", 23),
    (".", "terraform_data.json", 5),
    (".", "terraform_data.perhaps", 14),
    ("set", "terraform_data.perhaps", 14),
    ("unit", "terraform_data.perhaps", 14),
]
VARIATIONS = {
    "as it is": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "mixed line ends": lambda text: text.replace("{\n", "{\r\n"),
    "a byte order mark": lambda text: "\ufeff" + text,
    "no final newline": str.rstrip,
    "tabs": lambda text: text.replace("  ", "\t"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "accents": lambda text: text.replace('input = "a"', 'input = "café" # Réseau, 网络'),
}


def errors(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    listed = report(folder)
    assert not listed["problems"] and not listed["unchecked"]
    assert {finding["severity"] for finding in listed["findings"]} == {"error"}
    return sorted((found["root"], found["address"], found["line"]) for found in listed["findings"])


@pytest.mark.parametrize("vary", VARIATIONS.values(), ids=VARIATIONS)
def test_the_text(tmp_path, vary):
    assert errors(tmp_path, {name: vary(text) for name, text in FILES.items()}) == EXPECTED


@pytest.mark.parametrize("name", ["my files", "réseau 网络", "[a]*", "-a"])
def test_the_path(tmp_path, name):
    assert errors(tmp_path / name, FILES) == EXPECTED
