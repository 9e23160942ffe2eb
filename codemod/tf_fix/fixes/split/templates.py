"""Finding the templates that moved code renders, since they can open files too."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from hcl_cst import ParseError, nodes, parse_template
from tf_fix.analysis.flow import Frame, Part, sources
from tf_fix.analysis.paths.origins import text_of
from tf_fix.analysis.paths.spellings import ANYTHING, Spellings
from tf_fix.evaluate.functions.registry import NotStatic
from tf_fix.evaluate.functions.traits import Trait, functions_with
from tf_fix.evaluate.plan import Plan
from tf_fix.fixes.candidates import FixRejected
from tf_fix.workspace.references import references

_OPENING = "|".join(["abspath", *functions_with(Trait.READS_FILE)])
_CALLS_A_FILE_FUNCTION = re.compile(rf"[$%]\{{.*?\b(?:{_OPENING})\s*\(", re.DOTALL)


class Templates:
    def __init__(self, plans: Sequence[Plan]) -> None:
        """`plans` has one for each deployment of the root that is split."""
        self._plans = plans
        self._spellings = Spellings(plans[0].deployment.root, plans)

    def that_open_files(self, path: Part, variables: Part | None) -> list[Part]:
        """All that the path may name, if any of them opens a file. Raises FixRejected."""
        texts = dict(self._texts(path))
        if not any(map(_CALLS_A_FILE_FUNCTION.search, texts.values())):
            return []
        return [_parsed(file, text, path.frame, variables) for file, text in texts.items()]

    def inside_of(self, text: Part) -> list[Part]:
        """The same for a template that is given as a string, whose variables are not followed."""
        found = []
        for part in sources(text):
            node = part.node
            if isinstance(node, nodes.Call) and node.name == "file" and node.arguments:
                found += self.that_open_files(part.at(node.arguments[0]), None)
            elif any(_CALLS_A_FILE_FUNCTION.search(text_of(n) or "") for n in node.walk()):
                raise FixRejected(f"the template at {part.place} opens a file")
        return found

    def _texts(self, path: Part) -> Iterator[tuple[Path, str]]:
        try:
            for spelling in sorted(self._spellings.of(path) - {""}):
                for file in self._files(spelling):
                    yield file, file.read_text(encoding="utf-8", errors="replace")
        except (NotStatic, OSError) as error:
            raise FixRejected(
                f"the template that {path.frame.owner} renders at {path.place} cannot be found,"
                " and may open paths relative to the root"
            ) from error

    def _files(self, spelling: str) -> Iterator[Path]:
        if spelling.startswith((ANYTHING, "~")):
            raise NotStatic
        known, is_open, rest = spelling.partition(ANYTHING)
        folder, _, stem = known.rpartition("/")
        start = self._plans[0].readable_path(folder if is_open else known)
        pattern = re.compile(".*".join(map(re.escape, [stem, *rest.split(ANYTHING)])))
        if not is_open and start.is_file():
            yield start
        for parent, folders, names in os.walk(start) if is_open else ():
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for file in (Path(parent, name) for name in sorted(names)):
                if pattern.fullmatch(file.relative_to(start).as_posix()) and file.is_file():
                    yield self._plans[0].readable_path(str(file))


def _parsed(file: Path, text: str, caller: Frame, variables: Part | None) -> Part:
    above: Frame | None = caller
    while above:
        if above.template == file:
            raise FixRejected(f"the template {file.name} may render itself")
        above = above.caller
    try:
        template = parse_template(text)
    except ParseError as error:
        raise FixRejected(f"{file.name} may be a template, and cannot be read") from error
    frame = Frame(caller.module, caller)
    frame.template = file
    frame.read(template)
    frame.addresses.clear()
    for found in references(template):
        name = next(node for node in found.node.walk() if isinstance(node, nodes.Name))
        if variables:
            frame.bound[name] = variables._replace(steps=(name.name,))
    return Part(template, frame)
