"""The rewrites here are given, right or deliberately wrong, so that --verify alone judges them."""

import json
import os
import shutil
import tempfile

import pytest

from configurations import write
from engines import needs_engine, run_engine
from rewrites import KEYED, SOURCES, UNFIXABLE
from tf_fix.findings import Fix
from tf_fix.pipeline import open_analyzer, run
from tf_fix.pipeline.fix_run import FixRun
from tf_fix.pipeline.options import Options
from tf_fix.pipeline.verifying import verified
from tf_fix.state.given import GivenStates
from tf_fix.workspace.engine import Engine
from tf_fix.workspace.settings import StateOption

pytestmark = needs_engine

REKEYED = """\
resource "terraform_data" "keyed" {
  for_each = { for key, source in terraform_data.source : key => source.id }
  input    = each.value
}
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    """Also checks that no scratch folder is left."""
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    yield write(tmp_path / "network", {"sources.tf": SOURCES, "main.tf": KEYED})
    assert not list((tmp_path / "temporary").iterdir())


def deploy(root, *arguments, state="terraform.tfstate"):
    """Gives the moved blocks that REKEYED needs."""
    run_engine(root, "apply", "-auto-approve", "-target=terraform_data.source", *arguments)
    run_engine(root, "apply", "-auto-approve", *arguments)
    resources = json.loads((root / state).read_text())["resources"]
    sources = next(found for found in resources if found["name"] == "source")["instances"]
    return "".join(
        f'moved {{\n  from = terraform_data.keyed["{source["attributes"]["id"]}"]\n'
        f'  to   = terraform_data.keyed["{source["index_key"]}"]\n}}\n'
        for source in sources
    )


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def verify(root, rewritten, state=None, **options):
    """Also checks that nothing in the real folder changes."""
    states = (StateOption(root / state, root),) if state else ()
    given = Options((root,), "safe", states=states, verify=True, **options)
    analyzer = open_analyzer(given)
    found = run(given._replace(mode="find"), analyzer)
    progress = FixRun(given, analyzer, GivenStates(analyzer.project, states), found)
    files = {"main.tf": rewritten} if isinstance(rewritten, str) else rewritten
    later = analyzer.with_changes({root / name: text for name, text in files.items()})
    fixed = [f.identity for f in found.findings if f.address.endswith("terraform_data.keyed")]
    assert progress.offer(fixed, Fix("static-keys", False, "key it by name"), later)
    before = contents(root)
    result = verified(progress)
    assert contents(root) == before
    return result


def refusal(result):
    assert not result.changes
    assert all(finding.remains for finding in result.findings)
    [problem] = result.problems
    assert problem.is_fatal
    return problem.message


def notes(result):
    assert not result.problems
    assert result.changes
    return "\n".join(result.notes)


def test_a_right_rewrite_passes_both_plans(root):
    said = notes(verify(root, REKEYED + deploy(root), "terraform.tfstate"))
    assert "from an empty state" in said
    assert "against the state of default, with no change of its own but moves" in said


@pytest.mark.skipif(not shutil.which("tofu"), reason="tofu is not on PATH")
def test_with_opentofu(root):
    settings = {"engine": Engine.parse("tofu")}
    rewritten = REKEYED + deploy(root)
    assert "tofu planned it" in notes(
        verify(root, rewritten, "terraform.tfstate", settings=settings)
    )
    assert "is wrong" in refusal(verify(root, REKEYED, "terraform.tfstate", settings=settings))


def test_a_rewrite_that_still_fails_is_wrong(root):
    why = refusal(verify(root, KEYED.replace("toset([", "toset(sort([").replace("])", "]))")))
    assert "the rewrite is wrong: from an empty state, it still fails: Invalid for_each" in why
    assert "terraform_data.keyed at main.tf:2" in why


def test_a_rewrite_that_adds_an_error_is_wrong(root):
    why = refusal(verify(root, REKEYED.replace("each.value", "each.value.name")))
    assert "is wrong: from an empty state, it fails where the original does not" in why


def test_a_rewrite_without_its_moves_is_wrong_and_no_key_is_shown(root):
    moves = deploy(root)
    why = refusal(verify(root, REKEYED, "terraform.tfstate"))
    assert "the rewrite is wrong: against the state of default, it would" in why
    assert "destroy terraform_data.keyed (2 times)" in why
    assert moves.split('"')[1] not in why


def test_moves_that_swap_two_instances_are_wrong(root):
    swapped = deploy(root).replace('"a"', '"c"').replace('"b"', '"a"').replace('"c"', '"b"')
    assert "it would change terraform_data.keyed" in refusal(
        verify(root, REKEYED + swapped, "terraform.tfstate")
    )


def test_a_rewrite_that_changes_an_output_is_wrong(root):
    write(root, {"outputs.tf": 'output "keys" {\n  value = keys(terraform_data.keyed)\n}\n'})
    why = refusal(verify(root, REKEYED + deploy(root), "terraform.tfstate"))
    assert "it would change output.keys" in why


def test_a_state_from_show_json(root):
    moves = deploy(root)
    write(root, {"shown.json": run_engine(root, "show", "-json").stdout})
    assert "also plans" not in notes(verify(root, REKEYED + moves, "shown.json"))
    assert "is wrong" in refusal(verify(root, REKEYED, "shown.json"))


def test_without_a_program_nothing_is_changed(root, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "could not plan: neither terraform nor tofu" in refusal(verify(root, REKEYED))


def test_an_error_that_the_original_has_too_is_not_the_rewrites(root):
    write(root, {"variables.tf": 'variable "region" {}\n'})
    why = refusal(verify(root, REKEYED))
    assert "could not plan: from an empty state, No value for required variable" in why


def test_a_module_that_cannot_be_installed(root):
    write(root, {"call.tf": 'module "other" {\n  source = "/no/such/folder"\n}\n'})
    assert "could not plan" in refusal(verify(root, REKEYED))


def test_a_finding_that_remains_is_not_the_rewrites(root):
    write(root, {"other.tf": UNFIXABLE})
    assert "what depends on terraform_data.some was not planned" in notes(verify(root, REKEYED))


def test_a_finding_that_remains_does_not_hide_a_wrong_rewrite(root):
    moves = deploy(root)
    write(root, {"other.tf": UNFIXABLE})
    assert notes(verify(root, REKEYED + moves, "terraform.tfstate"))
    assert "the rewrite is wrong" in refusal(verify(root, REKEYED, "terraform.tfstate"))


def test_a_destroy_is_refused_where_the_original_cannot_be_planned(root):
    moves = deploy(root)
    write(root, {"sources.tf": SOURCES.replace('"b"', '"c"')})
    why = refusal(verify(root, REKEYED + moves, "terraform.tfstate"))
    assert "could not plan" in why
    assert "destroy terraform_data.keyed" in why


def test_modules_that_init_installed_are_not_fetched_again(root):
    archive = shutil.make_archive(root.parent / "m", "zip", write(root.parent / "module", SOURCES))
    write(root, {"call.tf": f'module "m" {{\n  source = "{archive}"\n}}\n'})
    run_engine(root, "init")
    os.remove(archive)
    assert notes(verify(root, REKEYED))


def test_a_module_that_the_engine_would_fetch_cannot_be_verified(root):
    settings = '[sources]\n"acme/network/aws" = "network"\n'
    call = 'module "m" {\n  source = "acme/network/aws"\n}\n'
    write(root.parent, {"live/main.tf": call, ".tf-fix.toml": settings, ".git/HEAD": ""})
    assert "could not plan: the engine would fetch module.m" in refusal(verify(root, REKEYED))


def test_a_silenced_finding_is_not_the_rewrites(root):
    silenced = UNFIXABLE.replace("  count", "  # tf-fix: ignore[unknown-count]\n  count")
    write(root, {"other.tf": silenced})
    assert "what depends on terraform_data.some was not planned" in notes(verify(root, REKEYED))


def test_a_new_instance_that_the_original_cannot_plan(root):
    moves = deploy(root)
    write(root, {"sources.tf": SOURCES.replace('"b"', '"b", "c"')})
    said = notes(verify(root, REKEYED + moves, "terraform.tfstate"))
    assert "the original cannot be planned, and the rewrite plans to create" in said


def test_a_difference_that_the_original_shows_too_is_not_the_rewrites(root):
    here = 'resource "terraform_data" "here" {\n  triggers_replace = [path.cwd, abspath(".")]\n}\n'
    write(root, {"here.tf": here})
    said = notes(verify(root, REKEYED + deploy(root), "terraform.tfstate"))
    assert "the original also plans to replace terraform_data.here" in said


def test_a_pending_change_does_not_hide_a_wrong_one(root):
    moves = deploy(root)
    write(root, KEYED.replace("= each.value", '= "pending"'))
    assert notes(
        verify(root, REKEYED.replace("each.value", '"pending"') + moves, "terraform.tfstate")
    )
    why = refusal(
        verify(root, REKEYED.replace("each.value", '"other"') + moves, "terraform.tfstate")
    )
    assert "it would change terraform_data.keyed" in why


def test_the_layout_and_the_workspace_keep_their_names(root):
    names = '[basename(path.cwd), terraform.workspace, file("../shared/name.txt")]'
    write(
        root, {"names.tf": f'resource "terraform_data" "n" {{\n  triggers_replace = {names}\n}}\n'}
    )
    write(root.parent, {"shared/name.txt": "shared", ".git/HEAD": ""})
    run_engine(root, "workspace", "new", "prod")
    state = "terraform.tfstate.d/prod/terraform.tfstate"
    said = notes(verify(root, REKEYED + deploy(root, state=state), state))
    assert "against the state of prod" in said
    assert "also plans" not in said


@pytest.mark.parametrize("name", ["backend.tf", "override.tf", "z_override.tf.json"])
def test_the_real_backend_is_never_touched(root, name, monkeypatch):
    real = root.parent / "real" / "state"
    native = f'terraform {{\n  backend "local" {{\n    path = "{real}"\n  }}\n}}\n'
    as_json = json.dumps({"terraform": {"backend": {"local": {"path": str(real)}}}})
    write(root, {name: as_json if name.endswith(".json") else native})
    write(real.parent, {"state": "reading this would fail"})
    monkeypatch.setenv("TF_CLI_ARGS_init", f"-backend-config=path={real}")
    monkeypatch.setenv("TF_CLI_ARGS_plan", f"-state={real}")
    monkeypatch.setenv("TF_DATA_DIR", str(root / "data"))
    assert notes(verify(root, REKEYED))
    assert contents(real.parent) == {real: b"reading this would fail"}


def test_a_linked_backend_file_is_left_alone(root):
    backend = 'terraform {\n  backend "no-such-type" {}\n}\n'
    write(root.parent, {"backend.hcl": backend})
    (root / "backend.tf").symlink_to(root.parent / "backend.hcl")
    assert notes(verify(root, REKEYED))
    assert (root.parent / "backend.hcl").read_text() == backend


def test_nothing_is_planned_if_init_selects_another_backend(root, monkeypatch):
    other = root.parent / "other"
    write(
        root,
        {"override.tf": f'terraform {{\n  backend "local" {{\n    path = "{other}"\n  }}\n}}\n'},
    )
    monkeypatch.setattr("tf_fix.terraform_cli.planning.without_backends", lambda file: file.text)
    assert "did not select the scratch backend" in refusal(verify(root, REKEYED))


def test_variables_reach_the_engine_as_they_were_given(root):
    values = {"typed": "a b=${c}", "native": "${x}\n", "json": "$${y}", "set": "%{z}", "auto": "1"}
    declared = "".join(f'variable "{name}" {{\n  type = string\n}}\n' for name in values)
    used = ", ".join(f"var.{name}" for name in values)
    files = {
        "variables.tf": f'{declared}resource "terraform_data" "v" {{\n  input = [{used}]\n}}\n',
        "all.json": json.dumps(values),
        "given.tfvars": "native = <<EOT\n$${x}\nEOT\nundeclared = 1\n",
        "given.tfvars.json": json.dumps({"json": values["json"]}),
        "terraform.tfvars": 'auto = "1"\ntyped = "overridden"\n',
        ".tf-fix.toml": '[var]\nset = "%{z}"\n',
    }
    moves = deploy(write(root, files), "-var-file=all.json")
    variables = (root / "given.tfvars", root / "given.tfvars.json", ("typed", values["typed"]))
    said = notes(verify(root, REKEYED + moves, "terraform.tfstate", variables=variables))
    assert "also plans" not in said


def test_every_root_that_uses_an_edited_module_is_planned(root):
    call = 'module "m" {\n  source = "../network"\n}\n'
    reader = 'output "o" {\n  value = module.m.name\n}\n'
    write(root, KEYED + 'output "name" {\n  value = 1\n}\n')
    write(root.parent, {"one/main.tf": call, "two/main.tf": call + reader, ".git/HEAD": ""})
    result = verify(root, REKEYED)
    assert "fails where the original does not" in refusal(result)
    assert result.problems[0].path == root.parent / "two"
