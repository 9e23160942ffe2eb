import pytest

from hcl_cst import nodes, parse_expression, parse_template


def texts(template):
    return [node.value for node in template.walk() if isinstance(node, nodes.Text)]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (r'"a\n\t\"\\n\u00e9\U0001F600"', ['a\n\t"\\né😀']),
        ('"$${a} %%{b} $$ $$${c}"', ["${a} %{b} $$ $${c}"]),
        ('"a \\n ${~ b ~} c "', ["a", "c "]),
        ('"a %{~ if b ~} c %{~ else } d %{ endif ~} e"', ["a", "c", " d ", "e"]),
        ('" ${" a ${~ b}"} "', [" ", " a", " "]),
        ("<<E\n  a\\n\n  NOT E\n  E\n", ["  a\\n\n  NOT E\n"]),
        ("<<E\r\na\r\nE\r\n", ["a\r\n"]),
        ("<<E\n${a}E\nE\n", ["E\n"]),
        ("<<-E\n    a\n\n      b ${c} d\n  E\n", ["a\n\n  b ", " d\n"]),
        ("<<-E\n    a\n  ${b}\nE\n", ["  a\n", "\n"]),
        ("<<-E\n  a\n${b}\nE\n", ["  a\n", "\n"]),
        ("<<-E\n  %{ if a }\n    b\n  %{ endif }\nE\n", ["", "\n  b\n", "\n"]),
        # A marker strips no further than the line next to it.
        ("<<E\na\n\n  ${~ b ~}  \n\n c\nE\n", ["a\n\n", "\n c\n"]),
        ("<<E\n$ \n${~ a}$ ${~ b}\nE\n", ["$ ", "$", "\n"]),
    ],
)
def test_the_value_of_text(text, values):
    assert texts(parse_expression(text)) == values


def test_literal_and_sole():
    assert parse_expression('""').literal == parse_expression("<<E\nE\n").literal == ""
    assert parse_expression('"${a}"').sole.name == "a"
    assert parse_expression('"${a}"').literal is None
    assert parse_expression('" ${~ a}"').sole is None
    heredoc = parse_expression("<<E\n${a}\nE\n")
    assert heredoc.is_heredoc and heredoc.sole is None


def test_a_bare_template_with_directives():
    text = '"\\%{ for k, v in s }%{ if v }a${k}%{ else }b%{ endif }%{ endfor }\n'
    template = parse_template(text)
    assert template.code == text
    quote, loop, _ = template.parts
    assert quote.value == '"\\'
    assert (loop.key_name, loop.value_name, loop.source.text) == ("k", "v", "s")
    (choice,) = loop.parts
    assert choice.condition.text == "v"
    assert [part.text for part in choice.if_true] == ["a", "${k}"]
    assert [part.text for part in choice.if_false] == ["b"]
