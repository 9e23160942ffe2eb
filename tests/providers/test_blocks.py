"""Nested blocks that a provider fills in, and facts about what is inside them."""

import pytest

from configurations import run_on, verdicts
from tf_fix.providers.blocks import examined_blocks
from tf_fix.providers.schema import schema_for

NO_MAPPINGS = 'dynamic "subnet_mapping" {\nfor_each = []\ncontent {}\n}'


def configuration(type_, body, count, version=">= 0"):
    return f"""
terraform {{
  required_providers {{
    {type_.partition("_")[0]} = {{ version = "{version}" }}
  }}
}}
resource "{type_}" "it" {{
{body}
}}
resource "terraform_data" "user" {{
  count = {count.replace("it.", f"{type_}.it.")}
}}
"""


@pytest.mark.parametrize("provider", ["aws", "azurerm", "google"])
def test_the_listed_blocks_are_in_the_schema(provider):
    listed = examined_blocks(provider)
    assert listed
    for type_, names in listed.items():
        assert {name.lstrip("-") for name in names} <= set(schema_for("managed", type_).blocks)


@pytest.mark.parametrize(
    ("type_", "body", "block", "version", "severity"),
    [
        ("aws_lb", "", "subnet_mapping", ">= 0", "error"),
        ("aws_lb", NO_MAPPINGS, "subnet_mapping", ">= 0", "error"),
        ("aws_lb", 'subnet_mapping { subnet_id = "a" }', "access_logs", ">= 0", None),
        ("aws_s3_bucket", "", "versioning", "~> 6.0", "error"),
        ("aws_s3_bucket", "", "versioning", "~> 3.0", "warning"),
        ("aws_s3_bucket", "versioning {}", "versioning", ">= 0", None),
        ("aws_lambda_function", "", "vpc_config", ">= 0", None),
        ("azurerm_kubernetes_cluster", "", "kubelet_identity", ">= 0", "error"),
        ("azurerm_kubernetes_cluster", "", "oms_agent", ">= 0", "warning"),
        ("google_container_cluster", "", "master_auth", ">= 0", "error"),
        ("tls_self_signed_cert", "", "subject", ">= 0", None),
    ],
)
def test_a_block_that_is_not_written(tmp_path, type_, body, block, version, severity):
    text = configuration(type_, body, f"length(it.{block})", version)
    assert verdicts(tmp_path, text).get("terraform_data.user") == severity


ISSUER = 'it.identity[0].oidc[0].issuer != "" ? 1 : 0'
PRINCIPAL = 'it.identity[0].principal_id != "" ? 1 : 0'
TOKENS = "length(it.dkim_signing_attributes[0].tokens)"
OWN_KEY = '\ndkim_signing_attributes { domain_signing_selector = "a" }'


@pytest.mark.parametrize(
    ("type_", "body", "count", "is_fixed"),
    [
        ("aws_eks_cluster", "", ISSUER, True),
        ("aws_eks_cluster", "outpost_config {}", ISSUER, False),
        ("aws_eks_cluster", "", ISSUER.replace("oidc[0]", "oidc[1]"), False),
        ("azurerm_linux_web_app", 'identity { type = "SystemAssigned" }', PRINCIPAL, True),
        ("azurerm_linux_web_app", 'identity { type = "UserAssigned" }', PRINCIPAL, False),
        ("aws_sesv2_email_identity", 'email_identity = "a.org"', TOKENS, True),
        ("aws_sesv2_email_identity", 'email_identity = "a.org"' + OWN_KEY, TOKENS, False),
        ("aws_lb", "", 'it.dns_name != "" ? 1 : 0', True),
        ("aws_lb", 'load_balancer_type = "gateway"', 'it.dns_name != "" ? 1 : 0', False),
    ],
)
def test_a_fix_needs_a_fact_that_holds(tmp_path, type_, body, count, is_fixed):
    [finding] = run_on(tmp_path, configuration(type_, body, count), no_state=True).findings
    assert finding.severity == "error"
    assert bool(finding.fix) == is_fixed


def test_a_nested_fact_is_not_used_where_the_list_may_be_empty(tmp_path):
    fact = '[[provider_fact]]\nresource = "aws_mq_broker"\nnon_empty = true\n'
    files = {
        "main.tf": configuration("aws_mq_broker", "", 'it.instances[0].ip_address != "" ? 1 : 0'),
        ".tf-fix.toml": fact + 'attribute = "instances.ip_address"\n',
    }
    assert not run_on(tmp_path / "a", files).findings[0].fix
    files[".tf-fix.toml"] += fact + 'attribute = "instances"\n'
    assert run_on(tmp_path / "b", files).findings[0].fix
