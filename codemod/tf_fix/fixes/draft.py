"""The edits of one rewrite, while it is being worked out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from hcl_cst import build, nodes
from hcl_cst.editor import Editor
from hcl_cst.nodes import Expression
from tf_fix.fixes.candidates import FixRejected
from tf_fix.fixes.syntax import fresh_name, spelling
from tf_fix.workspace.engine import Engine, Feature
from tf_fix.workspace.modules import Declaration, Module
from tf_fix.workspace.sources import SourceFile

_Answer = TypeVar("_Answer")
BY_POSITION = "keys are positions, so removing an element shifts the later ones"
UNION = "a union"
"""Among the sources of names, where keys of several collections meet."""
_MOST_EFFORT = 1_000_000
_BARE_IN_JSON = (
    "depends_on",
    "ignore_changes",
    "replace_triggered_by",
    "variable.type",
    "moved.from",
    "moved.to",
    "import.to",
    "removed.from",
)


def editor_for(file: SourceFile) -> Editor:
    return Editor(file.tree, bare_arguments=_BARE_IN_JSON)


class Untranslatable(Exception):
    """This way leads nowhere. A message, if there is one, is fit for the user."""


class Style(NamedTuple):
    """Choices that a translation cannot make locally. The neatest are tried first."""

    neat: bool = True
    """Take short cuts that hold only if no two elements are the same thing."""
    qualifying: int = 0
    """How much of a resource's address goes into a name."""
    positional: bool = False
    anchored: bool = False
    """Keep a reference to a value whose test became a constant, for the order that it gives."""
    guarded: bool = False
    """Leave each answer under the conditions that it was asked in, and never put it in a local."""
    by_entries: bool = False
    """Go over a map whose keys are unknown by way of its entries, in another order."""
    at_calls: bool = False
    """Give new keys to a map that a caller writes."""
    opt_in: bool = False
    """Give new keys only to the callers that set a flag."""
    rebuilding: bool = False
    """Restore the shape of a collection that is unknown as a whole."""


class Budget:
    """The work left for one block, in characters evaluated, over all the ways that are tried."""

    def __init__(self) -> None:
        self._left = _MOST_EFFORT

    def spend(self, node: Expression, times: int) -> None:
        self._left -= (len(node.text) + 50) * times
        if self._left < 0:
            raise FixRejected("its expression, with all that it reads, is too long to rewrite")


