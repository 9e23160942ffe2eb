"""What the facts change in a report."""

import pytest

from configurations import verdicts

CERTIFICATE = 'domain_name = "a.org"\nvalidation_method = "DNS"\n'
NAMES = CERTIFICATE + 'subject_alternative_names = ["b.org"]'
BY = "{{ for o in it.domain_validation_options : o.{} => o }}".format


def configuration(type_, body, keys, version=">= 0"):
    return f"""
terraform {{
  required_providers {{
    {type_.partition("_")[0]} = {{ version = "{version}" }}
  }}
}}
resource "random_pet" "later" {{}}
resource "{type_}" "it" {{
{body}
}}
resource "terraform_data" "user" {{
  for_each = {keys.replace("it.", f"{type_}.it.")}
}}
"""


@pytest.mark.parametrize(
    ("type_", "body", "keys", "severity"),
    [
        ("aws_acm_certificate", CERTIFICATE, BY("domain_name"), None),
        ("aws_acm_certificate", NAMES, BY("domain_name"), None),
        ("aws_acm_certificate", NAMES, BY("resource_record_name"), "error"),
        ("aws_acm_certificate", NAMES.replace("DNS", "EMAIL"), BY("domain_name"), "error"),
        ("aws_acm_certificate", NAMES, "it.subject_alternative_names", None),
        ("aws_iam_role", 'name_prefix = "a"', "toset([it.name])", "error"),
        ("aws_iam_role", "name = null", "toset([it.name])", "error"),
        ("aws_instance", "", "toset([it.root_block_device[0].volume_id])", "error"),
        ("aws_iam_role", 'name = "a"', "toset([it.name])", None),
        ("aws_vpc", 'tags = { a = "b" }', "it.tags_all", None),
        ("aws_vpc", "tags = { a = random_pet.later.id }", "it.tags_all", "warning"),
        ("aws_vpc", "", "toset([it.region])", None),
        ("aws_s3_bucket", 'bucket = "a"', "toset([it.id])", "error"),
        ("google_service_account", 'account_id = "a"', "toset([it.email])", None),
        (
            "google_service_account",
            "account_id = random_pet.later.id",
            "toset([it.email])",
            "error",
        ),
        ("time_static", 'rfc3339 = "2031-03-01T00:00:00Z"', "toset([it.id])", None),
        ("time_static", "", "toset([it.id])", "error"),
        ("time_static", "", "toset([it.rfc3339])", "error"),
        ("time_rotating", "rotation_days = 1", "toset([it.rfc3339])", "error"),
        ("time_rotating", "rotation_days = 1", "toset([it.rotation_rfc3339])", "error"),
        ("time_offset", "offset_days = 1", "toset([it.base_rfc3339])", "error"),
        ("tls_self_signed_cert", "", "toset([tostring(it.max_path_length)])", "error"),
        ("random_pet", "", "toset([it.separator])", None),
        ("local_file", 'filename = "a"', "toset([it.file_permission])", None),
    ],
)
def test_what_is_known_at_plan_time(tmp_path, type_, body, keys, severity):
    expected = {"terraform_data.user": severity} if severity else {}
    assert verdicts(tmp_path, configuration(type_, body, keys)) == expected


def test_an_older_provider_knows_less(tmp_path):
    text = configuration("aws_acm_certificate", NAMES, BY("domain_name"), "~> 2.70")
    assert verdicts(tmp_path, text) == {"terraform_data.user": "error"}


def test_an_unknown_alternative_name_is_left_out_of_the_plan(tmp_path):
    body = CERTIFICATE + 'subject_alternative_names = ["b.org", random_pet.later.id]'
    text = configuration("aws_acm_certificate", body, BY("domain_name"))
    assert verdicts(tmp_path, text) == {"aws_acm_certificate.it": "warning"}


def test_a_users_fact_teaches_a_new_provider(tmp_path):
    text = configuration("acme_site", 'name = "a"', "toset([it.id])")
    fact = '[[provider_fact]]\nresource = "acme_*"\nattribute = "id"\nknown = true\n'
    assert verdicts(tmp_path / "a", text) == {"terraform_data.user": "error"}
    assert verdicts(tmp_path / "b", {"main.tf": text, ".tf-fix.toml": fact}) == {}


@pytest.mark.parametrize(
    ("block", "read", "severity"),
    [
        ('resource "aws_s3_bucket" "it" { bucket = @ }', "aws_s3_bucket.it.bucket", "error"),
        ('resource "aws_vpc" "it" { tags = { a = @ } }', "aws_vpc.it.tags.a", "error"),
        ('resource "terraform_data" "it" { input = @ }', "terraform_data.it.input", None),
        ('data "aws_s3_bucket" "it" { bucket = @ }', "data.aws_s3_bucket.it.bucket", None),
    ],
)
def test_a_provider_forgets_how_an_unknown_argument_starts(tmp_path, block, read, severity):
    text = block.replace("@", '"logs-${random_pet.later.id}"')
    text += '\nresource "random_pet" "later" {}\n'
    text += f'resource "terraform_data" "user" {{ count = {read} != "" ? 1 : 0 }}\n'
    assert verdicts(tmp_path, text).get("terraform_data.user") == severity


TAGS = 'tags = { a = "b", c = random_pet.later.id }'


@pytest.mark.parametrize(
    ("type_", "body", "keys", "severity"),
    [
        ("aws_vpc", TAGS, "it.tags", "error"),
        ("aws_vpc", 'tags = { a = "b" }', "it.tags", None),
        ("aws_vpc_security_group_egress_rule", TAGS, "it.tags", None),
        (
            "aws_security_group_rule",
            "cidr_blocks = [random_pet.later.id]",
            "{ for position, block in it.cidr_blocks : position => block }",
            "error",
        ),
    ],
)
def test_the_older_sdk_hides_a_whole_collection(tmp_path, type_, body, keys, severity):
    found = verdicts(tmp_path, configuration(type_, body, keys))
    assert found.get("terraform_data.user") == severity


@pytest.mark.parametrize(("id_", "severity"), [("random_pet.later.id", "error"), ('"s-1"', None)])
def test_a_deferred_read_has_no_defaults(tmp_path, id_, severity):
    text = f"""
        resource "random_pet" "later" {{}}
        data "aws_subnet" "it" {{ id = {id_} }}
        resource "terraform_data" "user" {{ for_each = toset([data.aws_subnet.it.cidr_block]) }}
    """
    assert verdicts(tmp_path, text).get("terraform_data.user") == severity
