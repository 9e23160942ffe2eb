import json

import pytest

from editing import Editing
from hcl_cst import build, parse_expression
from hcl_cst.substitution import Substitution

E = parse_expression


def start(text):
    edits = Editing(text, "main.tf.json")
    return edits, *edits.blocks


def resource(body):
    return {"resource": {"t": {"n": body}}}


@pytest.fixture(params=[(2, "\n"), (4, "\r\n"), ("\t", "\n"), (None, "\n")])
def dump(request):
    indent, newline = request.param
    return lambda value: (json.dumps(value, indent=indent) + "\n").replace("\n", newline)


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ('f("a\\"b")', '${f("a\\"b")}'),
        ('"a\\n$${b}-${c}"', "a\n$${b}-${c}"),
        ("<<-E\n  a\n  ${b}\n  E\n", "a\n${b}\n"),
        ("{\n  a = b # c\n  d = [\n e,\n ]\n}", "${{ a = b /* c */, d = [e] }}"),
        ("{ a = [1, null] }", {"a": [1, None]}),
        ("007", 7),
        ("-1", -1),
    ],
)
def test_a_new_value(dump, new, expected):
    edits, block = start(dump(resource({"type": "old", "b": 1})))
    edits.set_argument(block, "type", E(new))
    assert edits.apply() == dump(resource({"type": expected, "b": 1}))


def test_inside_a_string():
    text = r'{"locals": {"a" : "\u00e9 ${x * 2}\/${y}\/"}}'
    edits, block = start(text)
    parts = block.body.attributes["a"].value.parts
    edits.replace(parts[1].expression.left, E('a + f("b")'))
    edits.replace(parts[3].expression, E('"n-${z}"'))
    assert edits.apply() == r'{"locals": {"a" : "\u00e9 ${(a + f(\"b\")) * 2}/n-${z}\/"}}'


def test_arguments(dump):
    edits, block = start(dump(resource({"for_each": "${x}", "gone": 1, "depends_on": ["a.b"]})))
    attributes = block.body.attributes
    edits.rename(attributes["for_each"], "count")
    edits.replace(attributes["for_each"].value, E("n"))
    edits.remove(attributes["gone"])
    edits.replace(attributes["depends_on"].value.items[0], E("c.d"))
    edits.set_argument(block, "new", E("1"))
    expected = {"count": "${n}", "new": 1, "depends_on": ["c.d"]}
    assert edits.apply() == dump(resource(expected))


def test_nested_blocks(dump):
    edits, block = start(dump(resource({"lifecycle": {"check": {"a": 1}}})))
    edits.set_nested(block, "lifecycle", "ignore_changes", E("[a, b]"))
    edits.add_to_lifecycle(block, build.block("check {\na = b\n}"))
    edits.set_nested(block, "other", "c", E("true"))
    lifecycle = {"check": [{"a": 1}, {"a": "${b}"}], "ignore_changes": ["a", "b"]}
    assert edits.apply() == dump(resource({"lifecycle": lifecycle, "other": {"c": True}}))


def test_new_blocks_share_keys(dump):
    edits, first, _ = start(dump({"locals": {"a": 1}, "variable": {"v": {}}}))
    edits.insert(build.block("locals {\nb = c\n}"), after=first)
    edits.add_block(build.block('variable "w" {\ntype = map(string)\ndefault = {}\n}'))
    for key in "xy":
        edits.add_block(build.block("moved {\nfrom = a.b[0]\nto = a.b[k]\n}", k=build.literal(key)))
    assert edits.apply() == dump(
        {
            "locals": {"a": 1, "b": "${c}"},
            "variable": {"v": {}, "w": {"type": "map(string)", "default": {}}},
            "moved": [{"from": "a.b[0]", "to": f'a.b["{key}"]'} for key in "xy"],
        }
    )


def test_removing_the_last_block_takes_its_labels(dump):
    edits, block, _ = start(dump(resource({"a": 1}) | {"locals": {"b": 1}}))
    edits.remove(block)
    assert edits.apply() == dump({"locals": {"b": 1}})


def test_a_transformed_block_goes_back(dump):
    edits, block = start(dump(resource({"a": "${x}", "nested": [{"b": "${y}"}]})))
    edits.replace(
        block, Substitution({block.body.attributes["a"].value.sole: E("z")}.get).transform(block)
    )
    assert edits.apply() == dump(resource({"a": "${z}", "nested": [{"b": "${y}"}]}))


def test_json_nodes_are_arguments():
    value = {"a b": ["${x ? 1 : 2}", 'q"\n${y}', -1], "${k}": None, "c": "$${z}"}
    _, block = start(json.dumps({"locals": {"v": value}}))
    node = block.body.attributes["v"].value
    assert build.call("f", node).text == (
        'f({ "a b" = [x ? 1 : 2, "q\\"\\n${y}", -1], (k) = null, c = "$${z}" })'
    )
    items = node.items[0].value
    assert build.expression("e + 1", e=items.items[0]).text == "(x ? 1 : 2) + 1"
    assert build.template_of(["a", items.items[1]]).text == '"aq\\"\\n${y}"'
    assert (
        build.tuple_to_object(items, "abc").text == '{ a = x ? 1 : 2, b = "q\\"\\n${y}", c = -1 }'
    )
