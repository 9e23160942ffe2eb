"""What a finding says without --split."""

from configurations import run_on
from split.support import BASE, CAUSE, SIZE, with_base
from tf_fix.report.wording import why_unfixed


def advice(folder, files, **options):
    result = run_on(folder, files, mode="write", no_state=True, **options)
    assert not result.changes and not any(finding.fix for finding in result.findings)
    return {finding.address: why_unfixed(finding) for finding in result.findings}


def test_it_names_the_flag_and_the_target(tmp_path):
    said = advice(tmp_path, BASE)["terraform_data.shard"]
    assert "--split would move it to a second root module, shard/" in said
    assert "`terraform apply -target=terraform_data.cluster`" in said


def test_opentofu_excludes_every_failing_block(tmp_path):
    text = with_base(f'resource "terraform_data" "other" {{ count = {SIZE} }}\n')
    said = advice(tmp_path, text, engine="tofu")["terraform_data.shard"]
    assert "`tofu apply -exclude=terraform_data.shard -exclude=terraform_data.other`" in said


def test_an_opentofu_without_exclude_gets_targets(tmp_path):
    assert (
        "`tofu apply -target=" in advice(tmp_path, BASE, engine="tofu@1.8")["terraform_data.shard"]
    )


def test_every_cause_is_a_target_unless_another_brings_it(tmp_path):
    text = """
    resource "terraform_data" "a" {}
    resource "terraform_data" "b" { input = terraform_data.a.id }
    resource "terraform_data" "c" {}
    resource "terraform_data" "x" {
      count = length(split("-", "${terraform_data.a.id}${terraform_data.b.id}${terraform_data.c.id}"))
    }
    """
    said = advice(tmp_path, text)["terraform_data.x"]
    assert "`terraform apply -target=terraform_data.b -target=terraform_data.c`" in said


def test_a_chain_takes_one_command_for_each_link(tmp_path):
    text = with_base(
        'resource "terraform_data" "x" { count = length(split("-", terraform_data.shard[0].id)) }\n'
    )
    assert (
        "`terraform apply -target=terraform_data.cluster`,"
        " then `terraform apply -target=terraform_data.shard`"
    ) in advice(tmp_path, text)["terraform_data.x"]


def test_keys_are_quoted_for_the_shell(tmp_path):
    files = {
        "main.tf": """
        module "m" {
          source   = "./m"
          for_each = toset(["it's $HOME"])
        }
        resource "terraform_data" "x" { count = length(split("-", module.m["it's $HOME"].id)) }
        """,
        "m/main.tf": CAUSE + 'output "id" { value = terraform_data.cluster.id }\n',
    }
    quoted = """'-target=module.m["it'"'"'s $HOME"].terraform_data.cluster'"""
    assert quoted in advice(tmp_path, files)["terraform_data.x"]


def test_it_says_why_a_split_cannot_work(tmp_path):
    files = {"main.tf": 'module "m" { source = "./m" }\n', "m/main.tf": BASE}
    said = advice(tmp_path, files)["module.m.terraform_data.shard"]
    assert "a split cannot work" in said and "both inside module.m" in said
    assert "--split would" not in said
    assert "-target=module.m.terraform_data.cluster" in said


def test_no_target_helps_against_a_timestamp(tmp_path):
    text = 'resource "terraform_data" "x" { count = length(split("1", timestamp())) }\n'
    said = advice(tmp_path, text)["terraform_data.x"]
    assert "timestamp() would be just as unknown" in said and "-target" not in said
