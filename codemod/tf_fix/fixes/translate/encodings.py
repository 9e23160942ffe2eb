"""A collection that was made into a string and back: ask about what it was before."""

from __future__ import annotations

from hcl_cst import build
from hcl_cst.nodes import Expression
from tf_fix.fixes import syntax
from tf_fix.fixes.translate import asking
from tf_fix.fixes.translate.query import Query
from tf_fix.fixes.translate.sites import Site
from tf_fix.values.model import Unknown, Value
from tf_fix.workspace.modules import literal_of

_ENCODERS = {"jsondecode": "jsonencode", "yamldecode": "yamlencode", "split": "join"}


class Decoded(Query):
    """The inner query, of what a string decodes to."""

    def __init__(self, inner: Query, decoder: str, separator: list[Expression]) -> None:
        self.inner, self.decoder, self.separator = inner, decoder, separator
        self.suffix, self.type_text, self.subject = inner.suffix, inner.type_text, inner.subject

    def is_known(self, value: Value) -> bool:
        return not isinstance(value, Unknown)

    def of(self, node: Expression) -> Expression:
        return self.inner.of(build.call(self.decoder, *self.separator, node))

    def rule(self, site: Site) -> Expression | None:
        *separator, encoded = syntax.arguments_of(site.node, _ENCODERS[self.decoder]) or [None]
        if encoded is None or list(map(literal_of, separator)) != list(
            map(literal_of, self.separator)
        ):
            return None
        if not separator:
            return asking.ask(self.inner, site.at(encoded))
        site.draft.notes[f"it assumes that no element holds {separator[0].text}"] = None
        # An empty list comes back as one empty string.
        return asking.ask(self.inner, site.at(build.expression('coalescelist(x, [""])', x=encoded)))


def undo(query: Query, site: Site) -> Expression | None:
    for decoder in _ENCODERS:
        *separator, text = syntax.arguments_of(site.node, decoder) or [None]
        if text is not None and all(node and literal_of(node) for node in separator):
            given = [node for node in separator if node]
            return asking.ask(Decoded(query, decoder, given), site.at(text))
    return None
