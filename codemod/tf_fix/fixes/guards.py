"""What must go with instances that are counted, and taken by position."""

from __future__ import annotations

from hcl_cst import build, nodes
from hcl_cst.nodes import Expression
from tf_fix.fixes import syntax
from tf_fix.fixes.draft import Untranslatable, block_of
from tf_fix.fixes.translate.sites import Site
from tf_fix.workspace.dependencies import reached_from
from tf_fix.workspace.engine import Feature
from tf_fix.workspace.modules import Declaration, literal_of
from tf_fix.workspace.references import references


def guard_positions(site: Site) -> None:
    draft, subject = site.draft, site.draft.subject
    if not draft.sized:
        return
    # Terraform hands create_before_destroy on to all that such a resource depends on.
    for block in site.module.of_kind("resource"):
        is_related = block is subject or subject.address in reached_from(site.module, block.address)
        if is_related and _creates_first(block):
            raise Untranslatable(
                f"{block.address} has create_before_destroy, under which elements that shift"
                " their positions would delete live objects"
            )
    draft.notes["instances go by position: if one element changes, the others may shift"] = None


def _creates_first(block: Declaration) -> bool:
    setting = block.lifecycle("create_before_destroy")
    return setting is not None and literal_of(setting.value) not in (False, "false")


def guard_restated_lengths(site: Site) -> None:
    """A length that is now written twice must not drift apart unseen."""
    draft, block = site.draft, site.draft.subject
    if block.kind != "resource" or draft.sized or not draft.may_use(Feature.CONDITIONS):
        return
    length = syntax.bare(site.node)
    size = draft.counted.get((site.module, length))
    measured = syntax.arguments_of(length, "length")
    if size is None or not site.at(measured[0]).address or syntax.arguments_of(size, "length"):
        return
    message = f"The count does not match the length of {measured[0].text}."
    condition = build.expression("a == b", a=length, b=size)
    arguments = [("condition", condition), ("error_message", build.literal(message))]
    check = block_of("precondition", arguments)
    draft.edit(
        (block, message), block.file, lambda e: e.add_to_nested(block.block, "lifecycle", check)
    )


def list_indexed_sets(site: Site) -> None:
    """Terraform 0.11 indexed sets directly, which is now an error."""
    counted = {syntax.spelling(r.node) for r in references(site.node)}
    blocks = site.module.of_kind("resource", "data", "output", "module", "locals")
    for block in blocks if site.is_editable else ():
        for node in (node for layer in block.layers for node in layer.body.walk()):
            collection = _indexed(node)
            if collection is None or not syntax.is_traversal(collection):
                continue
            used = {syntax.spelling(r.node) for r in references(collection)}
            if block is site.draft.subject or used & counted:
                scopes = [
                    instance.scope.bind(repeat.names)
                    for instance in site.instances
                    for repeat in instance.expansion(block).repeats[:1]
                ]
                indexed = Site(site.draft, site.module, collection, scopes)
                if indexed.kinds == {"set"}:
                    indexed.replace(build.call("tolist", indexed.text))
                    site.draft.steps["index the set through tolist()"] = None


def _indexed(node: nodes.Node) -> Expression | None:
    if isinstance(node, nodes.Index):
        return node.source
    arguments = syntax.arguments_of(node, "element") if isinstance(node, nodes.Call) else ()
    return arguments[0] if arguments else None
