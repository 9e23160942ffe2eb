"""What must hold of every text, for the tests, the corpus check and the fuzzer."""

import json

from hcl_cst import ParseError, nodes, parse, parse_template
from hcl_cst.json.syntax import parse_json
from hcl_cst.lazy.outline import parse_lazily

BLOCK_LABELS = {"resource": 2, "data": 2, "module": 1, "variable": 1, "output": 1, "locals": 0}
_FIELDS = (
    *("name", "type", "labels", "value", "operator", "literal", "literal_key", "expands"),
    *("groups", "key_name", "value_name", "key", "condition", "source", "if_true", "if_false"),
)


def describe(tree):
    """All that can be seen of a tree, in a form that compares by value."""
    described = []
    for node in tree.walk():
        kind = next(c.__name__ for c in type(node).__mro__ if c.__name__ in nodes.__all__)
        fields = [_plain(getattr(node, field, None)) for field in _FIELDS]
        described.append((kind, node.start, node.end, fields))
    return described, [tuple(token) for token in tree.tokens()]


def _plain(value):
    if isinstance(value, tuple):
        return [_plain(each) for each in value]
    return (value.start, value.end) if isinstance(value, nodes.Node) else value


def _outcome(read, text):
    try:
        return describe(read(text))
    except ParseError as error:
        assert 0 <= error.offset <= len(text) and error.line >= 1 and error.column >= 1
        return None


def check_native(text):
    """Whether it parses. Both parsers must agree on that, and on the tree."""
    outcome = _outcome(parse, text)
    assert _outcome(parse_lazily, text) == outcome
    if outcome is None:
        return False
    assert "".join(trivia + word for _, word, trivia, _, _ in outcome[1]) == text
    for tree in (parse(text), parse_lazily(text)):
        _check_offsets(tree, text)
    return True


def check_template(text):
    if _outcome(parse_template, text) is None:
        return False
    _check_offsets(parse_template(text), text)
    return True


def _check_offsets(tree, text):
    assert tree.code == text
    for node in tree.walk():
        assert text[node.start : node.end] == node.text


def check_json(text):
    """Whether it parses. If it does, Python's own reader must find the same strings."""
    if _outcome(lambda text: parse_json(text, BLOCK_LABELS), text) is None:
        return False
    json.loads(text.removeprefix("\ufeff"), parse_int=str)
    tree = parse_json(text, BLOCK_LABELS)
    assert tree.code == text
    for node in tree.walk():
        written = text[node.start : node.end]
        assert written == node.text or json.loads(f'"{written}"') == node.text
    return True
