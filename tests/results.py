"""Results made by hand, for testing what shows or writes them."""

from pathlib import Path

from tf_fix.findings import Finding, Fix, Location, Result, TraceStep

TOP = Path("/repository").absolute()
LINE = "  for_each = toset(var.subnet_ids)"
FIX = Fix("static-keys", False, "key by each subnet's own key")


def location(path="main.tf", line=8, column=14, end_column=35, top=TOP):
    return Location(top / path, line, column, line, end_column)


def finding(**fields):
    address = fields.get("address", "aws_route_table_association.private")
    usual = Finding(
        rule="unknown-for-each",
        severity="error",
        root=TOP,
        address=address,
        location=location("modules/routes/main.tf"),
        message=f"the keys of {address} are not known until apply",
        excerpt=LINE,
        label="a set uses its elements as keys",
        trace=(
            TraceStep(location(line=21), "subnet_ids is aws_subnet.private[*].id"),
            TraceStep(location(line=9), "aws_subnet.private gets its id during apply"),
        ),
    )
    return usual._replace(**fields)


def result(*findings, **fields):
    roots = tuple(dict.fromkeys(found.root for found in findings)) or (TOP,)
    return Result(TOP, roots, findings)._replace(**fields)
