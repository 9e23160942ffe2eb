"""Which instances `import` blocks bring in. Those exist before the first apply."""

from __future__ import annotations

from collections.abc import Iterator

from hcl_cst import nodes
from tf_fix.evaluate.expressions import try_evaluate
from tf_fix.evaluate.instances import ModuleInstance
from tf_fix.evaluate.repetition import iterate
from tf_fix.evaluate.scope import Scope
from tf_fix.values.contents import contents
from tf_fix.values.model import EvaluationError, Known, object_value
from tf_fix.workspace.addresses import Address, without_keys
from tf_fix.workspace.modules import Declaration
from tf_fix.workspace.references import static


def is_imported(root: ModuleInstance, address: Address) -> bool:
    """Also where the source does not show the keys, since an id that exists causes no error."""
    keys = [str(step.key) for step in address if step.key is not None]
    blocks = root.plan.imports.get(without_keys(address), ())
    targets = (found for block in blocks for found in _keys_of_targets(root, block))
    return any(found is None or len(found) != len(keys) or found == keys for found in targets)


def _keys_of_targets(root: ModuleInstance, block: Declaration) -> Iterator[list[str] | None]:
    """The keys along the address of each. None stands for any."""
    node, written = block.argument("to"), []
    node = node and static(node)
    while isinstance(node, nodes.GetAttr | nodes.Index):
        written += [node.key] if isinstance(node, nodes.Index) else []
        node = node.source
    for scope in _turns(root, block):
        values = [try_evaluate(key, scope) if scope else None for key in reversed(written)]
        keys = [str(value.data) for value in values if isinstance(value, Known)]
        yield keys if len(keys) == len(values) else None


def _turns(root: ModuleInstance, block: Declaration) -> list[Scope | None]:
    """Unlike a resource, an import may go over a list."""
    if (for_each := block.argument("for_each")) is None:
        return [root.scope]
    collection = try_evaluate(for_each, root.scope)
    if not isinstance(collection, Known) or contents(collection).opaque:
        return [None]
    try:
        pairs = iterate(collection)
    except EvaluationError:
        return [None]
    return [root.scope.bind({"each": object_value({"key": k, "value": v})}) for k, v in pairs]
