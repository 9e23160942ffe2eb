"""Layouts whose every input is known, read by us and by `terragrunt render`."""

import json

import pytest

from configurations import write
from terragrunt.support import (
    APP,
    MODULE,
    ROOT,
    as_passed,
    git,
    needs_terragrunt,
    read,
    render,
    shown_inputs,
    source,
    terragrunt,
)

UNIT = "live/dev/terragrunt.hcl"


def include(label, name, *lines):
    rest = "".join(f"  {line}\n" for line in lines)
    return f'include {label} {{\n  path = find_in_parent_folders("{name}")\n{rest}}}\n'


def merging(strategy):
    return {
        "live/root.hcl": """
            inputs = {
              kept = 1, list = ["a"], emptied = ["a"], on = true, text = "a", size = 1
              map = { a = 1, inner = { list = [1], kept = 1 } }, nulled = "a", filled = null
              nulled_list = ["a"], flattened = ["a"], flattened_map = { a = 1 }
            }
            """,
        UNIT: include('"root"', "root.hcl", f'merge_strategy = "{strategy}"')
        + APP
        + """
inputs = {
  list = ["b"], emptied = [], on = false, text = "", size = 0
  map = { b = 2, inner = { list = [2] } }, nulled = null, filled = ["b"]
  nulled_list = null, flattened = "b", flattened_map = "b"
}
""",
    }


OWN = {
    **{"list": ["b"], "emptied": [], "on": False, "text": "", "size": 0},
    **{"map": {"b": 2, "inner": {"list": [2]}}, "nulled": None, "filled": ["b"]},
    **{"nulled_list": None, "flattened": "b", "flattened_map": "b"},
}
DEEP_MAP = {"a": 1, "b": 2, "inner": {"list": [1, 2], "kept": 1}}
PATHS = """
inputs = {
  to     = path_relative_to_include()
  from   = path_relative_from_include()
  parent = basename(get_parent_terragrunt_dir())
  dir    = basename(get_terragrunt_dir())
  first  = basename(get_original_terragrunt_dir())
  down   = get_path_from_repo_root()
  up     = get_path_to_repo_root()
  file   = file("name.txt")
  tfvars = jsondecode(read_tfvars_file("name.tfvars")).name
  config = read_terragrunt_config("name.hcl").locals.name
}
"""


def names_in(*folders):
    texts = {"txt": "@", "tfvars": 'name = "@"', "hcl": 'locals {\n  name = "@"\n}\n'}
    return {f"{f}/name.{kind}": t.replace("@", f) for f in folders for kind, t in texts.items()}


FROM_UNIT = {
    **{"to": "dev", "from": "..", "parent": "live", "dir": "dev", "first": "dev"},
    **{"down": "live/dev", "up": "../..", "file": "live/dev"},
    **{"tfvars": "live/dev", "config": "live/dev"},
}
TEMPLATE = APP + """
inputs = {
  env  = values.env
  size = try(values.size, 1)
  path = get_path_from_repo_root()
  own  = yamldecode(file("${get_terragrunt_dir()}/own.yaml"))
}
"""

