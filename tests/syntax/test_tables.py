import subprocess
import sys
from pathlib import Path

import lark
import pytest

import hcl_cst
from hcl_cst.lexer import tokenize

SCRIPT = Path(__file__).parents[2] / "scripts" / "make_tables.py"


def test_the_tables_match_the_grammar():
    assert subprocess.run([sys.executable, SCRIPT, "--check"]).returncode == 0


def test_lark_itself_runs_the_grammar_over_the_lexer():
    class Lexer(lark.lexer.Lexer):
        def __init__(self, configuration):
            self.names = {t.pattern.value: t.name for t in configuration.terminals}

        def lex(self, text):
            return (lark.Token(self.names.get(t.kind, t.kind), t.code) for t in tokenize(text))

    grammar = Path(hcl_cst.__file__).with_name("hcl.lark").read_text()
    parser = lark.Lark(grammar, parser="lalr", lexer=Lexer, start="file", keep_all_tokens=True)
    text = 'a "b" { # c\n  d = [for e in f : "${e[*].g}" if !e]\n}\n'
    assert "".join(parser.parse(text).scan_values(lambda _: True)) == text
    with pytest.raises(lark.UnexpectedToken):
        parser.parse("a = 1 2\n")
