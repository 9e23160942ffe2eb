from textwrap import dedent

import pytest

from editing import Editing
from hcl_cst import build, parse, parse_expression
from hcl_cst.blocks import text_with_comments
from hcl_cst.lazy.outline import parse_lazily
from hcl_cst.substitution import Substitution
from tf_fix.fixes.edit_set import EditSet
from tf_fix.fixes.trail import Trail

E = parse_expression
MOVED = build.block("# Why.\nmoved {\nfrom = a\nto = b\n}")
MOVED_TEXT = "# Why.\nmoved {\n  from = a\n  to   = b\n}\n"


def start(text):
    edits = Editing(dedent(text))
    return edits, *edits.blocks


def test_no_edits_change_nothing():
    edits, _ = start("a   {\n b=1\n}  ")
    assert edits.apply() == "a   {\n b=1\n}  "


def test_replace_fits_the_place():
    edits, block = start('a {\n  b = x * 2 # two\n  c = "${x}/*"\n  d = x\n}\n')
    b, c, d = (attribute.value for attribute in block.body.items)
    edits.replace(b.left, E("y+1"))
    edits.replace(b.left, E("y+1"))
    edits.replace(c.parts[0].expression, E('"n-${y}"'))
    edits.replace(d, E('"${y}"'))
    assert edits.apply() == 'a {\n  b = (y + 1) * 2 # two\n  c = "n-${y}/*"\n  d = y\n}\n'


def test_other_blocks_and_unruly_lines_stay():
    edits, _, block = start("a   {\n b=1\n}\n\n\nc {\n  d = 1\n\n  e=[1 ,2]\n}\n")
    edits.set_argument(block, "long", E("2"), after="d")
    assert edits.apply() == "a   {\n b=1\n}\n\n\nc {\n  d    = 1\n  long = 2\n\n  e=[1 ,2]\n}\n"


def test_new_lines_follow_the_block_s_indentation():
    edits, block = start("a {\n    b = 1\n}\n")
    edits.set_nested(block, "c", "d", E("2"))
    assert edits.apply() == "a {\n    b = 1\n\n    c {\n        d = 2\n    }\n}\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a {}", "a {\n  new = 1\n}"),
        ("a { b = 2 } # c\n", "a {\n  b   = 2\n  new = 1\n} # c\n"),
        ("a { new = 2 }\n", "a { new = 1 }\n"),
        ("a {\n  b {}\n}\n", "a {\n  new = 1\n\n  b {}\n}\n"),
        (
            "a {\n  b = 2\n\n  depends_on = []\n}\n",
            "a {\n  b   = 2\n  new = 1\n\n  depends_on = []\n}\n",
        ),
        ("\ufeffa {\r\n  b = 2\r\n}", "\ufeffa {\r\n  b   = 2\r\n  new = 1\r\n}"),
        (
            "a {\n  b = <<E\n ${ x }  \nE\n}\n",
            "a {\n  b   = <<E\n ${ x }  \nE\n  new = 1\n}\n",
        ),
    ],
)
def test_set_attribute(before, after):
    edits, block = start(before)
    edits.set_argument(block, "new", E("1"))
    assert edits.apply() == after


def test_a_tall_value_is_set_apart():
    edits, block = start("a {\r\n  b = 1\r\n  c = 2\r\n}\r\n")
    edits.set_argument(block, "new", build.literal({"x": 1, "yy": 2}), after="b")
    expected = "a {\n  b = 1\n\n  new = {\n    x  = 1\n    yy = 2\n  }\n\n  c = 2\n}\n"
    assert edits.apply() == expected.replace("\n", "\r\n")


def test_additions_after_one_attribute_keep_their_order():
    edits, block = start("a {\n  b = 1\n  z = 1\n}\n")
    for name in "cde":
        edits.set_argument(block, name, E("1"), after="b")
    assert list(parse(edits.apply()).body.blocks[0].body.attributes) == list("bcdez")


