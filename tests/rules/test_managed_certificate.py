import json

import pytest

from configurations import run_on, verdicts, write
from fixing import candidates
from tf_fix.analysis.analyzer import Analyzer
from tf_fix.fixes.repairs.managed_certificate import ManagedCertificate
from tf_fix.project.project import Project
from tf_fix.rules import RULES

ADDRESS = "azurerm_container_app_custom_domain.this"
BOTH = "certificate_binding_type, container_app_environment_certificate_id"
IGNORED = f"\n  lifecycle {{\n    ignore_changes = [{BOTH}]\n  }}\n"
ORDERED = "\n  depends_on = [azurerm_dns_txt_record.proof]\n"
CNAME = "azurerm_dns_cname_record.www.fqdn"
RECORDS = """\
variable "certificate" {
  default = null
}

resource "azurerm_dns_cname_record" "www" {
  name      = "www"
  zone_name = "example.com"
}

resource "azurerm_dns_txt_record" "proof" {
  name      = "asuid.www"
  zone_name = "example.com"
}

"""


def domain(name='"www.example.com"', rest=ORDERED + IGNORED, before=RECORDS):
    header = 'resource "azurerm_container_app_custom_domain" "this"'
    return f"{before}{header} {{\n  name = {name}\n{rest}}}\n"


def held_at(constraint):
    return f'terraform {{\n  required_providers {{\n    azurerm = "{constraint}"\n  }}\n}}\n'


def finding(folder, files):
    (found,) = run_on(folder, files, mode="find").findings
    assert found.rule == "managed-certificate"
    return found


def detections(analyzer):
    return [
        d for ds in analyzer.analysis(analyzer.project.roots[0]).detections.values() for d in ds
    ]


def fixed(folder, files, name="main.tf", strict=False):
    """The file after the fix, which must leave no error."""
    analyzer = Analyzer(Project([write(folder, files)], {"strict": strict}), RULES)
    later = analyzer.with_changes(
        next(candidates(ManagedCertificate, analyzer, detections(analyzer))).changes
    )
    assert [d for d in detections(later) if strict or d.severity == "error"] == []
    return later.workspace.file(analyzer.project.roots[0] / name).text


@pytest.mark.parametrize(
    "text",
    [
        domain(),
        domain(rest=ORDERED + IGNORED.replace(f"[{BOTH}]", "all")),
        domain(f'trimsuffix({CNAME}, ".")'),
        domain(f'replace({CNAME}, "/\\\\.$/", "")'),
        domain('trimsuffix(trimprefix(azurerm_dns_txt_record.proof.fqdn, "asuid."), ".")', IGNORED),
        domain(CNAME, '  container_app_environment_certificate_id = "mine"\n'),
        domain(CNAME, "  count = 0\n"),
        held_at("~> 4.0") + domain(),
    ],
)
def test_a_sound_domain_is_left_alone(tmp_path, text):
    assert verdicts(tmp_path, text) == {}


@pytest.mark.parametrize(
    ("text", "severity", "words"),
    [
        (domain(rest=ORDERED), "error", "ignore_changes lacks certificate_binding_type and"),
        (domain(CNAME), "error", "ends in a dot"),
        (domain("local.host") + f"locals {{\n  host = lower({CNAME})\n}}\n", "error", "a dot"),
        (domain('"asuid.www.example.com"'), "error", 'starts with "asuid."'),
        (held_at("~> 3.101") + domain(), "warning", "4.3.0"),
        (domain(rest=IGNORED), "warning", "not ordered after"),
    ],
)
def test_each_flaw_is_found(tmp_path, text, severity, words):
    found = finding(tmp_path, text)
    assert (found.severity, found.address, found.notes) == (severity, ADDRESS, ())
    assert words in found.message


def test_the_lock_file_says_which_provider_runs(tmp_path):
    lock = 'provider "hashicorp/azurerm" {\n  version = "4.2.0"\n}\n'
    assert "4.3.0" in finding(tmp_path, {"main.tf": domain(), ".terraform.lock.hcl": lock}).message


