"""Fuzz the lexer, the parsers and the skim with atheris (pip install atheris).

Usage: python scripts/fuzz_syntax.py -max_total_time=120 [CORPUS_FOLDER]

Options are libFuzzer's. Add what it finds to tests/syntax/test_round_trip.py.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
with atheris.instrument_imports(include=["hcl_cst"]):
    from syntax_checks import check_json, check_native, check_template

# Coverage cannot see inside a regular expression, so the fuzzer is told HCL's words.
WORDS = [
    *[
        "${",
        "%{",
        "${~",
        "%{~",
        "~}",
        "$${",
        "%%{",
        "/*",
        "*/",
        "//",
        "#",
        "=>",
        "...",
        "::",
        "[*]",
        ".*",
        ".0",
        "==",
        "&&",
        "||",
        '\\"',
        "\\u00e9",
        "1e5",
    ],
    *("for x in ", " if ", "%{if a}", "%{else}", "%{endif}", "%{for a in b}", "%{endfor}"),
    *("<<E\n", "<<-E\n", "\nE\n", "\r\n", "\ufeff", "é", "a = ", 'b "c" {\n', "\n}\n", "null"),
]
SEEDS = [
    'a "b" c {\n  d = [for k, v in e : f(v...) if !k] # g\n  h { i = -1.5 }\n}\n',
    'a = {\n  b = "c${d[*].e}%{ if f ~} g %{ endif }"\n  (h) : i ? j.0 : k\n}\n',
    'a {\n  b = <<-E\n    c ${"d"}\n  E\n  /* e */ f = { for g in h : g => g... }\n}\n',
    '{"resource": {"a": {"b": [{"c": "\\n${f(\\"d\\")}", "e": [1, null]}]}}}',
]


def check(data: bytes) -> None:
    text = data.decode("utf-8", "ignore")
    check_native(text)
    check_template(text)
    check_json(text)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        dictionary, seeds = Path(scratch, "words"), Path(scratch, "seeds")
        spelt = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in WORDS)
        dictionary.write_text("".join(f'"{word}"\n' for word in spelt))
        seeds.mkdir()
        for number, seed in enumerate(SEEDS):
            (seeds / str(number)).write_text(seed, encoding="utf-8")
        options = [f"-dict={dictionary}", "-max_len=300", *sys.argv[1:], str(seeds)]
        atheris.Setup([sys.argv[0], *options], check)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