LAYOUTS = {
    "shallow merge": (merging("shallow"), {"live/dev": {**OWN, "kept": 1}}),
    "no merge": (merging("no_merge"), {"live/dev": OWN}),
    "deep merge": (
        merging("deep"),
        {"live/dev": {**OWN, "kept": 1, "list": ["a", "b"], "emptied": ["a"], "map": DEEP_MAP}},
    ),
    "several includes": (
        {
            "a.hcl": source("nowhere") + 'inputs = { x = ["a"], y = "a", z = "a" }',
            "live/b.hcl": APP + 'inputs = { x = ["b"], y = "b", w = ["b"] }',
            UNIT: include('"a"', "a.hcl", 'merge_strategy = "deep"')
            + include('"b"', "b.hcl")
            + 'inputs = { w = ["c"], to = path_relative_to_include("a") }',
        },
        {"live/dev": {"x": ["a", "b"], "y": "b", "z": "a", "w": ["c"], "to": "live/dev"}},
    ),
    "an exposed include": (
        {
            "live/root.hcl": """
                locals {
                  env  = read_terragrunt_config("${get_terragrunt_dir()}/env.hcl")
                  base = "${get_parent_terragrunt_dir()}/../modules"
                  name = "app-${local.env.locals.name}"
                }
                inputs = { hidden = true }
                """,
            "live/dev/env.hcl": 'locals {\n  name = "dev"\n}\n',
            UNIT: include('"root"', "root.hcl", "expose = true", 'merge_strategy = "no_merge"')
            + source("${include.root.locals.base}//app")
            + "locals {\n  name = include.root.locals.name\n}\n"
            + 'inputs = { name = local["name"], seen = include.root.inputs.hidden }',
        },
        {"live/dev": {"name": "app-dev", "seen": True}},
    ),
    "a bare include of a parent terragrunt.hcl": (
        {
            "live/terragrunt.hcl": APP + "locals {\n  a = 1\n}\ninputs = { b = 2 }",
            UNIT: "include {\n  path = find_in_parent_folders()\n  expose = true\n}\n"
            "inputs = { a = include.locals.a }",
        },
        {"live/dev": {"a": 1, "b": 2}},
    ),
    "paths in a unit": (
        {"live/root.hcl": "", UNIT: ROOT + APP + PATHS, **names_in("live/dev")},
        {"live/dev": FROM_UNIT},
    ),
    "paths in an included file": (
        {"live/root.hcl": PATHS, UNIT: ROOT + APP, **names_in("live", "live/dev")},
        {"live/dev": {**FROM_UNIT, "file": "live"}},
    ),
    "paths in a file that is read": (
        {
            "live/root.hcl": "",
            "shared/paths.hcl": PATHS,
            UNIT: ROOT + APP + 'inputs = read_terragrunt_config("../../shared/paths.hcl").inputs',
            **names_in("shared", "live/dev"),
        },
        {
            "live/dev": {
                **dict.fromkeys(FROM_UNIT, "shared"),
                **{"to": ".", "from": ".", "first": "dev", "up": ".."},
            }
        },
    ),
    "files that may be absent": (
        {
            "live/env.yaml": "zones: [a, b]\n",
            "live/empty.hcl": "",
            UNIT: APP
            + """
locals {
  absent = read_terragrunt_config(find_in_parent_folders("absent.hcl", "none.hcl"), { inputs = { a = 1 } })
  caught = try(read_terragrunt_config(find_in_parent_folders("absent.hcl")).locals, { b = 2 })
  empty  = read_terragrunt_config("../empty.hcl")
}
inputs = merge(
  local.absent.inputs, local.caught, local.empty.inputs, local.empty.locals,
  yamldecode(file(find_in_parent_folders("env.yaml"))),
  { c = fileexists("absent.yaml"), d = try(local.empty.terraform.source, "none") },
)
""",
        },
        {"live/dev": {"a": 1, "b": 2, "c": False, "d": "none", "zones": ["a", "b"]}},
    ),
    "JSON": (
        {
            "live/root.hcl": "locals {\n  a = 1\n}\n",
            "live/dev/terragrunt.hcl.json": json.dumps(
                {
                    "include": {"root": {"path": "../root.hcl", "expose": True}},
                    "locals": {"name": "app"},
                    "terraform": {"source": "../../modules//${local.name}"},
                    "inputs": {"a": "${include.root.locals.a}", "b": ["${upper(local.name)}"]},
                }
            ),
            "live/prod/terragrunt.hcl.json": json.dumps(
                {"include": {"path": "../root.hcl"}, "terraform": {"source": "../../modules/app"}}
            ),
        },
        {"live/dev": {"a": 1, "b": ["APP"]}, "live/prod": {}},
    ),
    "a values file": (
        {UNIT: APP + "inputs = values", "live/dev/terragrunt.values.hcl": 'a = toset(["y", "x"])'},
        {"live/dev": {"a": ["x", "y"]}},
    ),
    "stacks": (
        {
            "live/root.hcl": 'inputs = { key = path_relative_to_include(), v = try(values.env, "-") }',
            "units/app/terragrunt.hcl": ROOT + TEMPLATE,
            "units/app/own.yaml": "own",
            "stacks/env/terragrunt.stack.hcl": """
                unit "app" {
                  source = "${get_repo_root()}/units/app"
                  path   = "app"
                  values = { env = values.env, size = 3 }
                }
                """,
            "live/terragrunt.stack.hcl": """
                locals {
                  env = "dev"
                }
                unit "dev" {
                  source = "../units/app"
                  path   = local.env
                  values = { env = local.env }
                }
                unit "test" {
                  source                  = "../units//app"
                  path                    = "test"
                  values                  = { env = "test" }
                  no_dot_terragrunt_stack = true
                }
                stack "prod" {
                  source = "../stacks/env"
                  path   = "prod"
                  values = { env = "prod" }
                }
                """,
        },
        {
            f"live/{key}": {
                **{"env": env, "size": size, "own": "own", "v": "-"},
                **{"key": key, "path": f"live/{key}"},
            }
            for key, env, size in [
                (".terragrunt-stack/dev", "dev", 1),
                ("test", "test", 1),
                (".terragrunt-stack/prod/.terragrunt-stack/app", "prod", 3),
            ]
        },
    ),
}


def assert_read_as(top, expected):
    units = read(top)
    assert {unit.folder: (unit.source, shown_inputs(unit.settings())) for unit in units} == {
        top / folder: (top / "modules/app", as_passed(inputs))
        for folder, inputs in expected.items()
    }
    assert [unit.settings().has_unknown_inputs for unit in units] == [False] * len(expected)


@pytest.mark.parametrize(("files", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_source_and_inputs(tmp_path, files, expected):
    assert_read_as(write(tmp_path, {**MODULE, **files}), expected)


@needs_terragrunt
@pytest.mark.parametrize(("files", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_terragrunt_agrees(tmp_path, files, expected):
    git(write(tmp_path, {**MODULE, **files}), "init")
    if "live/terragrunt.stack.hcl" in files:
        terragrunt(tmp_path / "live", "stack", "generate")
        assert_read_as(tmp_path, expected)
    for folder, inputs in expected.items():
        assert render(tmp_path / folder) == (tmp_path / "modules/app", inputs)
