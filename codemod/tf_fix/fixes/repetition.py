"""The ways to fix a `for_each` or a `count`, best first."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from tf_fix.analysis.analyzer import Analyzer
from tf_fix.analysis.rule import Detection
from tf_fix.fixes import call_keys, index, known_value, static_keys
from tf_fix.fixes.attempts import Way, attempts
from tf_fix.fixes.candidates import Candidate
from tf_fix.fixes.draft import Style

_NEAT = [Style(qualifying=level) for level in range(3)]
_CAREFUL = [Style(neat=False, qualifying=level) for level in range(3)]
_SHORT_NAMES = [_NEAT[0], _CAREFUL[0], _NEAT[1], _CAREFUL[1]]
_FOR_SIZES = [_NEAT[0], _CAREFUL[1], _CAREFUL[2]]


def _with(styles: Iterable[Style], **changes: bool) -> list[Style]:
    return [style._replace(**changes) for style in styles]


def _known_value(*styles: Style, may_be_partial: bool = False) -> list[Way]:
    return [Way("known-value", known_value.rewrite, style, may_be_partial) for style in styles]


def _static_keys(*styles: Style) -> list[Way]:
    return [Way("static-keys", static_keys.rewrite, style) for style in styles]


_KEEPING_ADDRESSES = [
    *_known_value(*_FOR_SIZES, *_with(_FOR_SIZES[:2], anchored=True)),
    *_known_value(Style(guarded=True), Style(by_entries=True)),
    *_known_value(*_with(_FOR_SIZES, rebuilding=True)),
]
_CHANGING_KEYS = [
    *(Way("static-keys", call_keys.rewrite, style) for style in _with(_NEAT[:2], at_calls=True)),
    *_static_keys(*_SHORT_NAMES, *_with([_NEAT[0], _CAREFUL[2]], guarded=True)),
    *_known_value(_NEAT[0], _CAREFUL[2], may_be_partial=True),
    *_known_value(*_with(_SHORT_NAMES[:3], by_entries=True), may_be_partial=True),
    Way("index", index.rewrite),
    *_static_keys(*_with(_SHORT_NAMES, opt_in=True)),
    *_static_keys(*_with([*_SHORT_NAMES, _NEAT[2], _CAREFUL[2]], rebuilding=True)),
    *_static_keys(*_with(_NEAT, rebuilding=True, positional=True)),
]


def propose(analyzer: Analyzer, detections: Sequence[Detection]) -> Iterator[Candidate]:
    block = detections[0].declaration
    has_keys = "for_each" in block.attributes and block.kind != "import"
    return attempts(analyzer, detections, _KEEPING_ADDRESSES + _CHANGING_KEYS * has_keys)
