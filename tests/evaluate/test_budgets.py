"""Configurations that would take for ever, fill the memory, or read what they must not."""

import os
import stat

import pytest

from configurations import run_on, write
from tf_fix.values.contents import contents
from tf_fix.values.model import Opaque

from .evaluating import evaluator, probe_block


def doubling(first, step):
    steps = (f"v{n + 1} = {step.replace('@', f'local.v{n}')}" for n in range(40))
    return "\n".join([f"v0 = {first}", *steps, "value = local.v40"])


def nested_doubling():
    expression = "v"
    for _ in range(40):
        expression = f"[for v in [[v, v]] : {expression}][0]"
    return f'value = jsonencode([for v in ["a"] : {expression}])'


def yaml_bomb():
    rows = (f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12))
    return 'value = yamldecode("a0: &a0 x\\n' + "\\n".join(rows) + '")'


WIDE = 'wide = format("%1000000s", "")\n'
BUDGETS = {
    "range": ("value = range(1e9)", "at most 1,024 elements"),
    "setproduct": ("value = setproduct(range(1000), range(1000), range(1000))", "100,000 elements"),
    "strings that double": (doubling('"a"', '"${@}${@}"'), "10,000,000 characters"),
    "joins that double": (doubling('"a"', 'join("", [@, @])'), "10,000,000 characters"),
    "lists that double": (doubling('["a"]', "concat(@, @)"), "100,000 elements"),
    "flattenings that double": (doubling('["a"]', "flatten([@, @])"), "100,000 elements"),
    "tuples that double": (doubling('"a"', "[@, @]"), "1,000,000 parts"),
    "objects that double": (doubling('"a"', "{ a = @, b = @ }"), "1,000,000 parts"),
    "doubling in one expression": (nested_doubling(), "1,000,000 parts"),
    "numbers that square": (doubling("10", "@ * @"), "500 digits"),
    "nested loops": (
        "all = range(1000)\n"
        "value = [for a in local.all : [for b in local.all : [for c in local.all : 1]]]",
        "too many steps",
    ),
    "many long strings": (
        WIDE + 'value = [for a in range(1000) : [for b in range(99) : "${local.wide}${a}"]]',
        "too many steps",
    ),
    "many calls on a large value": (
        "large = setproduct(range(100), range(100))\n"
        "value = [for a in range(1000) : length(distinct(local.large))]",
        "too many steps",
    ),
    "backtracking": (f'value = regexall("^(a|a?)+(a|aa)+$", "{"a" * 80}!")', "more than 1 s"),
    "backtracking again and again": (
        f'value = [for n in range(1000) : regexall("^(a|a?)+(a|aa)+$", "{"a" * 80}!${{n}}")]',
        "more than 1 s",
    ),
    "nested groups": (f'value = regex("{"(" * 900}{")" * 900}", "")', "50 groups"),
    "replace": (WIDE + 'value = replace(local.wide, " ", local.wide)', "10,000,000 characters"),
    "indent": ('value = indent(1e15, "a\\nb")', "10,000,000 characters"),
    "split": (WIDE + 'value = split("", local.wide)', "100,000 elements"),
    "format width": ('value = format("%999999999999d", 1)', "10,000,000 characters"),
    "format precision": ('value = format("%.999999999f", 1)', "10,000,000 characters"),
    "formatlist": ('value = formatlist("%9999999s", range(1000))', "10,000,000 characters"),
    "literal exponent": ('value = format("%f", 1e999999999)', "500 digits"),
    "negative exponent": ('value = "x${1e-999999999}"', "500 digits"),
    "exponent in a string": ('value = tonumber("1e99999999999999999999")', "500 digits"),
    "exponent in JSON": ('value = jsondecode("1e999999999")', "500 digits"),
    "power": ("value = pow(10, 1e9)", "power is too large"),
    "YAML aliases": (yaml_bomb(), "100,000 elements"),
    "nested YAML": (f'value = yamldecode("{"[" * 500}{"]" * 500}")', "too deeply"),
    "nested JSON": (WIDE + 'value = jsondecode(replace(local.wide, " ", "["))', "too deeply"),
    "file patterns": (f'value = fileset(".", "{"{a,b}" * 40}")', "256 alternatives"),
}