def test_several_flaws_make_one_finding(tmp_path):
    found = finding(tmp_path, held_at("~> 3.101") + domain(CNAME, ""))
    assert (found.severity, len(found.notes)) == ("error", 3)


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("depends_on = [azurerm_dns_txt_record.proof]", {}),
        ("after = azurerm_dns_txt_record.proof.id", {}),
        ("after = azurerm_dns_cname_record.www.id", {f"module.app.{ADDRESS}": "warning"}),
    ],
)
def test_a_caller_can_give_the_order(tmp_path, argument, expected):
    variable = 'variable "after" {\n  default = null\n}\n'
    files = {
        "app/main.tf": domain(rest="  depends_on = [var.after]\n" + IGNORED, before=variable),
        "main.tf": RECORDS + f'module "app" {{\n  source = "./app"\n  {argument}\n}}\n',
    }
    assert verdicts(tmp_path, files) == expected


def test_both_errors_are_fixed(tmp_path):
    assert fixed(tmp_path, domain(CNAME, ORDERED)) == domain(f'trimsuffix({CNAME}, ".")')


def test_a_literal_name_is_trimmed_in_place(tmp_path):
    assert fixed(tmp_path, domain('"www.example.com."')) == domain()


def test_the_name_of_the_txt_record_loses_its_prefix_too(tmp_path):
    text = fixed(tmp_path, domain("azurerm_dns_txt_record.proof.fqdn"))
    assert 'trimsuffix(trimprefix(azurerm_dns_txt_record.proof.fqdn, "asuid."), ".")' in text


def test_an_existing_list_is_extended(tmp_path):
    partly = IGNORED.replace(BOTH, "certificate_binding_type")
    assert fixed(tmp_path, domain(rest=ORDERED + partly)) == domain()


def test_an_existing_lifecycle_is_merged_with(tmp_path):
    text = fixed(tmp_path, domain(rest="  lifecycle {\n    prevent_destroy = true\n  }\n"))
    assert text.count("lifecycle") == 1
    assert "prevent_destroy = true" in text


def test_the_list_of_an_override_file_is_the_one_that_counts(tmp_path):
    override = domain(rest=IGNORED.replace(BOTH, "name"), before="")
    text = fixed(tmp_path, {"main.tf": domain(), "override.tf": override}, "override.tf")
    assert f"[name, {BOTH}]" in text


def test_only_strict_adds_the_order(tmp_path):
    assert "depends_on" not in fixed(tmp_path, domain(rest=""))
    assert ORDERED in fixed(tmp_path, domain(rest=""), strict=True)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (held_at("< 4") + domain(), "upgrading"),
        (domain(rest=IGNORED, before=""), "exactly one"),
        (
            domain(rest=IGNORED).replace('"asuid.www"', f'"asuid.${{{ADDRESS}.name}}"'),
            "exactly one",
        ),
        (domain(rest="  container_app_environment_certificate_id = var.certificate\n"), "hide"),
    ],
)
def test_what_cannot_be_fixed_safely_says_why(tmp_path, text, why):
    (found,) = detections(Analyzer(Project([write(tmp_path, text)]), RULES))
    assert why in found.unfixable


@pytest.mark.parametrize("lifecycle", [{}, {"lifecycle": {"ignore_changes": [BOTH.split(",")[0]]}}])
def test_json_gets_bare_names(tmp_path, lifecycle):
    block = {"name": f"${{{CNAME}}}", **lifecycle}
    document = {"resource": {"azurerm_container_app_custom_domain": {"this": block}}}
    files = {"dns.tf": RECORDS, "main.tf.json": json.dumps(document, indent=2)}
    result = json.loads(fixed(tmp_path, files, "main.tf.json", strict=True))
    assert result["resource"]["azurerm_container_app_custom_domain"]["this"] == {
        "name": f'${{trimsuffix({CNAME}, ".")}}',
        "depends_on": ["azurerm_dns_txt_record.proof"],
        "lifecycle": {"ignore_changes": BOTH.split(", ")},
    }
