"""A deployment's variables, as arguments for the engine."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from hcl_cst import nodes
from hcl_cst.nodes import tokens
from tf_fix.values.model import Value
from tf_fix.workspace.deployments import Data, Deployment, Input, Typed, automatic_var_files
from tf_fix.workspace.sources import SourceError
from tf_fix.workspace.workspace import Workspace


def explicit_inputs(workspace: Workspace, deployment: Deployment) -> dict[str, Input]:
    """Those that the engine would not find by itself."""
    automatic: set[nodes.Node] = set()
    for path in automatic_var_files(workspace, deployment.root):
        try:
            automatic.update(a.value for a in workspace.file(path).tree.body.attributes.values())
        except SourceError:
            # The engine says so itself.
            continue
    given = deployment.inputs.items()
    return {k: v for k, v in given if not (isinstance(v, nodes.Node) and v in automatic)}


def variable_arguments(inputs: Mapping[str, Input], folder: Path) -> Iterator[str]:
    """Writes the files that they name into `folder`."""
    for number, (name, value) in enumerate(inputs.items()):
        if isinstance(value, Value):
            # Not known in full, so the engine takes the default, or says that it is missing.
            continue
        if isinstance(value, Typed):
            yield f"-var={name}={value.text}"
            continue
        if isinstance(value, Data):
            suffix, text = ".json", json.dumps({name: value.data}, default=str)
        elif any(token.kind == tokens.PLAIN_TEXT for token in value.tokens()):
            suffix, text = ".json", f"{{{json.dumps(name)}: {value.text}}}"
        else:
            suffix, text = "", f"{name} = {value.text}\n"
        path = folder / f"{number}.tfvars{suffix}"
        path.write_bytes(text.encode())
        yield f"-var-file={path}"
