"""Override files, variables and deployments."""

import pytest

from command import tf_fix
from configurations import write
from reports import found, git_repository, report
from samples import CLEAN, KEYS, SOURCE, WARNING

# WARNING fails when var.on is true, and is a warning when var.on is not statically known.
ON, OFF, UNSEEN = {"terraform_data.perhaps": "error"}, {}, {"terraform_data.perhaps": "warning"}
OFF_BY_DEFAULT = WARNING.replace("type = bool", "type = bool\n  default = false")
STATIC = 'resource "terraform_data" "keyed" {\n  for_each = { a = 1 }\n}\n'


@pytest.mark.parametrize(
    "override",
    [
        {"override.tf": STATIC},
        {"a_override.tf": STATIC},
        {"override.tf.json": '{"resource": {"terraform_data": {"keyed": {"for_each": {}}}}}'},
        {"a_override.tf": KEYS, "b_override.tf": STATIC},
    ],
)
def test_an_override_replaces_an_argument(tmp_path, override):
    assert found(tmp_path, {"main.tf": KEYS, **override}) == {}


def test_an_override_keeps_the_other_arguments(tmp_path):
    files = {"main.tf": KEYS, "override.tf": STATIC.replace("for_each", "input")}
    assert found(tmp_path, files) == {"terraform_data.keyed": "error"}


def test_a_finding_in_an_override_is_placed_there(tmp_path):
    override = 'resource "terraform_data" "fine" {\n  for_each = toset([terraform_data.a.id])\n}\n'
    [finding] = report(tmp_path, {"main.tf": CLEAN, "override.tf": override})["findings"]
    assert (finding["path"], finding["line"]) == ("override.tf", 2)


def test_an_override_of_a_default_and_of_a_local(tmp_path):
    files = {"main.tf": OFF_BY_DEFAULT, "override.tf": 'variable "on" {\n  default = true\n}\n'}
    assert found(tmp_path, files) == ON
    text = WARNING.replace("var.on", "local.on") + "locals {\n  on = true\n}\n"
    assert found(tmp_path, {"main.tf": text, "override.tf": "locals {\n  on = false\n}\n"}) == OFF


def test_a_tofu_file_replaces_its_namesake_for_opentofu_only(tmp_path):
    write(tmp_path, {"main.tf": KEYS, "main.tofu": SOURCE + STATIC})
    assert found(tmp_path) == found(tmp_path, {}, "--engine", "tofu") == {}
    for engine in ("terraform", "tofu@1.7"):
        assert found(tmp_path, {}, "--engine", engine) == {"terraform_data.keyed": "error"}


def setting_on(name, is_on):
    value = str(is_on).lower()
    return f'{{"on": {value}}}' if name.endswith(".json") else f"on = {value}\n"


ORDER = ["terraform.tfvars", "terraform.tfvars.json", "a.auto.tfvars.json", "b.auto.tfvars"]


@pytest.mark.parametrize("count", range(1, len(ORDER) + 1))
def test_the_last_file_in_terraforms_order_wins(tmp_path, count):
    files = {name: setting_on(name, name == ORDER[count - 1]) for name in ORDER[:count]}
    assert found(tmp_path, {"main.tf": OFF_BY_DEFAULT, **files}) == ON


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        ("", OFF),
        ("--var on=true", ON),
        ("--var-file docs/on.tfvars", ON),
        ("--var-file docs/on.tfvars --var on=false", OFF),
        ("--var on=false --var-file docs/on.tfvars", ON),
        ("--var undeclared=1", OFF),
    ],
)
def test_the_last_option_wins_over_any_file(tmp_path, words, verdict):
    files = {"main.tf": WARNING, "z.auto.tfvars": "on = false", "docs/on.tfvars": "on = true"}
    assert found(tmp_path, files, *words.split()) == verdict


def test_a_var_that_no_root_declares_gets_a_warning(tmp_path):
    write(tmp_path, {"a/main.tf": WARNING, "b/main.tf": SOURCE})
    outcome = tf_fix(tmp_path, "--var", "on=false", "--var", "no=false")
    warning = ".: warning: --var no has no effect: no root module declares that variable\n"
    assert (outcome.status, outcome.stderr) == (0, warning)


