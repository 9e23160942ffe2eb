import json

import pytest

from hcl_cst import build, parse_expression
from hcl_cst.editor import Editor
from hcl_cst.json_syntax import parse_json

E = parse_expression
LABELS = {"resource": 2, "variable": 1, "locals": 0, "moved": 0}
BARE = ("depends_on", "ignore_changes", "from", "to", "variable.type")


def start(text):
    file = parse_json(text, LABELS)
    return Editor(file, BARE), *file.body.blocks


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
    editor, block = start(dump(resource({"type": "old", "b": 1})))
    editor.set_attribute(block, "type", E(new))
    assert editor.apply() == dump(resource({"type": expected, "b": 1}))


def test_inside_a_string():
    text = r'{"locals": {"a" : "\u00e9 ${x * 2}\/${y}\/"}}'
    editor, block = start(text)
    parts = block.body.attributes["a"].value.parts
    editor.replace(parts[1].expression.left, E('a + f("b")'))
    editor.replace(parts[3].expression, E('"n-${z}"'))
    assert editor.apply() == r'{"locals": {"a" : "\u00e9 ${(a + f(\"b\")) * 2}/n-${z}\/"}}'


def test_arguments(dump):
    editor, block = start(dump(resource({"for_each": "${x}", "gone": 1, "depends_on": ["a.b"]})))
    attributes = block.body.attributes
    editor.rename_attribute(attributes["for_each"], "count")
    editor.set_attribute(block, "count", E("n"))
    editor.remove(attributes["gone"])
    editor.replace(attributes["depends_on"].value.items[0], E("c.d"))
    editor.set_attribute(block, "new", E("1"), comment="Why.")
    editor.set_attribute(block, "top", E("2"), first=True)
    expected = {"top": 2, "count": "${n}", "//": "Why.", "new": 1, "depends_on": ["c.d"]}
    assert editor.apply() == dump(resource(expected))


def test_nested_blocks(dump):
    editor, block = start(dump(resource({"lifecycle": {"check": {"a": 1}}})))
    editor.add_to_nested(block, "lifecycle", ("ignore_changes", E("[a, b]")))
    editor.add_to_nested(block, "lifecycle", build.block("check {\na = b\n}"))
    editor.add_to_nested(block, "other", ("c", E("true")))
    lifecycle = {"check": [{"a": 1}, {"a": "${b}"}], "ignore_changes": ["a", "b"]}
    assert editor.apply() == dump(resource({"lifecycle": lifecycle, "other": {"c": True}}))


def test_new_blocks_share_keys(dump):
    editor, first, _ = start(dump({"locals": {"a": 1}, "variable": {"v": {}}}))
    editor.insert_block(build.block("locals {\nb = c\n}"), after=first)
    editor.add_block(build.block('variable "w" {\ntype = map(string)\ndefault = {}\n}'))
    for key in "xy":
        editor.add_block(
            build.block("moved {\nfrom = a.b[0]\nto = a.b[k]\n}", k=build.literal(key))
        )
    assert editor.apply() == dump(
        {
            "locals": {"a": 1, "b": "${c}"},
            "variable": {"v": {}, "w": {"type": "map(string)", "default": {}}},
            "moved": [{"from": "a.b[0]", "to": f'a.b["{key}"]'} for key in "xy"],
        }
    )


def test_removing_the_last_block_takes_its_labels(dump):
    editor, block, _ = start(dump(resource({"a": 1}) | {"locals": {"b": 1}}))
    editor.remove(block)
    assert editor.apply() == dump({"locals": {"b": 1}})


def test_a_transformed_block_goes_back(dump):
    editor, block = start(dump(resource({"a": "${x}", "nested": [{"b": "${y}"}]})))
    editor.replace(block, build.substitute(block, {block.body.attributes["a"].value.sole: E("z")}))
    assert editor.apply() == dump(resource({"a": "${z}", "nested": [{"b": "${y}"}]}))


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
