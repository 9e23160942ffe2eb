"""The manual says what the product does."""

import re
from pathlib import Path

import pytest

from command import tf_fix
from configurations import write
from tf_fix.rules import RULES

PROJECT = Path(__file__).parents[1]
PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
RULES_PAGE = (PROJECT / "docs/rules.md").read_text()
EXAMPLES = re.findall(r"^```diff\n# tf-fix (.*?)\n(.*?)^```$", RULES_PAGE, re.M | re.S)


def side(diff, left_out):
    """The files of an example, without the lines that have this sign."""
    files, name = {}, "main.tf"
    for line in diff.splitlines():
        if line.startswith("@@ "):
            name = line.removeprefix("@@ ")
        elif not line.startswith(left_out):
            files[name] = files.get(name, "") + line[1:] + "\n"
    return files


@pytest.mark.parametrize(("options", "diff"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_is_what_the_command_writes(tmp_path, options, diff):
    write(tmp_path, side(diff, "+"))
    assert tf_fix(tmp_path, *options.split()).status == 0
    after = side(diff, "-")
    assert {name: (tmp_path / name).read_text() for name in after} == after


def test_every_rule_has_a_section_and_every_example_is_run():
    headings = " ".join(re.findall(r"^## .*", RULES_PAGE, re.M))
    assert [rule for rule in RULES if f"`{rule}`" not in headings] == []
    assert len(EXAMPLES) == RULES_PAGE.count("```diff")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