def test_a_var_is_read_as_its_type_says(tmp_path):
    text = WARNING.replace("type = bool", "type = list(bool)").replace("var.on", "var.on[1]")
    assert found(tmp_path, text, "--var", "on=[false, true]") == ON
    assert found(tmp_path, text, "--var", "on=[true, false]") == OFF


def test_the_settings_come_between_files_and_options(tmp_path):
    files = {"main.tf": WARNING, "terraform.tfvars": "on = false", "on.tfvars": "on = true"}
    assert found(tmp_path, {**files, ".tf-fix.toml": 'var_files = ["on.tfvars"]'}) == ON
    assert found(tmp_path, {".tf-fix.toml": "var = { on = true }"}) == ON
    assert found(tmp_path, {}, "--var", "on=false") == OFF


DEPLOYMENTS = """
[[deployment]]
root = "live"
name = "test"
var_files = ["vars/off.tfvars"]

[[deployment]]
root = "live"
workspace = "prod"
var_files = ["vars/on.tfvars"]
"""
VARS = {"vars/on.tfvars": "on = true", "vars/off.tfvars": "on = false"}


@pytest.mark.parametrize("start", [".", "live"])
def test_each_deployment_is_analysed(tmp_path, start):
    git_repository(tmp_path, {"live/main.tf": WARNING, ".tf-fix.toml": DEPLOYMENTS, **VARS})
    [finding] = report(tmp_path / start)["findings"]
    assert (finding["severity"], finding["notes"]) == ("error", ["in the deployment prod"])


@pytest.mark.parametrize(("workspace", "verdict"), [("prod", ON), ("test", OFF), (None, UNSEEN)])
def test_the_workspace_is_in_sight_only_in_a_deployment(tmp_path, workspace, verdict):
    text = WARNING.replace("var.on", 'terraform.workspace == "prod"')
    settings = f'[[deployment]]\nworkspace = "{workspace}"' if workspace else ""
    assert found(tmp_path, {"main.tf": text, ".tf-fix.toml": settings}) == verdict


def test_a_deployments_missing_file_is_named(tmp_path):
    outcome = tf_fix(write(tmp_path, {"live/main.tf": WARNING, ".tf-fix.toml": DEPLOYMENTS}))
    assert outcome.status == 2
    assert "vars/off.tfvars: error: cannot read it" in outcome.stderr


UNFOLLOWED = {"(Terragrunt unit)": "unchecked"}


def unit(on, source="../../modules//app"):
    return f'terraform {{\n  source = "{source}"\n}}\n\ninputs = {{\n  on = {on}\n}}\n'


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (unit("true"), ON),
        (unit("false"), OFF),
        (unit("dependency.network.outputs.on"), UNSEEN),
        (unit('get_env("ON")'), UNSEEN),
        (unit("true").replace("on =", "other ="), OFF),
        (unit("true", "${get_repo_root()}/modules/app"), ON),
        (unit("true", '${dirname(find_in_parent_folders("root.hcl"))}/../modules/app'), ON),
        (unit("true", "git::https://example.com/modules.git//app"), UNFOLLOWED),
    ],
)
def test_the_inputs_of_a_unit(tmp_path, text, verdict):
    files = {"modules/app/main.tf": OFF_BY_DEFAULT, "live/root.hcl": ""}
    assert found(tmp_path, {**files, "live/a/terragrunt.hcl": text}) == verdict


def test_each_unit_is_a_deployment_and_can_be_named(tmp_path):
    units = {"live/a/terragrunt.hcl": unit("true"), "live/b/terragrunt.hcl": unit("false")}
    git_repository(tmp_path, {"modules/app/main.tf": WARNING, **units})
    [finding] = report(tmp_path)["findings"]
    assert (finding["root"], finding["notes"]) == ("modules/app", ["in the deployment live/a"])
    assert found(tmp_path, {}, "live/a") == ON
    assert found(tmp_path, {}, "live/b") == OFF


def test_a_unit_with_no_source_deploys_its_own_folder(tmp_path):
    assert found(tmp_path, {"main.tf": WARNING, "terragrunt.hcl": "inputs = { on = true }"}) == ON
