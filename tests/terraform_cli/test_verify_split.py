import pytest

from command import tf_fix
from configurations import write
from engines import needs_engine, run_engine
from rewrites import UNFIXABLE
from tf_fix.fixes.split.splitter import Splitter

pytestmark = needs_engine

# The second of these cannot be planned until the first is applied, so there are three roots.
CHAIN = """\
resource "terraform_data" "after" {
  count = parseint(substr(terraform_data.some[0].id, 0, 1), 16) % 2 + 1
  input = [var.name, terraform.workspace]
}

variable "name" {}

output "after" {
  value = terraform_data.after[0].id
}
"""
SPLIT = ("--split", "--write", "--verify", "--var", "name=kept")
STATE = ("--state", "deployed.json")


@pytest.fixture
def root(tmp_path):
    write(tmp_path, UNFIXABLE + CHAIN)
    run_engine(tmp_path, "workspace", "new", "prod")
    for name in ("seed", "some"):
        target = f"-target=terraform_data.{name}"
        run_engine(tmp_path, "apply", "-auto-approve", "-var=name=kept", target)
    run_engine(tmp_path, "apply", "-auto-approve", "-var=name=kept")
    settings = '[[deployment]]\nworkspace = "prod"\n'
    state = run_engine(tmp_path, "state", "pull").stdout
    return write(tmp_path, {"deployed.json": state, ".tf-fix.toml": settings})


def said(outcome):
    return " ".join((outcome.stdout + outcome.stderr).split())


def test_without_state_the_new_root_is_named_as_not_planned(tmp_path):
    outcome = tf_fix(write(tmp_path, UNFIXABLE), "--split", "--write", "--verify", "--no-state")
    assert outcome.status == 0
    assert "some was not planned" in said(outcome)
    assert (tmp_path / "some").is_dir()


def test_every_root_is_planned_against_its_part_of_the_state(root):
    # The stages would fail if they read this backend, as they are written to.
    write(
        root, {"backend.tf": 'terraform {\n  backend "local" {\n    workspace_dir = "no"\n  }\n}\n'}
    )
    outcome = tf_fix(root, *SPLIT, *STATE)
    assert outcome.status == 0, outcome
    assert "but moves; the state was divided in the copy" in said(outcome)
    assert (root / "after").is_dir()


def test_a_pending_move_is_followed_into_the_new_root(root):
    moved = "moved {\n  from = terraform_data.after\n  to   = terraform_data.later\n}\n"
    renamed = CHAIN.replace('_data" "after', '_data" "later').replace("data.after", "data.later")
    outcome = tf_fix(write(root, UNFIXABLE + renamed + moved), *SPLIT, *STATE)
    assert outcome.status == 0, outcome
    assert "but moves; the state was divided in the copy" in said(outcome)


def test_a_split_that_changes_an_argument_in_the_last_root_is_wrong(root, monkeypatch):
    split = Splitter.split

    def spoiled(*arguments):
        found = split(*arguments)
        texts = {path: text.replace("[var.name,", '["x",') for path, text in found.texts.items()}
        return found._replace(texts=texts)

    monkeypatch.setattr(Splitter, "split", spoiled)
    outcome = tf_fix(root, *SPLIT, *STATE)
    assert outcome.status == 2
    assert "wrong: against the state of prod, it would change terraform_data.after" in said(outcome)
    assert not (root / "after").exists()
    assert (root / "main.tf").read_text() == UNFIXABLE + CHAIN
