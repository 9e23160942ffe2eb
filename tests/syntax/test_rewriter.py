import lark
import pytest

from hcl_cst import Rewriter, nodes, parse, parse_expression
from hcl_cst.json.syntax import parse_json
from hcl_cst.lazy.outline import parse_lazily


class Edit(Rewriter):
    """Removes what is called `gone`, doubles `twice`, and turns `old` into a sum."""

    def visit_block(self, node):
        return node.type != "skipped"

    def leave_name(self, original, updated):
        if original.name == "old":
            return parse_expression('x + f("y")')
        return self.outcome(original.name, updated, parse_expression("copy"))

    def leave_attribute(self, original, updated):
        return self.outcome(original.name, updated, parse("copy = 0").body.items[0])

    def leave_object_item(self, original, updated):
        copy = parse_expression("{copy = 0}").items[0]
        return self.outcome(original.literal_key, updated, copy)

    def outcome(self, name, updated, copy):
        return {"gone": self.REMOVE, "twice": [updated, copy]}.get(name, updated)


@pytest.mark.parametrize("read", [parse, parse_lazily])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a = /* b */ old # c\n", 'a = /* b */ x + f("y") # c\n'),
        ("a = 2 * old\n", 'a = 2 * (x + f("y"))\n'),
        ("skipped {\n  a = old\n}\n", "skipped {\n  a = old\n}\n"),
        ("\ufeff# a\ngone = 1 # b\nc = 2\n", "\ufeffc = 2\n"),
        ("a {\r\n  twice = 1\r\n}\r\n", "a {\r\n  twice = 1\r\n  copy = 0\r\n}\r\n"),
        ("twice = 1", "twice = 1\ncopy = 0"),
        ("a { twice = 1 }\n", "a {\n  twice = 1\n  copy = 0\n}\n"),
        ("a { gone = 1 }\n", "a { }\n"),
        ("a = [gone, b, gone, twice, gone]\n", "a = [b, twice, copy]\n"),
        ("a = f(gone)\n", "a = f()\n"),
        ("a = [\n  b, # one\n  gone, # two\n  c,\n]\n", "a = [\n  b, # one\n  c,\n]\n"),
        ("a = [\n  b, # one\n  gone\n]\n", "a = [\n  b # one\n]\n"),
        ("a = [\n  twice, # one\n]\n", "a = [\n  twice, # one\n  copy,\n]\n"),
        ("# far\n\n# near\ngone = 1\n\nc = 2\n", "# far\n\nc = 2\n"),
        ("a = [for x in[1]:old]\n", 'a = [for x in[1]:x + f("y")]\n'),
        ("a = {\n  gone = 1\n  twice = 2\n}\n", "a = {\n  twice = 2\n  copy = 0\n}\n"),
        ("a = { twice = 1, gone = 2 }\n", "a = { twice = 1, copy = 0 }\n"),
    ],
)
def test_rewriting(read, text, expected):
    result = Edit().transform(read(text))
    assert result.code == expected
    assert len(list(result.walk())) == len(list(parse(expected).walk()))


def test_json_stays_json():
    file = parse_json('{"a": {"twice": "\\u00e9", "b": "${old}", "gone": 1}}', {})

    class InJson(Edit):
        def leave_object_item(self, original, updated):
            return self.REMOVE if original.literal_key == "gone" else updated

    assert InJson().transform(file).code == '{"a": {"twice": "\\u00e9", "b": "${x + f(\\"y\\")}"}}'


def test_what_does_not_change_keeps_its_identity():
    file = parse("a = 1\nb = old\n")
    assert Rewriter().transform(file) is file
    assert Edit().transform(file).body.items[0] is file.body.items[0]


def test_a_method_for_a_base_class_sees_its_kinds():
    seen = []

    class Collect(Rewriter):
        def visit_expression(self, node):
            seen.append(type(node))

    assert isinstance(Collect(), lark.Transformer)
    Collect().transform(parse("a = b.c\n"))
    assert seen == [nodes.GetAttr, nodes.Name]


def test_a_long_chain_needs_no_recursion():
    result = Edit().transform(parse_expression("old" + " || a" * 2000))
    assert result.code == 'x + f("y")' + " || a" * 2000


def test_a_child_that_is_needed_cannot_be_removed():
    with pytest.raises(ValueError, match="a Binary needs exactly one node"):
        Edit().transform(parse_expression("gone + 1"))


def test_forgetting_to_return_is_an_error():
    class Forgetful(Rewriter):
        def leave_name(self, original, updated):
            pass

    with pytest.raises(TypeError, match="leaving a Name gave None"):
        Forgetful().transform(parse_expression("a"))
