from __future__ import annotations

from collections.abc import Iterator

from tf_fix.analysis.rule import Detection, Rule, block_address
from tf_fix.evaluate.instances import ModuleInstance

DOMAIN = "azurerm_container_app_custom_domain"

EXPLANATION = """\
An azurerm_container_app_custom_domain with no certificate id gets a certificate that Azure manages.
The plan passes, and four things can go wrong after it.

Errors:

  - Azure sets certificate_binding_type and container_app_environment_certificate_id later. Unless
    both are in ignore_changes, the next apply replaces the domain.
  - A DNS record's fqdn ends in a dot, which the domain's name must not. Nor may it keep the
    "asuid." of the TXT record.

Warnings:

  - azurerm before 4.3.0 cannot read a managed certificate's id back, so every later plan fails.
  - Azure looks for the TXT record asuid.<name> when the domain is created, so the domain must come
    after that record.

    resource "azurerm_container_app_custom_domain" "this" {
      container_app_id = azurerm_container_app.this.id
      name             = trimsuffix(azurerm_dns_cname_record.this.fqdn, ".")

      depends_on = [azurerm_dns_txt_record.asuid]

      lifecycle {
        ignore_changes = [certificate_binding_type, container_app_environment_certificate_id]
      }
    }
"""


def check(instance: ModuleInstance) -> Iterator[Detection]:
    for declaration in filter(instance.is_judged, instance.module.of_kind("resource")):
        if declaration.block.labels[0] != DOMAIN:
            continue
        from tf_fix.analysis.custom_domains import flaws_of

        if flaws := flaws_of(instance, declaration):
            first = flaws[0]
            obstacles = (flaw.unfixable for flaw in flaws if flaw.severity == first.severity)
            yield Detection(
                first.severity,
                instance,
                declaration,
                first.node,
                f"{block_address(instance, declaration)} {first.problem}",
                first.label,
                notes=tuple(f"the domain {flaw.problem}: {flaw.label}" for flaw in flaws[1:]),
                unfixable=next(filter(None, obstacles), None),
            )


RULE = Rule(
    "managed-certificate",
    "A Container App custom domain that a later apply fails on or replaces",
    EXPLANATION,
    check,
)
