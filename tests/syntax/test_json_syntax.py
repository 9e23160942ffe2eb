import json

import pytest

from hcl_cst import ParseError, nodes, parse_expression
from hcl_cst.json.syntax import parse_json
from syntax_checks import BLOCK_LABELS, check_json

TEXT = r"""{
  "//": "a comment",
  "resource": {"a": {
    "b": {"//": 1, "count": "\u00e9\ud83d\ude00${f(\"x\\n\", y)}", "n": [-1, 2.5, null, {"${k}": true}]},
    "c": [{"dynamic": {"d": {"content": [{}, {}]}}}, {}]
  }},
  "locals": [{"e": "$${f}"}, null, {"g": "${"}],
  "other": 1
}
"""


@pytest.fixture
def file():
    return parse_json(TEXT, BLOCK_LABELS)


def test_it_prints_back_with_right_offsets():
    assert check_json(TEXT)
    assert check_json("\ufeff" + TEXT.replace("\n", "\r\n"))
    assert check_json('[{"locals": {}}, {"a": "\ufeff${b}"}]')


def test_blocks_and_attributes(file):
    found = [(block.type, *block.labels) for block in file.body.blocks]
    assert found == [("resource", "a", "b"), *[("resource", "a", "c")] * 2, *[("locals",)] * 2]
    assert list(file.body.attributes) == ["other"]
    assert list(file.body.blocks[0].body.attributes) == ["count", "n"]
    assert file.body.is_json


def test_nested_blocks_keep_their_identity(file):
    body = file.body.blocks[1].body
    (dynamic,) = body.blocks_of("dynamic", 1)
    assert dynamic.labels == ("d",)
    assert body.blocks_of("dynamic", 1) == [dynamic]
    assert len(dynamic.body.blocks_of("content")) == 2
    assert file.body.blocks_of("locals") == file.body.blocks[3:]


def test_values(file):
    *numbers, mapping = file.body.blocks[0].body.attributes["n"].value.items
    assert [number.value for number in numbers] == [-1, 2.5, None]
    assert mapping.items[0].key.sole.name == "k"
    assert [b.body.items[0].value.literal for b in file.body.blocks[3:]] == ["${f}", "${"]


def test_an_expression_in_a_string_is_hcl(file):
    string = file.body.blocks[0].body.attributes["count"].value
    call = string.parts[1].expression
    assert call.text == 'f("x\\n", y)'
    assert TEXT[call.start : call.end] == r"f(\"x\\n\", y)"


def test_a_changed_string_is_escaped_again(file):
    string = file.body.blocks[0].body.attributes["count"].value
    part = string.parts[1].with_changes(expression=parse_expression('g("z")'))
    assert json.loads(string.with_changes(parts=[part]).code) == '${g("z")}'


def test_literal_strings():
    value = parse_json('{"a": "${b} $${c}"}', {}, literal_strings=True).body.items[0].value
    assert type(value) is nodes.Template and value.literal == "${b} $${c}"


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        ("", 1, "expected a JSON value"),
        ("null", 1, "expected a JSON object"),
        ('{"a": 1,}', 9, "expected a name in double quotes"),
        ('{"a": [1,]}', 10, "expected a JSON value"),
        ('{"a" 1}', 6, "expected `:`"),
        ('{"a": 01}', 8, "expected `,` or `}`"),
        ('{"a": "\\x"}', 8, "escapes"),
        ("{} // b", 4, "cannot be used here"),
        ("{} {}", 4, "expected the end of the text"),
        ('{"resource": {"a": 1}}', 20, "the labels of blocks"),
        ('{"locals": {"a": 1, "a": 2}}', 21, "already set"),
        ("[" * 501, 501, "nested more than"),
        ("<<<<<<< HEAD", 1, "merge-conflict"),
    ],
)
def test_errors(text, column, words):
    with pytest.raises(ParseError) as caught:
        parse_json(text, BLOCK_LABELS)
    assert caught.value.column == column
    assert words in caught.value.message
