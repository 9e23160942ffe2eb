"""Which engine and which providers a root is taken to run with."""

import pytest

from configurations import write
from tf_fix.pipeline import open_analyzer
from tf_fix.pipeline.options import Options
from tf_fix.workspace.engine import NEWEST, Engine


def plan_of(folder, files, **settings):
    write(folder, {".git/HEAD": "", "live/main.tf": "", **files})
    analyzer = open_analyzer(Options((folder / "live",), settings=settings))
    return analyzer.plan(analyzer.project.deployments(folder / "live")[0])


def requiring(constraint):
    return f'terraform {{\n  required_version = "{constraint}"\n}}\n'


@pytest.mark.parametrize(
    ("files", "engine"),
    [
        ({}, "terraform"),
        ({"live/a.tofu": ""}, "tofu"),
        ({".terraform-version": "1.5.7\n"}, "terraform@1.5.7"),
        ({".terraform-version": "\ufeffv1.5.7\r\n"}, "terraform@1.5.7"),
        ({".terraform-version": "# 1.3.0 is too old\n1.5.7"}, "terraform@1.5.7"),
        ({".terraform-version": "1.5.7", "live/.terraform-version": "1.4.0"}, "terraform@1.4.0"),
        ({".terraform-version": "latest:^1.5"}, "terraform"),
        ({".opentofu-version": "1.8.2"}, "tofu@1.8.2"),
        ({".tfswitchrc": "1.2.3"}, "terraform@1.2.3"),
        ({".tool-versions": "terraform-docs 0.1.0\nterraform 1.6.1\n"}, "terraform@1.6.1"),
        ({".tool-versions": "opentofu 1.9.0\n"}, "tofu@1.9.0"),
        ({"mise.toml": '[tools]\n"terraform" = "1.7.5"\n'}, "terraform@1.7.5"),
        ({"live/main.tf": requiring(">= 1.3")}, "terraform"),
        ({"live/main.tf": requiring("= 1.4.6")}, "terraform@1.4.6"),
        ({"live/main.tf": requiring("not a version")}, "terraform"),
        ({"live/main.tf": requiring("1.4.6"), ".terraform-version": "1.5.7"}, "terraform@1.5.7"),
        ({".tf-fix.toml": 'engine = "tofu@1.9.1"', ".terraform-version": "1.5.7"}, "tofu@1.9.1"),
    ],
)
def test_the_engine(tmp_path, files, engine):
    assert plan_of(tmp_path, files).engine[:2] == Engine.parse(engine)[:2]


def test_the_command_line_outranks_the_settings(tmp_path):
    files = {".tf-fix.toml": 'engine = "tofu"'}
    assert (
        str(plan_of(tmp_path, files, engine=Engine.parse("terraform@1.2.3")).engine)
        == "terraform@1.2.3"
    )


def test_a_version_file_above_the_repository_is_not_read(tmp_path):
    write(tmp_path, {".terraform-version": "1.2.3"})
    assert plan_of(tmp_path / "repository", {}).engine.version == NEWEST["terraform"]


def test_every_module_narrows_the_engine(tmp_path):
    root = requiring(">= 1.3") + 'module "m" {\n  source = "../m"\n}\n'
    files = {"live/main.tf": root, "m/main.tf": requiring("< 1.6")}
    engine = plan_of(tmp_path, files).engine
    assert (engine.oldest, engine.version[:2]) == ((1, 3, 0), (1, 5))
    assert plan_of(tmp_path, files, library=True).engine.version == (1, 3, 0)


CONSTRAINED = """
terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "= 4.2.0" }
  }
}
"""
LOCK = 'provider "example.com/hashicorp/aws" {\n  version = "3.74.1"\n  hashes = []\n}\n'


@pytest.mark.parametrize(
    ("lock", "version"),
    [
        (LOCK, (3, 74, 1)),
        ("\ufeff" + LOCK.replace("\n", "\r\n"), (3, 74, 1)),
        (LOCK.replace("  version", '  # Held back.\n  constraints = "< 4"\n  version'), (3, 74, 1)),
        ("/*\n" + LOCK + "*/\n", (4, 2, 0)),
        (LOCK.replace("/aws", "/awscc"), (4, 2, 0)),
        (LOCK.replace("3.74.1", "soon"), (4, 2, 0)),
        ("", (4, 2, 0)),
    ],
)
def test_the_lock_file_outranks_the_constraints(tmp_path, lock, version):
    plan = plan_of(tmp_path, {"live/main.tf": CONSTRAINED, "live/.terraform.lock.hcl": lock})
    assert plan.provider_version("aws") == version
