from textwrap import dedent

import pytest

from hcl_cst import build, parse, parse_expression
from hcl_cst.editor import EditConflict, Editor, text_with_comments
from hcl_cst.outline import parse_lazily

E = parse_expression
MOVED = build.block("# Why.\nmoved {\nfrom = a\nto = b\n}")
MOVED_TEXT = "# Why.\nmoved {\n  from = a\n  to   = b\n}\n"


@pytest.fixture(params=[parse, parse_lazily])
def start(request):
    def start(text):
        file = request.param(dedent(text))
        return Editor(file), *file.body.blocks

    return start


def test_no_edits_change_nothing(start):
    editor, _ = start("a   {\n b=1\n}  ")
    assert editor.apply() == "a   {\n b=1\n}  "


def test_replace_fits_the_place(start):
    editor, block = start('a {\n  b = x * 2 # two\n  c = "${x}/*"\n  d = x\n}\n')
    b, c, d = (attribute.value for attribute in block.body.items)
    editor.replace(b.left, E("y+1"))
    editor.replace(b.left, E("y+1"))
    editor.replace(c.parts[0].expression, E('"n-${y}"'))
    editor.replace(d, E('"${y}"'))
    assert editor.apply() == 'a {\n  b = (y + 1) * 2 # two\n  c = "n-${y}/*"\n  d = y\n}\n'


def test_other_blocks_and_unruly_lines_stay(start):
    editor, _, block = start("a   {\n b=1\n}\n\n\nc {\n  d = 1\n\n  e=[1 ,2]\n}\n")
    editor.set_attribute(block, "long", E("2"), after="d")
    assert editor.apply() == "a   {\n b=1\n}\n\n\nc {\n  d    = 1\n  long = 2\n\n  e=[1 ,2]\n}\n"


def test_new_lines_follow_the_block_s_indentation(start):
    editor, block = start("a {\n    b = 1\n}\n")
    editor.add_to_nested(block, "c", ("d", E("2")))
    assert editor.apply() == "a {\n    b = 1\n\n    c {\n        d = 2\n    }\n}\n"


@pytest.mark.parametrize(
    ("before", "options", "after"),
    [
        ("a {}", {}, "a {\n  new = 1\n}"),
        ("a { b = 2 } # c\n", {}, "a {\n  b   = 2\n  new = 1\n} # c\n"),
        ("a { new = 2 }\n", {}, "a { new = 1 }\n"),
        ("a {\n  b = 2\n}\n", {"first": True}, "a {\n  new = 1\n\n  b = 2\n}\n"),
        ("a {\n  b {}\n}\n", {}, "a {\n  new = 1\n\n  b {}\n}\n"),
        ("a {\n  b = 2\n}\n", {"comment": "x\ny"}, "a {\n  b = 2\n\n  # x\n  # y\n  new = 1\n}\n"),
        ("a {\n  new = 2\n}\n", {"comment": "x"}, "a {\n  # x\n  new = 1\n}\n"),
        ("a {\n  # x\n  new = 2\n}\n", {"comment": "x"}, "a {\n  # x\n  new = 1\n}\n"),
        (
            "a {\n  b = 2\n\n  depends_on = []\n}\n",
            {},
            "a {\n  b   = 2\n  new = 1\n\n  depends_on = []\n}\n",
        ),
        ("\ufeffa {\r\n  b = 2\r\n}", {}, "\ufeffa {\r\n  b   = 2\r\n  new = 1\r\n}"),
        (
            "a {\n  b = <<E\n ${ x }  \nE\n}\n",
            {},
            "a {\n  b   = <<E\n ${ x }  \nE\n  new = 1\n}\n",
        ),
    ],
)
def test_set_attribute(start, before, options, after):
    editor, block = start(before)
    editor.set_attribute(block, "new", E("1"), **options)
    assert editor.apply() == after


def test_a_tall_value_is_set_apart(start):
    editor, block = start("a {\r\n  b = 1\r\n  c = 2\r\n}\r\n")
    editor.set_attribute(block, "new", build.literal({"x": 1, "yy": 2}), after="b")
    expected = "a {\n  b = 1\n\n  new = {\n    x  = 1\n    yy = 2\n  }\n\n  c = 2\n}\n"
    assert editor.apply() == expected.replace("\n", "\r\n")


