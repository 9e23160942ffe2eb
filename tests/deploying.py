"""Deploys a failing configuration as people do, with -target first."""

import json

from configurations import write
from engines import run_engine
from tf_fix.workspace.settings import StateOption


def deploy(folder, files, *targets, options=()):
    """Gives its state, as the pipeline's `states`."""
    write(folder, files)
    run_engine(folder, "init")
    if targets:
        run_engine(folder, "apply", "-auto-approve", *options, *(f"-target={t}" for t in targets))
    run_engine(folder, "apply", "-auto-approve", *options)
    return (StateOption(folder / "terraform.tfstate"),)


def planned(folder, *options):
    run_engine(folder, "init")
    run_engine(folder, "plan", "-out=plan", *options)
    return json.loads(run_engine(folder, "show", "-json", "plan").stdout).get(
        "resource_changes", []
    )


def changed_by_plan(folder, *options):
    """A move is no change."""
    return [c["address"] for c in planned(folder, *options) if c["change"]["actions"] != ["no-op"]]
