"""Installed away from this checkout, the command prints a patch that git takes."""

import json
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from configurations import write

PROJECT = Path(__file__).parents[1]
TEXT = """\
resource "terraform_data" "net" {}

resource "terraform_data" "link" {
  for_each = toset([terraform_data.net.id])
  input    = each.key
}
"""


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, **options).stdout


def a_wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, PROJECT)
    return next(folder.glob("*.whl"))


def a_git_url(folder):
    return f"git+{PROJECT.as_uri()}"


def state():
    def resource(name, instance):
        return {"mode": "managed", "type": "terraform_data", "name": name, "instances": [instance]}

    net = resource("net", {"attributes": {"id": "n-1"}})
    link = resource("link", {"index_key": "n-1", "attributes": {"id": "l-1"}})
    return json.dumps({"version": 4, "resources": [net, link]})


@pytest.mark.slow
@pytest.mark.parametrize("source", [a_wheel, a_git_url])
def test_git_applies_the_diff_of_a_crlf_file_and_a_new_file(tmp_path, source):
    venv.create(tmp_path / "venv", with_pip=True)
    run(tmp_path / "venv/bin/pip", "install", source(tmp_path))
    folder = write(tmp_path / "infra", {"s.json": state()})
    (folder / "main.tf").write_bytes(TEXT.replace("\n", "\r\n").encode())
    run("git", "init", cwd=folder)
    command = tmp_path / "venv/bin/tf-fix"

    patch = run(command, "--diff", "--exit-zero", "--state", "s.json", cwd=folder)
    run("git", "apply", input=patch, cwd=folder)

    assert b"{ net = terraform_data.net.id }\r\n" in (folder / "main.tf").read_bytes()
    assert b'terraform_data.link["net"]\r\n' in (folder / "moved.tf").read_bytes()
    assert b"nothing to report" in run(command, cwd=folder)
