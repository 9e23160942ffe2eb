import json

from engines import needs_engine, run_engine
from split.support import (
    assert_empty_plans,
    deploy,
    follow_steps,
    notes_of,
    objects_in,
    refusal,
    split,
    split_deployed,
    split_texts,
    texts,
)

NETWORK = 'resource "aws_vpc" "main" {}\n'
SUBNET = 'resource "aws_subnet" "a" {\n  vpc_id = aws_vpc.main.id\n}\n'
LOOKUP = 'data "aws_subnets" "all" {\n  tags = { vpc = aws_vpc.main.id }\n}\n'
IDS = 'output "ids" {\n  value = data.aws_subnets.all.ids\n}\n'


def routes(source):
    return f'resource "terraform_data" "route" {{\n  for_each = toset({source})\n}}\n'


ROOT = NETWORK + SUBNET + LOOKUP + routes("data.aws_subnets.all.ids")


def test_a_deferred_read_moves_with_its_readers(tmp_path):
    result = split(tmp_path, ROOT)
    after = texts(tmp_path)
    assert "aws_subnets" in after["route/main.tf"]
    assert "aws_subnets" not in after["main.tf"] + after["outputs.tf"]
    assert "route/ reads these for itself" in notes_of(result)


def test_each_root_that_needs_it_reads_it(tmp_path):
    after = split_texts(tmp_path, ROOT + IDS)
    assert LOOKUP in after["main.tf"] and 'data "aws_subnets"' in after["route/main.tf"]


def test_what_only_passes_the_result_on_moves_too(tmp_path):
    passing = """
locals {
  ids = data.aws_subnets.all.ids
}

data "aws_iam_policy_document" "ids" {
  policy_id = join(",", local.ids)
}
"""
    reader = routes('split(",", data.aws_iam_policy_document.ids.json)')
    after = split_texts(tmp_path, NETWORK + SUBNET + LOOKUP + passing + reader)
    assert "data " not in after["main.tf"] and 'data "aws_subnets"' in after["route/main.tf"]


def test_a_read_that_waits_for_nothing_stays(tmp_path):
    text = ROOT.replace("for_each", "input = data.aws_region.here.name\n  for_each")
    after = split_texts(tmp_path, text + 'data "aws_region" "here" {}\n')
    assert 'data "aws_region"' in after["main.tf"]


def test_a_module_that_only_reads_moves(tmp_path):
    call = 'module "find" {\n  source = "./m"\n  vpc = aws_vpc.main.id\n}\n'
    module = 'variable "vpc" {}\n' + LOOKUP.replace("aws_vpc.main.id", "var.vpc") + IDS
    files = {"main.tf": NETWORK + SUBNET + call + routes("module.find.ids"), "m/main.tf": module}
    after = split_texts(tmp_path, files)
    assert "module" not in after["main.tf"] and 'module "find"' in after["route/main.tf"]


def with_network_module(lookup):
    call = 'module "net" {\n  source = "./m"\n}\n'
    return {
        "main.tf": call + routes("module.net.ids"),
        "m/main.tf": NETWORK + SUBNET + lookup + IDS,
    }


def test_a_racing_read_in_a_module_with_resources_stops_the_split(tmp_path):
    why = refusal(tmp_path, with_network_module(LOOKUP))
    assert "module.net.data.aws_subnets.all cannot move" in why
    assert "without waiting for module.net.aws_subnet.a" in why


def test_a_read_that_waits_for_every_resource_may_stay(tmp_path):
    files = with_network_module(LOOKUP.replace("tags", "depends_on = [aws_subnet.a]\n  tags"))
    assert "module.net.ids" in split_texts(tmp_path, files)["outputs.tf"]


def registry(*names):
    outputs = {"names": {"value": names, "type": ["list", "string"]}}
    return json.dumps({"version": 4, "serial": 1, "lineage": "x", "outputs": outputs})


# A state file stands for the cloud. The names appear in it only after the first read.
RACE = {
    "listed.json": registry(),
    "full.json": registry("a", "b"),
    "main.tf": """
    resource "terraform_data" "network" {}

    data "terraform_remote_state" "subnets" {
      backend    = "local"
      config     = { path = "listed.json" }
      depends_on = [terraform_data.network]
    }

    resource "terraform_data" "subnets" {
      input = terraform_data.network.id

      provisioner "local-exec" {
        command = "sleep 1; cp full.json listed.json"
      }
    }

    resource "terraform_data" "route" {
      for_each = toset(data.terraform_remote_state.subnets.outputs.names)
    }
    """,
}


@needs_engine
def test_the_second_root_finds_all_that_the_first_created(tmp_path):
    split(tmp_path, RACE)
    for root in (tmp_path, tmp_path / "route"):
        run_engine(root, "init")
        run_engine(root, "apply", "-auto-approve")
    assert {key for *_, key in objects_in(tmp_path / "route")} == {"a", "b"}


@needs_engine
def test_a_moved_read_is_handed_over(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    deploy(tmp_path, RACE | {"listed.json": RACE["full.json"]})
    before = objects_in(tmp_path)
    follow_steps(tmp_path, split_deployed(tmp_path))
    assert_empty_plans(tmp_path, tmp_path / "route")
    assert objects_in(tmp_path, tmp_path / "route") == before
