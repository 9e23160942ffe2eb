"""Reads a module's own resources in place of the data source that lists them.

`data.aws_subnets.edge.ids` becomes `aws_subnet.edge[*].id`. The read waits for the apply, and the
number of resources is in the source.
"""

from __future__ import annotations

from hcl_cst import build, nodes
from hcl_cst.nodes import Expression
from tf_fix.fixes import syntax
from tf_fix.fixes.repair import Repair
from tf_fix.workspace.dependencies import readers_of
from tf_fix.workspace.modules import Declaration
from tf_fix.workspace.references import address_of

_LISTED = {"ids": "id", "arns": "arn", "names": "name"}


class OwnResources(Repair):
    # A synthetic data source has nothing to do with the resources, so only the user can compare them.
    alters_arguments = True

    def run(self) -> None:
        data = next((f.origin.resource for f in self.failures() if f.origin.resource), None)
        if (
            data is None
            or data.is_managed
            or data.declaration.repetition
            or not data.instance.target.editable
        ):
            return
        module, block = data.instance.module, data.declaration
        kin = [
            r
            for r in module.of_kind("resource")
            if f"{r.block.labels[0]}s" == data.type and r.repetition
        ]
        matching = [resource for resource in kin if _tags(block) <= _tags(resource)]
        readers = [reference for _, reference in readers_of(module, block.address)]
        if len(matching) != 1 or not all(
            getattr(r.parent, "name", None) in _LISTED for r in readers
        ):
            return
        [self._resource], self._data = matching, block
        for reader in {r.ancestors[0] for r in readers}:
            self.draft.editing(module).replace(reader, self.transform(reader))
        self.draft.editing(module).remove(block.block)
        self.changes_timing = True
        self.headline = f"read {self._resource.address} in place of {block.address}"
        self.draft.assumptions[
            f"{block.address} finds just the instances of {self._resource.address}, in their order"
        ] = None

    def leave_get_attr(self, original: nodes.GetAttr, updated: nodes.GetAttr) -> Expression:
        if address_of(original.source) != self._data.address:
            return updated
        instances = build.expression(self._resource.address)
        if "for_each" in self._resource.attributes:
            instances = build.call("values", instances)
        return build.expression("x[*].a", x=instances, a=_LISTED[original.name])

    def leave_index(self, original: nodes.Index, updated: nodes.Index) -> Expression:
        """`x[*].id[i]` would index each id."""
        listed = syntax.bare(updated.source)
        if (
            updated is original
            or not isinstance(listed, nodes.Splat)
            or not isinstance(listed.each, nodes.GetAttr)
        ):
            return updated
        return build.attribute_of(syntax.indexed(listed.source, updated.key), listed.each.name)


def _tags(block: Declaration) -> set[str]:
    tags = block.argument("tags")
    return (
        {syntax.spelling(item) for item in tags.items} if isinstance(tags, nodes.Object) else set()
    )
