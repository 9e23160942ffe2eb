import pickle

import pytest

from hcl_cst import ParseError, parse, parse_expression
from hcl_cst.errors import MAX_DEPTH
from hcl_cst.positions import LineIndex
from syntax_checks import check_native


def error_in(text):
    with pytest.raises(ParseError) as caught:
        parse(text)
    return caught.value


@pytest.mark.parametrize(
    ("text", "line", "column", "words"),
    [
        ("a =\n  1\n", 1, 4, "expected an expression, but found the end of the line"),
        ("a = 1, b = 2\n", 1, 6, "expected the end of the line, but found `,`"),
        ("a = [1 2]\n", 1, 8, "expected `,` or `]`, but found `2`"),
        ("a = b\n  ? c : d\n", 2, 3, "but found `?`"),
        ("a = {b = 1\n, c = 2}\n", 2, 1, "but found `,`"),
        ("a = {for = 1}\n", 1, 10, "expected a name"),
        ("a = [for b in c : b => d]\n", 1, 21, "expected `]` or `if`"),
        ("a = f(b..., c)\n", 1, 11, "expected `)`"),
        ("a = b.*.c.*.d\n", 1, 11, "one `.*` cannot follow another"),
        ("a {\n  b = 1\n", 1, 3, "this `{` is never closed"),
        ("a = f(1,\n", 1, 6, "this `(` is never closed"),
        ("a {\n  b = 1 }\n", 2, 9, "expected the end of the line"),
        ("a { b = 1\n}\n", 1, 10, "expected `}`"),
        ("a { b {} }\n", 1, 7, "expected `=`"),
        ("}\n", 1, 1, "but found `}`"),
        ('a "${b}" {}\n', 1, 4, "but found `${`"),
        ("a = 1\nb = 2\na = 3\n", 3, 1, "`a` is already set"),
        ('a = "b\n"\n', 1, 5, "this string never ends"),
        ('a = "\\d"\n', 1, 6, "after a backslash"),
        ('a = "\\ud800"\n', 1, 6, "4 hex digits"),
        ('a = "\\U00110000"\n', 1, 6, "4 hex digits"),
        ('a = "${}"\n', 1, 8, "expected an expression"),
        ('a = "%{ if b }"\n', 1, 15, "`%{ endif }`"),
        ('a = "%{ if b }%{ endfor }"\n', 1, 18, "`endif`"),
        ("a = <<E\nb\n", 1, 5, "a line that holds only `E`"),
        ("a = <<E\nb\nE", 3, 2, "expected a newline after"),
        ("a = 1 /* b\n", 1, 7, "this comment never ends"),
        ("a = 'b'\n", 1, 5, "double quote"),
        ("a = \u201cb\u201d\n", 1, 5, "double quote"),
        ("a\xa0= 1\n", 1, 2, "U+00A0"),
        ("\ufeffa = @\n", 1, 5, "`@` cannot be used here"),
        ("a = 1\rb = 2\n", 1, 6, "U+000D"),
        ("a = 1e99999999999999999999\n", 1, 5, "exponent"),
        ("a {\n<<<<<<< HEAD\n  b = 1\n=======\n>>>>>>> c\n}\n", 2, 1, "merge-conflict"),
        ("a = [\n  1\n<<<<<<< HEAD\n]\n", 3, 1, "merge-conflict"),
    ],
)
def test_an_error_says_where_and_what(text, line, column, words):
    error = error_in(text)
    assert (error.line, error.column) == (line, column) == LineIndex(text).position(error.offset)
    assert words in error.message
    assert not check_native(text)


@pytest.mark.parametrize(
    "nest",
    [
        lambda n: "[" * n + "]" * n,
        lambda n: "!" * n + "a",
        lambda n: "a ? b : " * n + "c",
        lambda n: "a" + "[*]" * n,
        lambda n: '"' + "%{if a}" * n + "%{endif}" * n + '"',
    ],
)
def test_nesting_has_a_limit(nest):
    assert parse_expression(nest(MAX_DEPTH)).code == nest(MAX_DEPTH)
    with pytest.raises(ParseError, match="nested more than 500"):
        parse_expression(nest(MAX_DEPTH + 1))


def test_an_error_can_pass_between_processes():
    error = pickle.loads(pickle.dumps(error_in("a = ]")))
    assert str(error) == "line 1, column 5: expected an expression, but found `]`"
