from decimal import Decimal

import pytest

from hcl_cst import nodes, parse, parse_expression
from syntax_checks import check_native

ACCEPTED = [
    "",
    "# only a comment",
    "\ufeffa = 1\r\n\tb\t=\t2 # c\r\n",
    "a = /* c */ 2",
    "/* a */ b /* c */ d /* e */ { /* f */ } // g\n",
    "a = <<E\nE\n",
    "a = <<-E\r\n  b\r\n  E  \r\n",
    "a = [<<E\nb\nE\n, 1]\n",
    "a = {\n  b = <<E\n${<<F\nE\nF\n}\nE\n  c = 1\n}\n",
    'a = "${~ x ~}"',
    'a = "${\n  x # }"\n}"',
    'a = "${{ b = "}" }.b}$${ %%{ $ % $$${"',
    "a = {for k, v in b : k\n => v\n ...\n if\n v}",
    "a = {\n  # why\n  for k in b : k => k\n}",
    "a = (b\n - c\n .d\n [0]\n ? e\n : f)",
    'a = { b = 1, c : 2,\n\n  (d) = 3\n  "e" = 4, }',
    "a = provider::b::c(d, e...)",
    "a = f(\n  1,\n  2,\n)",
    "größe = 名前.é-1",
    "for = in\nif = [for in in in : if if if]\nelse { endif = a[for] }\n",
    "a = [for b in c.* : b.* if b]",
    "a = { if = 1, in = 2, for = 3, null = 4 }",
    'a b "c" "" "\\"" {}\nd { e = {\n  f = 1\n} }',
    "a = 1e3 + 1.5E-2 + 007",
    "a { # b\n\n  # c\n}\n\n# d",
    "a {\n" * 8 + "b = 1\n" + "}\n" * 8,
]


def shape(node):
    """The expression with brackets around each operation."""
    match node:
        case nodes.Binary():
            return f"({shape(node.left)} {node.operator} {shape(node.right)})"
        case nodes.Unary():
            return f"({node.operator}{shape(node.operand)})"
        case nodes.Conditional():
            return f"({shape(node.condition)} ? {shape(node.if_true)} : {shape(node.if_false)})"
        case nodes.GetAttr():
            return f"{shape(node.source)}.{node.name}"
        case nodes.Index():
            return f"{shape(node.source)}[{shape(node.key)}]"
        case nodes.Splat():
            return f"map({shape(node.source)}, {shape(node.each)})"
        case nodes.SplatItem():
            return "_"
    return node.text


@pytest.mark.parametrize("text", ACCEPTED)
def test_valid_text_prints_back(text):
    assert check_native(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a || b && c == d < e + f * -g", "(a || (b && (c == (d < (e + (f * (-g)))))))"),
        ("a - b - c", "((a - b) - c)"),
        ("a-b -c", "(a-b - c)"),
        ("!a.b == c", "((!a.b) == c)"),
        ("a ? b ? c : d : e ? f : g", "(a ? (b ? c : d) : (e ? f : g))"),
        ("a.0.1.b", "a[0][1].b"),
        ("a[*]", "map(a, _)"),
        ("a[*].b[0].c", "map(a, _.b[0].c)"),
        ("a.*.b.0[1].c", "map(a, _.b[0])[1].c"),
        ("a[*].b[*].c", "map(a, map(_.b, _.c))"),
        ("a[*].b.*.c[0]", "map(a, map(_.b, _.c)[0])"),
        ("a.*.b[*].c", "map(map(a, _.b), _.c)"),
    ],
)
def test_grouping(text, expected):
    assert shape(parse_expression(text)) == expected


@pytest.mark.parametrize(
    ("text", "value"),
    [("null", None), ("true", True), ("12", 12), ("0.1", Decimal("0.1")), ("1e2", Decimal(100))],
)
def test_literals(text, value):
    found = parse_expression(text).value
    assert (found, type(found)) == (value, type(value))


def test_an_integer_may_have_thousands_of_digits():
    assert parse_expression("1" + "0" * 5000).value == Decimal("1e5000")


def test_calls():
    call = parse_expression("a :: b::c(1, d...)")
    assert (call.name, [a.text for a in call.arguments], call.expands) == (
        "a::b::c",
        ["1", "d"],
        True,
    )
    assert not parse_expression("f()").expands


def test_object_keys():
    items = parse_expression('{a = 1, "b" = 2, (c) = 3, "${d}" = 4, true = 5}').items
    assert [item.literal_key for item in items] == ["a", "b", None, None, "true"]
    assert type(items[0].key) is nodes.BareKey


def test_for_expressions():
    full = parse_expression("{for k, v in s : a => b... if c}")
    parts = (full.source, full.key, full.value, full.condition)
    assert [part.text for part in parts] == ["s", "a", "b", "c"]
    assert (full.key_name, full.value_name, full.groups) == ("k", "v", True)
    bare = parse_expression("[for v in s : b]")
    assert (bare.key_name, bare.key, bare.condition, bare.groups) == (None, None, None, False)
    assert (bare.value_name, bare.value.text) == ("v", "b")


def test_bodies():
    body = parse('a = 1\nb c "d\\n" {\n  e = 2\n}\nf {}\nb {}\n').body
    assert list(body.attributes) == ["a"]
    assert [block.type for block in body.blocks] == ["b", "f", "b"]
    assert [block.labels for block in body.blocks_of("b")] == [("c", "d\n"), ()]
    assert body.items[1].body.attributes["e"].value.value == 2


def test_a_long_chain_of_operators_needs_no_recursion():
    text = "a = " + " || ".join(["b"] * 2000)
    file = parse(text)
    assert file.code == text
    assert sum(isinstance(node, nodes.Binary) for node in file.walk()) == 1999
    assert file.body.items[0].value.with_trivia("").code == text[4:]
