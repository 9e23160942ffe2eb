from decimal import Decimal

import pytest
from hypothesis import given, strategies

from hcl_cst import build, parse, parse_expression
from hcl_cst.nodes import Name, SplatItem, Text
from hcl_cst.substitution import Substitution

E = parse_expression
HEREDOC = "<<EOT\n  text\nEOT\n"


def replacing(name, text):
    return lambda node: E(text) if isinstance(node, Name) and node.name == name else None


@pytest.mark.parametrize(
    ("template", "part", "expected"),
    [
        ("x * 2", "a + b", "(a + b) * 2"),
        ("x + 2", "a + b", "a + b + 2"),
        ("2 - x", "a - b", "2 - (a - b)"),
        ("x || y", "a && b", "a && b || y"),
        ("!x", "a == b", "!(a == b)"),
        ("!x", "a[*].b", "!a[*].b"),
        ("x ? 1 : 0", "a ? b : c", "(a ? b : c) ? 1 : 0"),
        ("y ? 1 : x", "a ? b : c", "y ? 1 : a ? b : c"),
        ("x.id", "a ? b : c", "(a ? b : c).id"),
        ("x[0]", "a[*].id", "(a[*].id)[0]"),
        ("x[0]", "a.*.id", "a.*.id[0]"),
        ("x.id", "a.*.b", "(a.*.b).id"),
        ("x[*].id", "-a", "(-a)[*].id"),
        ("y[x]", "a ? b : c", "y[a ? b : c]"),
        ("f(x)", "a ? b : c", "f(a ? b : c)"),
        ("[x]", "for", "[(for)]"),
        ("{ (x) = 1 }", "a.b", "{ (a.b) = 1 }"),
        ("{ (x) = 1 }", '"a-${b}"', '{ "a-${b}" = 1 }'),
        ("{ x = x }", "a", "{ x = a }"),
        ("{ y = x }", "a ?\nb : c", "{ y = (a ?\nb : c) }"),
        ("{ y = x }", "f(\na\n)", "{ y = f(\na\n) }"),
        ("[x]", "a ?\nb : c", "[a ?\nb : c]"),
        ("f(x, 1)", HEREDOC, f"f({HEREDOC}, 1)"),
        ("{ y = x }", HEREDOC, f"{{ y = {HEREDOC} }}"),
        ("{\ny = x\n}", HEREDOC, f"{{\ny = {HEREDOC}}}"),
        ("f(x)", "[\n  1, # one\n]", "f([\n  1, # one\n])"),
        ('"a-${x}"', '"b-${c}"', '"a-b-${c}"'),
        ('"a-${x}"', '""', '"a-"'),
        ('"${x}${y}"', '""', '"${""}${y}"'),
        ('"${x}{y}"', '"$"', '"$${y}"'),
        ('"${x}${y}"', '"a$"', '"a${"$"}${y}"'),
        ('"%${x}"', '"{y}"', '"%%{y}"'),
        ('"${y ~} ${x}"', '" a"', '"${y ~} ${" a"}"'),
        ('"%{if y}${x}%{endif}"', '"a"', '"%{if y}${"a"}%{endif}"'),
        ('"%{if x}a%{endif}"', "b || c", '"%{if b || c}a%{endif}"'),
        ("<<E\n${x}\nE", '"a\\n"', '<<E\n${"a\\n"}\nE'),
    ],
)
def test_a_part_keeps_its_meaning(template, part, expected):
    assert build.expression(template, x=E(part)).text == expected


def test_strings_rename():
    made = build.expression(
        "{ for k, v in source : k => v.attr }", source=E("f(k)"), k="name", v="net", attr="id"
    )
    assert made.text == "{ for name, net in f(k) : name => net.id }"
    assert build.expression("{ k = a.k }", k="a b").text == '{ "a b" = a["a b"] }'
    assert build.expression("[a, b]", a=E("b"), b=E("a")).text == "[b, a]"


@pytest.mark.parametrize("name", ["a b", "", "true", "1) + (2"])
def test_a_name_must_be_one(name):
    with pytest.raises(ValueError):
        build.expression("x", x=name)


def test_block():
    made = build.block(
        '# Why.\nvariable "name" {\n  key = value\n}',
        name='a"${b}',
        key="default",
        value=E('"${c}"'),
    )
    assert made.code == '# Why.\nvariable "a\\"$${b}" {\n  default = c\n}\n'
    with pytest.raises(ValueError, match="exactly one block"):
        build.block("a = 1")


