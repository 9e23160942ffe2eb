import re
from pathlib import Path

import hcl_cst

DOCS = Path(__file__).parents[2] / "docs/python-api.md"


def test_what_is_public():
    public = ["ParseError", "Rewriter", "nodes", "parse", "parse_expression", "parse_template"]
    assert hcl_cst.__all__ == public
    assert all(getattr(hcl_cst, name) and f"`{name}" in DOCS.read_text() for name in public)


def test_the_example_in_the_docs_prints_what_it_says(capsys):
    [example] = re.findall(r"```python\n(import hcl_cst.*?)```", DOCS.read_text(), re.DOTALL)
    exec(example, {})
    assert f"# Prints: {capsys.readouterr().out}" in example
