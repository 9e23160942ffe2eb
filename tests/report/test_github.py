from results import FIX, TOP, finding, location, result
from tf_fix.findings import Problem, Unchecked
from tf_fix.report.github import github_report


def lines(*findings, **fields):
    return github_report(result(*findings, **fields), TOP).split("\n")[:-1]


def test_a_finding_is_one_annotation():
    assert lines(finding(address="a.b", unfixable="it is generated")) == [
        "::error title=tf-fix%3A unknown-for-each,file=modules/routes/main.tf,"
        "line=8,endLine=8,col=14,endColumn=34::the keys of a.b are not known until apply"
        "%0A--> modules/routes/main.tf:8:14"
        "%0A= main.tf:21: subnet_ids is aws_subnet.private[*].id"
        "%0A= main.tf:9: aws_subnet.private gets its id during apply"
        "%0A= no fix: it is generated",
        "Checked 1 root module: 1 error.",
    ]


def test_text_cannot_end_a_command_or_start_one():
    found = finding(location=location("a,b::c%0A\n.tf"), message="100%\r\n::stop-commands::x\x1b")
    annotation, _summary = lines(found)
    assert ",file=a%2Cb%3A%3Ac%250A%0A.tf," in annotation
    assert "::100%25%0D%0A::stop-commands::x\\x1b%0A" in annotation


def test_columns_are_left_out_for_several_lines():
    annotation, _summary = lines(finding(location=location()._replace(end_line=11)))
    assert ",line=8,endLine=11::" in annotation


def test_findings_about_one_place_share_an_annotation():
    annotation, _summary = lines(finding(), finding(address="module.other.a.b"))
    assert "also: module.other.a.b" in annotation


def test_levels():
    found = lines(
        finding(severity="warning"),
        finding(location=location(), fix=FIX._replace(applied=True)),
        problems=(Problem(TOP / "a.tf", "bad", 3, 4),),
        unchecked=(Unchecked(TOP, "module.m", "module.m is not installed"),),
        notes=("a note",),
    )
    assert found[0] == "::error title=tf-fix,file=a.tf,line=3,col=4::a.tf:3:4: bad"
    assert [line.split()[0] for line in found[1:5]] == ["::warning", *["::notice"] * 3]