def test_rename():
    edits, block = start("a {\n  for_each = x\n  b        = 1\n}\n")
    edits.rename(block.body.items[0], "count")
    edits.replace(block.body.items[0].value, E("2"))
    assert edits.apply() == "a {\n  count = 2\n  b     = 1\n}\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a {\n  b = 1\n\n  gone = 1\n\n  c = 1\n}\n", "a {\n  b = 1\n\n  c = 1\n}\n"),
        ("a {\n  gone = 1\n\n  c = 1\n}\n", "a {\n  c = 1\n}\n"),
        ("a {\n  b = 1\n\n  gone = 1\n}\n", "a {\n  b = 1\n}\n"),
        ("a {\n  b    = 1\n  gone = 1\n}\n", "a {\n  b = 1\n}\n"),
        ("a {\n  # 1\n  gone = 1 # 2\n  c = 1\n}\n", "a {\n  c = 1\n}\n"),
        ("a {\n  # 0\n\n  /* 1\n\n */\n  gone = 1 # 2\n}\n", "a {\n  # 0\n}\n"),
        ("a { gone = 1 }\n", "a {}\n"),
    ],
)
def test_remove_attribute(before, after):
    edits, block = start(before)
    edits.remove(block.body.attributes["gone"])
    assert edits.apply() == after


def test_remove_blocks():
    edits, a, _, c, d = start("a {}\n\nb {}\n\n# c\nc {}\n\nd {}\n")
    for block in (a, c, d):
        edits.remove(block)
    assert edits.apply() == "b {}\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", MOVED_TEXT),
        ("a {}\n", "a {}\n\n" + MOVED_TEXT),
        ("a {}\n\n", "a {}\n\n" + MOVED_TEXT),
        ("# end", "# end\n\n" + MOVED_TEXT[:-1]),
        ("a {}\r\n", ("a {}\n\n" + MOVED_TEXT).replace("\n", "\r\n")),
    ],
)
def test_add_block(before, after):
    edits, *_ = start(before)
    edits.add_block(MOVED)
    assert edits.apply() == after


def test_insert():
    edits, _, block = start("a {}\n\n# b\nb   {}\nc = 1\n")
    edits.insert(MOVED, before=block)
    edits.insert(build.block("z {}"), after=block)
    assert edits.apply() == f"a {{}}\n\n{MOVED_TEXT}\n# b\nb   {{}}\n\nz {{}}\n\nc = 1\n"


def test_replace_block():
    edits, block = start("# a\na {\n  b = 1\n} # end\n")
    edits.replace(block, Substitution({block.body.items[0].value: E("2")}.get).transform(block))
    assert edits.apply() == "# a\na {\n  b = 2\n} # end\n"


@pytest.mark.parametrize("nested", ["", "\n  lifecycle {}\n"])
def test_add_to_nested(nested):
    edits, block = start(f"a {{\n  b = 1\n{nested}}}\n")
    edits.add_to_lifecycle(block, build.block("postcondition {\ncondition = x\n}"))
    edits.set_nested(block, "lifecycle", "c", E("true"))
    assert edits.apply() == dedent("""\
        a {
          b = 1

          lifecycle {
            c = true

            postcondition {
              condition = x
            }
          }
        }
        """)


def test_text_with_comments():
    file = parse_lazily("# far\n\n# near\na {\n} # end")
    assert text_with_comments(file, file.body.items[0]) == "# near\na {\n} # end\n"


def test_an_edit_may_lie_inside_a_change():
    edits, block = start("a {\n  b = x + 1\n}\n")
    value = block.body.items[0].value
    edits.change(value, lambda node: build.call("f", node))
    edits.replace(value.left, E("y"))
    assert edits.current(value).text == "f(y + 1)"
    assert edits.apply() == "a {\n  b = f(y + 1)\n}\n"


def test_a_comment_in_what_is_replaced_goes_above_the_argument():
    edits, block = start("a {\n  b = [\n    x, # why\n  ]\n}\n")
    edits.replace(block.body.items[0].value, E("y"))
    assert edits.apply() == "a {\n  # why\n  b = y\n}\n"


def test_a_trail_undoes_edits():
    trail, value = Trail(), E("x + 1")
    edits = EditSet(trail)
    edits.replace(value.left, E("y"))
    mark = trail.mark()
    edits.replace(value.left, E("z"))
    edits.replace(value.right, E("2"))
    trail.undo_to(mark)
    assert edits.current(value).text == "y + 1"