def unsupported_in(folder, definitions, files=None):
    """Why `local.value` is opaque."""
    source = {"main.tf": f"locals {{\n{definitions}\n}}\n", **(files or {})}
    found = contents(evaluator(folder, source)("local.value"))
    assert found.opaque and not found.unknown
    return found.unsupported


@pytest.mark.parametrize(("definitions", "budget"), BUDGETS.values(), ids=BUDGETS)
def test_a_value_past_a_budget_is_opaque_and_names_it(definitions, budget, tmp_path, monkeypatch):
    # Using up all the steps takes seconds, and shows nothing more.
    monkeypatch.setattr("tf_fix.evaluate.plan.MOST_STEPS", 300_000)
    assert budget in unsupported_in(tmp_path, definitions)


@pytest.mark.parametrize(
    ("argument", "expression", "budget"),
    [
        ("count", "1000000", "10,000 instances"),
        ("count", "1e999999999", "500 digits"),
        ("for_each", "toset(range(1e9))", "at most 1,024 elements"),
    ],
)
def test_a_block_past_a_budget_is_unchecked(argument, expression, budget, tmp_path):
    result = run_on(tmp_path, probe_block("large", argument, expression), mode="find")
    [block] = result.unchecked
    assert budget in block.reason
    assert not result.findings


def test_a_template_that_includes_itself_stops(tmp_path):
    files = {"self.tpl": '${templatefile("self.tpl", {})}${templatefile("self.tpl", {})}'}
    assert "8 deep" in unsupported_in(tmp_path, 'value = templatefile("self.tpl", {})', files)


READERS = ['file("@")', 'filebase64("@")', 'filesha256("@")', 'templatefile("@", {})']


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no FIFOs")
@pytest.mark.parametrize("call", READERS)
def test_a_fifo_is_not_opened(call, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "regular files" in unsupported_in(tmp_path, f"value = {call.replace('@', 'pipe')}")


def test_a_device_is_not_opened(tmp_path):
    try:
        os.mknod(tmp_path / "device", stat.S_IFCHR | 0o600, os.stat(os.devnull).st_rdev)
    except (AttributeError, PermissionError):
        pytest.skip("this user cannot make a device")
    assert "regular files" in unsupported_in(tmp_path, 'value = file("device")')


def test_a_large_file_is_not_read_whole(tmp_path):
    with open(tmp_path / "large", "wb") as file:
        file.truncate(20_000_000)
    assert "10,000,000 bytes" in unsupported_in(tmp_path, 'value = file("large")')


@pytest.mark.parametrize("call", [*READERS, 'fileexists("@")', 'fileset(".", "@")'])
@pytest.mark.parametrize("path", ["../outside/note", "ABSOLUTE", "link", "linked/note"])
def test_nothing_outside_the_repository_is_read(call, path, tmp_path):
    outside = write(tmp_path / "outside", {"note": "private"})
    repository = write(tmp_path / "repository", {".git/HEAD": ""})
    (repository / "link").symlink_to(outside / "note")
    (repository / "linked").symlink_to(outside)
    if path == "ABSOLUTE":
        path = (outside / "note").as_posix()
        call = call.replace('".", "@"', f'"{outside.as_posix()}", "*"')
    unsupported = unsupported_in(repository, f"value = {call.replace('@', path)}")
    assert "outside the repository" in unsupported


def test_a_link_within_the_repository_is_read(tmp_path):
    (tmp_path / "link").symlink_to("note")
    assert evaluator(tmp_path, {"main.tf": "", "note": "a"})('file("link")').data == "a"


def test_a_missing_file_may_be_built_later(tmp_path):
    value = evaluator(tmp_path)('file("built.json")')
    assert isinstance(value, Opaque) and value.unsupported is None
