"""One project's analysis, kept up to date as its buffers change."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from hcl_cst import ParseError
from hcl_cst.json.syntax import JsonBlock
from tf_fix.analysis.analyzer import Analysis, Analyzer
from tf_fix.findings import Finding, Identity, Location, Problem
from tf_fix.pipeline import open_analyzer
from tf_fix.pipeline.baseline import read_baseline
from tf_fix.pipeline.describing import findings_in, problem_of
from tf_fix.pipeline.options import Options
from tf_fix.workspace.sources import SourceError, SourceFile, read_text
from tf_fix.workspace.workspace import is_configuration


class PlacedFinding(NamedTuple):
    finding: Finding
    calls: tuple[Location, ...]
    """The module calls that lead to it, outermost first."""

    @property
    def places(self) -> tuple[Location, ...]:
        """Where it is shown."""
        return (self.finding.location, *self.calls[:1])


class RootReport(NamedTuple):
    analysis: Analysis
    placed: tuple[PlacedFinding, ...]
    problems: tuple[Problem, ...]


class LiveProject:
    def __init__(self, folder: Path, options: Options) -> None:
        self.reports: dict[Path, RootReport] = {}
        """By root. One stays until its root has been analysed again."""
        self._options = options._replace(paths=(folder,), mode="find")
        self._buffers: dict[Path, str] = {}
        """For a buffer that is half typed, its last text that was not."""
        self._analyzer: Analyzer | None = None
        self._roots: dict[Path, list[Path]] = {}
        self._accepted: frozenset[Identity] = frozenset()

    def forget_disk(self) -> None:
        self._analyzer = None

    def update(self, buffers: Mapping[Path, str]) -> None:
        """Take in all the open buffers. Raises SourceError if the project cannot be opened."""
        for path in self._buffers.keys() - buffers.keys():
            if not _is_saved(path, self._buffers.pop(path)):
                self._analyzer = None
        for path, text in buffers.items():
            if text != self._buffers.get(path):
                self._take(path, text)
        if self._analyzer is None:
            analyzer = open_analyzer(self._options._replace(buffers=self._buffers))
            self._accepted = read_baseline(analyzer.project.settings.baseline)
            self._analyzer, self._roots = analyzer, {}

    def _take(self, path: Path, text: str) -> None:
        earlier, is_held = self._analyzer, path in self._buffers
        later = earlier.with_changes({path: text}) if earlier else None
        file = later.workspace.file(path) if later else SourceFile(path, text)
        try:
            file.parse_fully(earlier.workspace.file(path) if earlier and is_held else None)
        except SourceError:
            return
        self._buffers[path] = text
        self._analyzer = later if earlier and _fits(earlier, file) else None

    @property
    def analyzer(self) -> Analyzer:
        assert self._analyzer, "update() comes first"
        return self._analyzer

    def text_of(self, path: Path) -> str | None:
        """As it is analysed."""
        try:
            return self._analyzer.workspace.file(path).text if self._analyzer else None
        except SourceError:
            return None

    def roots_for(self, path: Path) -> list[Path]:
        """Those that a file matters to: first the ones that have findings in it, then the nearest."""
        folder, project = path.parent, self.analyzer.project
        if folder not in self._roots:
            units = project.repository.units.items()
            deployed = (source for source, us in units if any(u.folder == folder for u in us))
            own = [folder] if folder in project.repository.folders else []
            roots = project.roots_using([*own, *deployed]) + own * project.settings.library
            included = (root for root in roots if not project.is_excluded(root, is_folder=True))
            self._roots[folder] = list(dict.fromkeys(included))
        return sorted(
            self._roots[folder], key=lambda r: (not self.shows(r, path), r != folder, len(r.parts))
        )

    def shows(self, root: Path, path: Path) -> bool:
        placed = self.reports[root].placed if root in self.reports else ()
        return any(place.path == path for found in placed for place in found.places)

    def keep_only(self, roots: Iterable[Path]) -> None:
        self.reports = {root: self.reports[root] for root in roots if root in self.reports}

    def analyse(self, root: Path) -> None:
        analysis = self.analyzer.analysis(root)
        if root not in self.reports or self.reports[root].analysis is not analysis:
            placed = (
                PlacedFinding(finding, tuple(_calls(analysis, finding))[::-1])
                for finding in findings_in(self.analyzer, root)
                if finding.identity not in self._accepted
            )
            problems = map(problem_of, analysis.problems.values())
            self.reports[root] = RootReport(analysis, tuple(placed), tuple(problems))


def _calls(analysis: Analysis, finding: Finding) -> Iterator[Location]:
    for instance in analysis.detections[finding.rule, finding.address][0].instance.ancestry():
        if instance.parent and instance.call:
            block = instance.call.block
            name = block.members[-1].key if isinstance(block, JsonBlock) else block.children()[0]
            file = instance.call.file
            yield Location(file.path, *file.position(name.start), *file.position(name.end))


def _is_saved(path: Path, text: str) -> bool:
    try:
        return read_text(path) == text
    except SourceError:
        return False


def _fits(analyzer: Analyzer, file: SourceFile) -> bool:
    """Whether the project's roots and deployments stay as they were worked out."""
    try:
        if file.path.name not in analyzer.workspace.names_in(file.path.parent):
            return False
        earlier = analyzer.workspace.file(file.path)
        if earlier.text == file.text:
            return True
        return is_configuration(file.path.name) and _outline(earlier) == _outline(file)
    except (SourceError, ParseError):
        return False


def _outline(file: SourceFile) -> list[object]:
    body = file.tree.body
    sources = (
        (call.labels, call.body.attributes.get("source")) for call in body.blocks_of("module")
    )
    calls = [(labels, source and source.value.text) for labels, source in sources]
    return [*calls, *(block.text for block in body.blocks_of("terraform"))]