def test_additions_after_one_attribute_keep_their_order(start):
    editor, block = start("a {\n  b = 1\n  z = 1\n}\n")
    for name in "cde":
        editor.set_attribute(block, name, E("1"), after="b")
    assert list(parse(editor.apply()).body.blocks[0].body.attributes) == list("bcdez")


def test_rename(start):
    editor, block = start("a {\n  for_each = x\n  b        = 1\n}\n")
    editor.rename_attribute(block.body.items[0], "count")
    editor.set_attribute(block, "count", E("2"))
    assert editor.apply() == "a {\n  count = 2\n  b     = 1\n}\n"


@pytest.mark.parametrize(
    ("before", "with_comments", "after"),
    [
        ("a {\n  b = 1\n\n  gone = 1\n\n  c = 1\n}\n", False, "a {\n  b = 1\n\n  c = 1\n}\n"),
        ("a {\n  gone = 1\n\n  c = 1\n}\n", False, "a {\n  c = 1\n}\n"),
        ("a {\n  b = 1\n\n  gone = 1\n}\n", False, "a {\n  b = 1\n}\n"),
        ("a {\n  b    = 1\n  gone = 1\n}\n", False, "a {\n  b = 1\n}\n"),
        ("a {\n  # 1\n  gone = 1 # 2\n}\n", False, "a {\n  # 1\n  # 2\n}\n"),
        ("a {\n  # 0\n\n  /* 1\n\n */\n  gone = 1 # 2\n}\n", True, "a {\n  # 0\n}\n"),
        ("a { gone = 1 }\n", False, "a {}\n"),
    ],
)
def test_remove_attribute(start, before, with_comments, after):
    editor, block = start(before)
    editor.remove(block.body.attributes["gone"], with_comments)
    assert editor.apply() == after


def test_remove_blocks(start):
    editor, a, _, c, d = start("a {}\n\nb {}\n\n# c\nc {}\n\nd {}\n")
    for block in (a, c, d):
        editor.remove(block, with_comments=True)
    assert editor.apply() == "b {}\n"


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
def test_add_block(start, before, after):
    editor, *_ = start(before)
    editor.add_block(MOVED)
    assert editor.apply() == after


def test_insert_block(start):
    editor, _, block = start("a {}\n\n# b\nb   {}\nc = 1\n")
    editor.insert_block(MOVED, before=block)
    editor.insert_block(build.block("z {}"), after=block)
    assert editor.apply() == f"a {{}}\n\n{MOVED_TEXT}\n# b\nb   {{}}\n\nz {{}}\n\nc = 1\n"


def test_replace_block(start):
    editor, block = start("# a\na {\n  b = 1\n} # end\n")
    editor.replace(block, build.substitute(block, {block.body.items[0].value: E("2")}))
    assert editor.apply() == "# a\na {\n  b = 2\n} # end\n"


@pytest.mark.parametrize("nested", ["", "\n  lifecycle {}\n"])
def test_add_to_nested(start, nested):
    editor, block = start(f"a {{\n  b = 1\n{nested}}}\n")
    editor.add_to_nested(block, "lifecycle", build.block("postcondition {\ncondition = x\n}"))
    editor.add_to_nested(block, "lifecycle", ("c", E("true")))
    assert editor.apply() == dedent("""\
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


@pytest.mark.parametrize(
    "second",
    [
        lambda editor, block, b: editor.replace(b.value.left, E("other")),
        lambda editor, block, b: editor.replace(b.value, E("other")),
        lambda editor, block, b: editor.remove(b),
        lambda editor, block, b: editor.remove(block),
        lambda editor, block, b: editor.rename_attribute(b, "c"),
    ],
)
def test_conflicts(start, second):
    editor, block = start("a {\n  b = x + 1\n  c = 1\n}\n")
    b = block.body.items[0]
    editor.replace(b.value.left, E("y"))
    with pytest.raises(EditConflict):
        second(editor, block, b)
        editor.apply()


def test_a_node_of_another_file_is_refused(start):
    editor, _ = start("a {\n  b = 1\n}\n")
    editor.replace(E("1"), E("2"))
    with pytest.raises(ValueError, match="not a node of the file"):
        editor.apply()


def test_text_with_comments():
    file = parse_lazily("# far\n\n# near\na {\n} # end")
    assert text_with_comments(file, file.body.items[0]) == "# near\na {\n} # end\n"