class Draft:
    def __init__(self, engine: Engine, subject: Declaration, style: Style, effort: Budget) -> None:
        self.engine = engine
        self.effort = effort
        self.subject = subject
        """The block that fails."""
        self.style = style
        self.obstacle: str | None = None
        self.replacements: dict[nodes.Node, Expression] = {}
        self.loop_keys: dict[nodes.For, str] = {}
        self.modules: dict[Module, None] = {}
        self.edits: dict[Hashable, tuple[SourceFile, Callable[[Editor], object]]] = {}
        self.locals: dict[tuple[Module, str], tuple[nodes.Node, Expression]] = {}
        self.notes: dict[str, None] = {}
        self.steps: dict[str, None] = {}
        """What it does, for the summary."""
        self.name_sources: dict[str, bool] = {}
        """What names were made from, and whether a key went into them."""
        self.dropped_parts: dict[str, None] = {}
        """The unknown parts that were left out of names, as common to them all."""
        self.sized: dict[Declaration, None] = {}
        """The resources whose collections were given a size from a provider fact."""
        self.counted: dict[tuple[Module, Expression], Expression] = {}
        """Each `length()` that was restated, and how."""
        self.old_keys: dict[Expression, tuple[Path, Expression]] = {}
        """For each map that got new keys in a caller: its folder, and a map from new keys to old."""
        self.mirrors: dict[str, tuple[str, Expression]] = {}
        """For each answer that is an element of a mirror: what is mirrored, and the mirror."""
        self.companions: dict[str, None] = {}
        """The optional inputs that it makes callers pass."""
        self.optional_attributes: dict[str, Expression] = {}
        """The defaults in the types of the inputs that were crossed."""

    def attempt(self, work: Callable[[], _Answer]) -> _Answer | None:
        """Leaves no edit behind if the work fails."""
        saved = [(k, dict(table)) for k, table in vars(self).items() if type(table) is dict]
        try:
            return work()
        except Untranslatable as failure:
            vars(self).update(saved)
            self.obstacle = self.obstacle or str(failure) or None
            return None

    @property
    def is_ambiguous(self) -> bool:
        """Short names will do only while it is plain what they name."""
        sources = self.name_sources
        if self.style.qualifying or len(sources) < 2:
            return False
        has_several = len(sources.keys() - {UNION}) > 1
        return any(sources.values()) or (has_several and bool(self.dropped_parts))

    @property
    def new_keys(self) -> str:
        """What the new keys are, in words."""
        kinds = {has_key for source, has_key in self.name_sources.items() if source != UNION}
        words = ["name"] * (False in kinds) + ["own key"] * (True in kinds)
        return f"the {' or '.join(words)} of its source" if words else "the known part of its key"

    def may_use(self, feature: Feature) -> bool:
        return self.engine.always_has(feature)

    def require(self, feature: Feature) -> None:
        if not self.engine.has(feature):
            raise Untranslatable(f"the rewrite would need {feature.value[0]}")
        if not self.may_use(feature):
            version = ".".join(map(str, self.engine.since(feature)))
            self.notes[f"it needs {self.engine.name} {version}, for {feature.value[0]}"] = None

    def replace(self, module: Module, old: nodes.Node, new: Expression) -> None:
        self.modules[module] = None
        self.replacements[old] = new

    def current(self, node: Expression) -> Expression:
        """The node with the replacements so far."""
        return build.transform(node, self._replacement) if self.replacements else node

    def _replacement(self, node: nodes.Node) -> nodes.Node | None:
        if node in self.replacements:
            return self.replacements[node]
        if not isinstance(node, nodes.For) or node not in self.loop_keys:
            return None
        children = (child for child in node.children() if isinstance(child, Expression))
        body = build.substitute(node, {child: self.current(child) for child in children})
        return body.with_changes(key_name=self.loop_keys[node])

    def edit(self, key: Hashable, file: SourceFile, change: Callable[[Editor], object]) -> None:
        """Of several edits with one key, the last is made."""
        self.edits[key] = file, change

    def rename(self, module: Module, block: Declaration, old: str, new: str) -> None:
        """An argument that an override file sets too would come back to life beside the new one."""
        if sum(old in layer.body.attributes for layer in block.layers) > 1:
            raise Untranslatable(f"an override file sets {old} of {block.address} too")
        attribute, (file, _) = block.attributes[old], holder_of_argument(module, block, old)
        self.edit(attribute, file, lambda editor: editor.rename_attribute(attribute, new))

    def define_local(
        self, module: Module, wanted: str, value: Expression, beside: nodes.Node
    ) -> Expression:
        """`beside` is a local, or a block above which the new one goes."""
        defined = {name: local.value for name, local in module.locals.items()}
        defined |= {name: new for (home, name), (_, new) in self.locals.items() if home is module}
        equal = (n for n, old in defined.items() if spelling(old) == spelling(value))
        name = next((found for found in equal if found.startswith(wanted)), None)
        if name is None:
            name = fresh_name(wanted, defined)
            self.locals[module, name] = beside, value
        return build.attribute_of(build.expression("local"), name)

    def changes(self) -> dict[Path, str]:
        editors: dict[SourceFile, Editor] = {}

        def editor(file: SourceFile) -> Editor:
            return editors.get(file) or editors.setdefault(file, editor_for(file))

        files = (file for module in self.modules for file in module.files)
        replaced = [(file, *found) for file in files for found in self._outermost(file.tree)]
        for file, _, old, new in replaced:
            editor(file).replace(old, new)
        above: dict[tuple[Module, nodes.Node], list[tuple[str, Expression]]] = {}
        for (module, name), (beside, value) in self.locals.items():
            if isinstance(beside, nodes.Attribute):
                file, block = module.holder_of(beside)
                editor(file).set_attribute(block, name, value, after=beside.name)
            else:
                above.setdefault((module, beside), []).append((name, value))
        for (module, beside), listed in above.items():
            file, block = module.holder_of(beside)
            editor(file).insert_block(block_of("locals", listed), before=block)
        for file, change in self.edits.values():
            change(editor(file))
        texts = {file: found.apply() for file, found in editors.items()}
        commented = [(file, found, old) for file, found, old, _ in replaced if old.comments()]
        missing = _lost_comments(texts) if commented else Counter()
        for file, argument, old in commented:
            lost = [c for c in old.comments() if c not in old.trivia and missing[c] > 0]
            missing.subtract(lost)
            if lost and argument:
                editor(file).keep_comments(argument, lost)
                texts[file] = editor(file).apply()
        return {file.path: text for file, text in texts.items() if text != file.text}

    def _outermost(
        self, tree: nodes.Node
    ) -> Iterator[tuple[nodes.Attribute | None, Expression, Expression]]:
        """Each replacement that is not inside another, with the argument that it is in."""
        pending: list[tuple[nodes.Attribute | None, nodes.Node]] = [(None, tree)]
        while pending:
            argument, node = pending.pop()
            new = self._replacement(node)
            if isinstance(node, Expression) and isinstance(new, Expression):
                yield argument, node, new
            else:
                argument = node if isinstance(node, nodes.Attribute) else argument
                pending += ((argument, child) for child in node.children())


def _lost_comments(texts: Mapping[SourceFile, str]) -> Counter[str]:
    old = Counter(comment for file in texts for comment in file.tree.comments())
    trees = (SourceFile(file.path, text).tree for file, text in texts.items())
    return old - Counter(comment for tree in trees for comment in tree.comments())


def holder_of_argument(
    module: Module, block: Declaration, name: str | None
) -> tuple[SourceFile, nodes.Block]:
    """Where the argument that counts is written, which may be an override file."""
    layers = (layer for layer in reversed(block.layers) if name in layer.body.attributes)
    return module.holder_of(next(layers, block.block))


def block_of(header: str, arguments: list[tuple[str, Expression]], **parts: str) -> nodes.Block:
    lines = "".join(f"  _name{i} = _value{i}\n" for i in range(len(arguments)))
    holes: dict[str, Any] = {}
    for position, (name, value) in enumerate(arguments):
        holes |= {f"_name{position}": name, f"_value{position}": value}
    return build.block(f"{header} {{\n{lines}}}", **holes, **parts)
