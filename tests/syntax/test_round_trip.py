import json

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from hcl_cst.json.syntax import parse_json
from syntax_checks import check_json, check_native, check_template

SETTINGS = settings(max_examples=100)


def joined(*pieces):
    return st.tuples(*(st.just(p) if isinstance(p, str) else p for p in pieces)).map("".join)


def one_of(*texts):
    return st.sampled_from(texts)


SPACE = one_of(" ", "\t", ' /* } " \n */ ')
GAP = one_of("", " ", "\n", "\r\n", " # }\n", " // )\r\n")
LINE_END = one_of("\n", "\r\n", " # {\n", "\n\n")
NAMES = one_of("a", "b-c", "é", "in", "if", "null")
TEXTS = one_of("", "a ", "}", "$${", "%%{", "$ ", "#", "/*", "<<E", "\\\\")


def compound(inner):
    part = st.one_of(
        joined(one_of("${", "${~"), GAP, inner, GAP, one_of("}", "~}")),
        joined("%{ if ", inner, "}", TEXTS, "%{else~}", TEXTS, "%{ endif }"),
        joined("%{~for a in ", inner, "}", TEXTS, "%{endfor}"),
    )
    return st.one_of(
        joined(inner, SPACE, one_of("+", "-", "/", "<", "==", "&&"), SPACE, inner),
        joined(inner, " ? ", inner, " : ", inner),
        joined(one_of("(", "!(", "f(", "p::f("), GAP, inner, GAP, ")"),
        joined("(", inner, ")", one_of(".a", ".0.1", "[*].a", ".*.a", "[0]")),
        joined("[", GAP, inner, GAP, ",", GAP, inner, "]"),
        joined("{", GAP, NAMES, " = ", inner, LINE_END | st.just(","), '"k" : ', inner, GAP, "}"),
        joined("{", GAP, "for k, v in ", inner, " : k", GAP, "=> ", inner, GAP, " if a}"),
        joined('"', TEXTS, part, TEXTS, '"'),
        joined(one_of("(<<E\n", "(<<-E\r\n"), TEXTS, part, "\n E\n)"),
    )


EXPRESSIONS = st.recursive(NAMES | one_of("1", "2.5e3", '""'), compound, max_leaves=6)
ATTRIBUTES = joined(GAP, NAMES, SPACE, "=", SPACE, EXPRESSIONS, LINE_END)
BLOCKS = st.recursive(
    joined("a {}", LINE_END),
    lambda inner: joined(NAMES, one_of(" ", ' "b" c '), "{", LINE_END, inner, ATTRIBUTES, "}\n"),
    max_leaves=3,
)
FILES = joined(one_of("", "\ufeff"), BLOCKS, ATTRIBUTES, one_of("", "z = 1", "# end"))
JSON_VALUES = st.recursive(
    st.none() | st.integers() | st.text() | joined(TEXTS, "${", EXPRESSIONS, "}"),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=5,
)


@seed(1)
@SETTINGS
@given(FILES)
def test_generated_files_print_back(text):
    assert check_native(text)


@seed(2)
@SETTINGS
@given(FILES, st.integers(0, 300), st.integers(0, 3), st.text('{}[]()"\\$%#/*<\n\r~E', max_size=2))
def test_damaged_files_print_back_or_are_refused(text, at, length, inserted):
    at %= len(text)
    damaged = text[:at] + inserted + text[at + length :]
    check_native(damaged)
    check_template(damaged)


@seed(3)
@SETTINGS
@given(JSON_VALUES, st.booleans(), st.sampled_from([None, 2]))
def test_generated_json_prints_back(value, ascii_only, indent):
    assert check_json(json.dumps({"locals": {"a": value}}, ensure_ascii=ascii_only, indent=indent))


@seed(4)
@SETTINGS
@given(st.text())
def test_a_literal_json_string_keeps_its_value(text):
    file = parse_json(json.dumps({"a": text}), {}, literal_strings=True)
    assert file.body.attributes["a"].value.literal == text
