"""A bug in one rule or fix costs that finding, not the run."""

import sys

import pytest

from command import tf_fix
from configurations import write
from samples import COUNT, COUNTED, KEYS
from tf_fix.evaluate import expressions
from tf_fix.rules import RULES

QUIET = {"TF_FIX_DEBUG": ""}
BUG = "a bug in tf-fix (ZeroDivisionError)"


def plant(monkeypatch, module, name, is_hit):
    """Make a function fail for some arguments."""
    __import__(module)
    real = getattr(sys.modules[module], name)
    monkeypatch.setattr(
        f"{module}.{name}", lambda *given: 1 / 0 if is_hit(*given) else real(*given)
    )


def run(folder, files, *arguments):
    outcome = tf_fix(write(folder, files), "--format", "json", *arguments, env=QUIET)
    return outcome.json, {finding["address"]: finding for finding in outcome.json["findings"]}


def test_in_a_rule(tmp_path, monkeypatch):
    broken = RULES["unknown-for-each"]._replace(check=lambda instance: 1 / 0)
    monkeypatch.setitem(RULES, broken.name, broken)
    listed, findings = run(tmp_path, KEYS + COUNTED)
    assert list(findings) == ["terraform_data.counted"]
    [unchecked] = listed["unchecked"]
    assert f"unknown-for-each stopped here: {BUG}" in unchecked["reason"]


@pytest.mark.parametrize("kind", ['resource "terraform_data"', "module"])
@pytest.mark.parametrize("value", ["-1", "local.a"])
def test_in_the_evaluation_of_one_block(tmp_path, monkeypatch, kind, value):
    monkeypatch.setitem(expressions._FORMS, expressions.nodes.Unary, lambda node, scope: 1 / 0)
    hit = "".join(f'{kind} "{n}" {{\n  source = "./m"\n  count = {value}\n}}\n' for n in "xy")
    files = {"main.tf": f"locals {{\n  a = -1\n}}\n{hit}{COUNT}", "m/main.tf": ""}
    listed, findings = run(tmp_path, files)
    assert list(findings) == ["terraform_data.counted"]
    assert [block["address"][-1] for block in listed["unchecked"]] == ["x", "y"]
    assert all(BUG in block["reason"] for block in listed["unchecked"])


def test_in_a_trace(tmp_path, monkeypatch):
    plant(monkeypatch, "tf_fix.pipeline.describing", "trace_of", lambda *given: True)
    _, findings = run(tmp_path, KEYS)
    assert BUG in findings["terraform_data.keyed"]["notes"][0]


def test_in_loading_one_root(tmp_path, monkeypatch):
    plant(monkeypatch, "tf_fix.project.project", "Inventory", lambda _, r, *rest: r.name == "a")
    listed, findings = run(tmp_path, {"a/main.tf": KEYS, "b/main.tf": COUNT})
    assert list(findings) == ["terraform_data.counted"]
    [problem] = listed["problems"]
    assert problem["path"] == "a" and problem["fatal"] and BUG in problem["message"]


def test_in_a_fix(tmp_path, monkeypatch):
    def is_hit(analyzer, states, detections, limits):
        return detections[0].rule == "unknown-for-each"

    plant(monkeypatch, "tf_fix.pipeline.fixing", "choose_fix", is_hit)
    _, findings = run(tmp_path, KEYS + COUNTED, "--write", "--no-state")
    assert BUG in findings["terraform_data.keyed"]["unfixable"]
    assert findings["terraform_data.counted"]["fix"]["applied"]
    assert (tmp_path / "main.tf").read_text().startswith(KEYS)
