import subprocess
import sys

import pytest

from hcl_cst import ParseError, nodes, parse
from hcl_cst.lazy.outline import parse_lazily
from syntax_checks import check_native

BROKEN = 'a "b" {\n  c = 1 +\n  d = 2\n}\n\ne {\n  f = 3\n}\n'


def test_only_what_is_reached_is_parsed():
    first, second = parse_lazily(BROKEN).body.blocks
    assert (first.labels, second.start) == (("b",), BROKEN.index("e {"))
    assert second.body.attributes["f"].value.value == 3
    assert first.body.attributes["d"].value.value == 2


def test_a_late_error_is_the_ordinary_one():
    attribute = parse_lazily(BROKEN).body.blocks[0].body.attributes["c"]
    with pytest.raises(ParseError) as late:
        list(attribute.walk())
    with pytest.raises(ParseError) as early:
        parse(BROKEN)
    assert late.value.args == early.value.args


def test_identity_is_stable():
    file = parse_lazily("a {\n  b = [1]\n}\n")
    assert list(file.walk()) == list(file.walk())


def test_a_changed_node_is_an_ordinary_one():
    block = parse_lazily("a {\n  b = 1\n}\n").body.blocks[0].with_changes(type="c")
    assert (type(block), block.code) == (nodes.Block, "c {\n  b = 1\n}\n")


@pytest.mark.parametrize(
    "value",
    [
        '"}"',
        '"\\"}"',
        '"$${" # "}',
        '"$$${"',
        '"${"}"}"',
        '"${a /* " */}"',
        '"${ {a = "${"}"}"} }"',
        "1 /* }\n */ / 2 // }",
        "<<E\n}\nE",
        '<<E\n${"}"} "\nE',
        "<<E\n${\nE\n}\nE",
        "<<É\n}\nÉ",
        "[\n  1, # ]\n]",
        "1 <<E\n}\nE",
    ],
)
def test_the_skim_agrees_with_the_parser(value):
    is_valid = not value.startswith("1 <<")
    assert check_native(f"a {{\n  b = {value}\n  c = 1\n}}\nd {{}}\n") == is_valid


def test_skimming_does_not_import_lark():
    program = (
        "import sys; from hcl_cst.lazy.outline import parse_lazily;"
        "block = parse_lazily('a {\\n  b = 1\\n}').body.blocks[0];"
        "print(*block.body.attributes, 'lark' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "b False\n"
