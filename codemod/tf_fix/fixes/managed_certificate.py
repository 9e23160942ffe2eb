"""Making a Container App custom domain survive the certificate that Azure gives it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from hcl_cst import build, nodes, parse_expression
from hcl_cst.editor import Editor
from tf_fix.analysis.analyzer import Analyzer
from tf_fix.analysis.custom_domains import (
    VERIFICATION_PREFIX,
    flaws_of,
    not_ignored,
    record_to_follow,
)
from tf_fix.analysis.rule import Detection
from tf_fix.fixes.candidates import Candidate, FixRejected
from tf_fix.workspace.modules import literal_of

_NOT_EVALUATED = ("depends_on", "ignore_changes")
_RENAMED = "this changes the name, so a domain that Azure took under the old one is replaced"


class _Edits:
    """Edits to one block, which override files may spread over several files."""

    def __init__(self, detection: Detection) -> None:
        self.module = detection.instance.module
        self.domain = detection.declaration
        self.editors: dict[Path, Editor] = {}

    def at(self, node: nodes.Node) -> Editor:
        layer = next(layer for layer in self.domain.layers if node in _parts(layer))
        file, _ = self.module.holder_of(layer)
        return self.editors.setdefault(file.path, Editor(file.tree, _NOT_EVALUATED))

    def extend(self, attribute: nodes.Attribute, names: Sequence[str]) -> None:
        listed = attribute.value
        if not isinstance(listed, nodes.Tuple):
            raise FixRejected(f"its {attribute.name} is not a list")
        items = [*listed.items, *map(parse_expression, names)]
        self.at(listed).replace(listed, build.with_items(listed, items))


def _parts(block: nodes.Block) -> list[nodes.Node]:
    """What an edit may name. In JSON, an offset does not lead to a nested block's arguments."""
    bodies = [block.body, *(nested.body for nested in block.body.blocks_of("lifecycle"))]
    return [block, *(argument.value for body in bodies for argument in body.attributes.values())]


def propose(analyzer: Analyzer, detections: Sequence[Detection]) -> Iterator[Candidate]:
    edits = _Edits(detections[0])
    flaws = [flaw for found in detections for flaw in flaws_of(found.instance, found.declaration)]
    wanted = (f for f in flaws if f.severity == "error" or analyzer.project.settings.strict)
    kinds = {flaw.kind for flaw in wanted if not flaw.unfixable}
    done = []
    if misnamed := kinds & {"dot", "prefix"}:
        done.append(_trim_name(edits, "prefix" in kinds, "dot" in kinds))
    if "order" in kinds and (record := record_to_follow(detections[0].instance, edits.domain)):
        done.append(_wait_for(edits, record.address))
    if "ignore_changes" in kinds:
        done.append(_ignore(edits))
    if done:
        changes = {path: editor.apply() for path, editor in edits.editors.items()}
        notes = (_RENAMED,) if misnamed else ()
        yield Candidate("lifecycle", ", and ".join(done), changes, notes, alters_arguments=True)


def _trim_name(edits: _Edits, prefix: bool, dot: bool) -> str:
    name = trimmed = edits.domain.attributes["name"].value
    if isinstance(text := literal_of(name), str):
        trimmed = build.literal(text.removeprefix(VERIFICATION_PREFIX).removesuffix("."))
    else:
        if isinstance(name, nodes.Template) and name.sole:
            trimmed = name.sole
        if prefix:
            trimmed = build.call("trimprefix", trimmed, build.literal(VERIFICATION_PREFIX))
        if dot:
            trimmed = build.call("trimsuffix", trimmed, build.literal("."))
    edits.at(name).replace(name, trimmed)
    parts = [f'"{VERIFICATION_PREFIX}"'] * prefix + ["the final dot"] * dot
    return f"trim {' and '.join(parts)} from the name"


def _wait_for(edits: _Edits, record: str) -> str:
    block = edits.domain.block
    if listed := edits.domain.attributes.get("depends_on"):
        edits.extend(listed, [record])
    else:
        value = build.tuple_of([parse_expression(record)])
        edits.at(block).set_attribute(block, "depends_on", value)
    return f"wait for {record}"


def _ignore(edits: _Edits) -> str:
    block, missing = edits.domain.block, not_ignored(edits.domain)
    if listed := edits.domain.lifecycle("ignore_changes"):
        edits.extend(listed, missing)
    else:
        value = build.tuple_of(map(parse_expression, missing))
        edits.at(block).add_to_nested(block, "lifecycle", ("ignore_changes", value))
    return "ignore the changes that Azure makes"