def test_transform():
    node = E("f(\n  # why\n  a,\n  b * a\n)")
    assert build.transform(node, lambda _: None) is node
    assert build.transform(node, replacing("a", "a + 1")).text == (
        "f(\n  # why\n  a + 1,\n  b * (a + 1)\n)"
    )
    block = parse("# Above.\nb {\n  c = a # beside\n}\n").body.blocks[0]
    assert (
        Substitution(replacing("a", "1")).transform(block).code
        == "# Above.\nb {\n  c = 1 # beside\n}\n"
    )


def test_replacements_do_not_run_into_their_neighbours():
    node = E("[for x in[1]:f(x)-1]")
    made = build.substitute(node, {node.source: E("a"), node.value.left: E("b")})
    assert made.text == "[for x in a:b -1]"


def test_a_legacy_index_gets_brackets():
    node = E("a.0.id")
    assert build.substitute(node, {node.source.key: E("k")}).text == "a[k].id"


def test_parts_of_a_splat():
    splat = E("a[*].b[k]")
    item = next(node for node in splat.walk() if isinstance(node, SplatItem))
    assert build.substitute(splat.each, {item: E("v")}).text == "v.b[k]"
    each = build.transform(splat.each, replacing("k", "0"))
    assert build.substitute(splat, {splat.each: each}).text == "a[*].b[0]"
    assert build.substitute(splat, {splat.each: build.attribute_of(item, "c")}).text == "a[*].c"
    with pytest.raises(ValueError, match="each element"):
        build.substitute(splat, {splat.each: E("v")})


def test_literals():
    value = [None, True, -3, Decimal("1.50"), "${a}\n\x01", {"for": {}}, {"a": 1}]
    assert build.literal(value).text == (
        '[null, true, -3, 1.50, "$${a}\\n\\u0001", { "for" = {} }, { a = 1 }]'
    )
    with pytest.raises(ValueError, match="no literal"):
        build.literal(Decimal("Infinity"))


AWKWARD = strategies.text('$%{}"\\\n~a\x00é', max_size=6)


@given(strategies.lists(AWKWARD | strategies.none(), max_size=5))
def test_text_stays_text(parts):
    made = build.template_of(E("x") if part is None else part for part in parts)
    read = [
        part.value if isinstance(part, Text) else getattr(part.expression, "literal", "<x>")
        for part in made.parts
    ]
    assert "".join(read) == "".join("<x>" if part is None else part for part in parts)


def test_constructors():
    a, b = E("a"), E("b.c")
    assert build.call("provider::x::f", a, b, expands=True).text == "provider::x::f(a, b.c...)"
    assert build.tuple_of([a, b]).text == "[a, b.c]"
    assert build.object_of([("k", a), (E('"l"'), a), (b, a)]).text == (
        "{\n  k = a\n  l = a\n  (b.c) = a\n}"
    )
    assert build.object_of([("_0", a), ("1", b)], False).text == '{ _0 = a, "1" = b.c }'
    assert build.attribute_of(a, "na me").text == 'a["na me"]'
    assert build.template_of(["x-", E('"${a}-"'), b]).text == '"x-${a}-${b.c}"'
    assert build.for_expression(None, "v", a, b).text == "[for v in a : b.c]"
    assert build.for_expression("k", "v", a, b, E("k"), E("ok"), True).text == (
        "{ for k, v in a : k => b.c... if ok }"
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[a, b]", "{ x = a, y = b }"),
        ("[a, /* c */ b,]", "{ x = a, /* c */ y = b }"),
        (
            "[ # 0\n  a, # 1\n\n  # 2\n  b,\n  # 3\n]",
            "{ # 0\n  x = a # 1\n\n  # 2\n  y = b\n  # 3\n}",
        ),
        ("[\n  a, b\n]", "{\n  x = a, y = b\n}"),
        ("[\n  a\n  , b\n]", "{\n  x = a\n   y = b\n}"),
        ("[\n  a ?\n  1 : 2,\n  b\n]", "{\n  x = (a ?\n  1 : 2)\n  y = b\n}"),
    ],
)
def test_tuple_to_object(before, after):
    assert build.tuple_to_object(E(before), ["x", "y"]).text == after


def test_with_items():
    node = E("[\n  a, # 1\n  # 2\n  b,\n]")
    assert build.with_items(node, [E("c"), E("d")]).text == "[\n  c, # 1\n  # 2\n  d,\n]"
    assert build.with_items(node, node.items[1:]).text == "[\n  # 2\n  b,\n]"
    assert build.with_items(E("f(a...)"), [E("b"), E("c")]).text == "f(b, c...)"
    mapping = E("{\n  a = 1 # 1\n}")
    assert build.with_items(mapping, E("{ b = 2 }").items).text == "{\n  b = 2 # 1\n}"
    assert build.with_items(mapping, [*mapping.items, *E("{ b = 2 }").items]).text == (
        "{\n  a = 1 # 1\n  b = 2\n}"
    )
