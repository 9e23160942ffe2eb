import pytest

from hcl_cst import parse, parse_expression

E = parse_expression


def test_nodes_are_immutable_and_compare_by_identity():
    left, right = E("a + a").children()
    assert left != right and len({left, right}) == 2
    for field in ("name", "elements", "anything"):
        with pytest.raises(AttributeError):
            setattr(left, field, "b")


def test_an_item_owns_the_comments_above_it_and_at_the_end_of_its_line():
    first, second = parse("# one\r\na = /* two */ 1 // three\r\n\r\n# four\r\nb = 2").body.items
    assert first.comments() == ["# one", "/* two */", "// three"]
    assert (second.trivia, second.text) == ("\r\n# four\r\n", "b = 2")


@pytest.mark.parametrize(
    ("text", "changes", "expected"),
    [
        ("a /* b */ + c", {"operator": "-", "right": E("d")}, "a /* b */ - d"),
        ("a * b", {"right": E("c + d")}, "a * (c + d)"),
        ("a + b + c", {"operator": "*"}, "(a + b) * c"),
        ("a.b", {"source": E("c[*].d"), "name": "e"}, "(c[*].d).e"),
        ("f(a)", {"name": "p::g", "arguments": [E("b"), E("c")]}, "p::g(b, c)"),
        ("f()", {"arguments": [E("b"), E("c")]}, "f(b, c)"),
        ("f(a...)", {"arguments": []}, "f()"),
        ("[\n  a,\n]", {"items": [E("b"), E("c")]}, "[\n  b,\n  c,\n]"),
        ("[a]", {"items": [E("<<E\nE\n"), E("c")]}, "[<<E\nE\n, c]"),
        ("[for v in s : v]", {"key_name": "k", "condition": E("c")}, "[for k, v in s : v if c]"),
        ("[for k, v in s : v if c]", {"key_name": None, "condition": None}, "[for v in s : v]"),
        ("[for k, v in s : v]", {"value_name": "w", "value": E("w")}, "[for k, w in s : w]"),
        ('"a${b}"', {"parts": E('"c"').parts}, '"c"'),
    ],
)
def test_with_changes(text, changes, expected):
    node = E(text)
    assert node.with_changes(**changes).code == expected
    assert node.code == text


def test_changing_the_branches_of_a_directive():
    (choice,) = E('"%{ if a }b%{ endif }"').parts
    changed = choice.with_changes(if_true=[], if_false=choice.if_true)
    assert changed.code == "%{ if a }%{ else }b%{ endif }"


def test_changing_a_block():
    (block,) = parse("a b c {\n  # one\n  d = 1\n  # two\n  e = 2\n}\n").body.items
    body = block.body.with_changes(items=block.body.items[1:])
    changed = block.with_changes(labels=["b", '"${'], body=body)
    assert changed.code == 'a b "\\"$${" {\n  # two\n  e = 2\n}\n'


def test_a_value_that_spans_lines_is_put_in_parentheses():
    (attribute,) = parse("a = 1\n").body.items
    assert attribute.with_changes(value=E("b\n+ c")).code == "a = (b\n+ c)\n"


@pytest.mark.parametrize(
    ("text", "changes", "error"),
    [
        ("a", {"name": "b c"}, ValueError),
        ("-a", {"operator": "+"}, ValueError),
        ("-a", {"operand": "b"}, TypeError),
        ("a", {"colour": 1}, AttributeError),
    ],
)
def test_bad_changes_are_refused(text, changes, error):
    with pytest.raises(error):
        E(text).with_changes(**changes)
