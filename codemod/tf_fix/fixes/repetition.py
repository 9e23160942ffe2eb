"""The ways to fix a `for_each` or a `count`, best first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tf_fix.fixes import call_keys, index, known_value, static_keys
from tf_fix.fixes.attempts import Way, attempts
from tf_fix.fixes.draft import Style
from tf_fix.fixes.proposal import Proposal
from tf_fix.rules.rule import Detection
from tf_fix.rules.survey import Survey

_PLAIN, _CAREFUL = Style(), Style(neat=False, qualifying=2)
_GUARDED = Style(guarded=True)
_KEEPING_ADDRESSES = [
    Way("known-value", known_value.rewrite, style)
    for style in (
        _PLAIN,
        Style(neat=False, qualifying=1),
        _CAREFUL,
        Style(anchored=True),
        _GUARDED,
        Style(by_entries=True),
        Style(rebuilding=True),
        _CAREFUL._replace(rebuilding=True),
    )
]
_BY_NAME = [Style(neat, qualifying) for qualifying in range(3) for neat in (True, False)]
_REBUILDING = [style._replace(rebuilding=True) for style in _BY_NAME]
_BY_POSITION = [Style(True, level, positional=True, rebuilding=True) for level in range(3)]
_BY_ENTRIES = [style._replace(by_entries=True) for style in _BY_NAME[:3]]
_CHANGING_KEYS = [
    *(
        Way("static-keys", call_keys.rewrite, style._replace(at_calls=True))
        for style in _BY_NAME[:4:2]
    ),
    *(
        Way("static-keys", static_keys.rewrite, style)
        for style in (*_BY_NAME[:4], _GUARDED, _CAREFUL._replace(guarded=True))
    ),
    *(Way("known-value", known_value.rewrite, style, True) for style in (_PLAIN, _CAREFUL)),
    *(Way("known-value", known_value.rewrite, style, True) for style in _BY_ENTRIES),
    Way("index", index.rewrite),
    *(Way("static-keys", static_keys.rewrite, s._replace(opt_in=True)) for s in _BY_NAME[:4]),
    *(Way("static-keys", static_keys.rewrite, style) for style in (*_REBUILDING, *_BY_POSITION)),
]


def propose(survey: Survey, detections: Sequence[Detection]) -> Iterator[Proposal]:
    block = detections[0].declaration
    has_keys = "for_each" in block.attributes and block.kind != "import"
    return attempts(survey, detections, _KEEPING_ADDRESSES + _CHANGING_KEYS * has_keys)
