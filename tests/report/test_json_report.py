import json

from results import FIX, TOP, finding, location, result
from tf_fix.findings import Change, FoundDeployment, Problem, Unchecked
from tf_fix.report.json_report import json_report, json_text


def test_every_field():
    fix = FIX._replace(
        notes=("ids are taken to differ.",),
        needs="pass --state or --no-state",
        changes=(Change(TOP / "main.tf", "a", "b"),),
    )
    found = finding(address="a.b", location=location(), fix=fix, trace=finding().trace[1:])
    whole = result(
        found,
        unchecked=(Unchecked(TOP, "module.m", "module.m is not installed"),),
        problems=(Problem(TOP / "envs/a.tf", "not UTF-8", 3),),
        notes=("a note",),
        deployments=(FoundDeployment(TOP, "prod"),),
    )
    place = {"path": "../main.tf", "line": 8, "column": 14, "end_line": 8, "end_column": 35}
    assert json_report(whole, TOP / "envs") == {
        "version": 1,
        "roots": [".."],
        "deployments": [{"root": "..", "name": "prod"}],
        "findings": [
            {
                "rule": "unknown-for-each",
                "severity": "error",
                "root": "..",
                "address": "a.b",
                **place,
                "message": "the keys of a.b are not known until apply."
                " Fix: key by each subnet's own key."
                " This changes addresses: pass --state or --no-state."
                " Note: ids are taken to differ",
                "trace": [{**place, "line": 9, "end_line": 9, "note": found.trace[0].note}],
                "notes": [],
                "fix": {
                    "strategy": "static-keys",
                    "keeps_addresses": False,
                    "safe": True,
                    "applied": False,
                    "stage": None,
                    "summary": "key by each subnet's own key",
                    "notes": ["ids are taken to differ."],
                    "needs": "pass --state or --no-state",
                    "files": ["../main.tf"],
                },
                "unfixable": None,
                "help": [],
            }
        ],
        "unchecked": [{"root": "..", "address": "module.m", "reason": "module.m is not installed"}],
        "problems": [
            {"path": "a.tf", "line": 3, "column": None, "message": "not UTF-8", "fatal": True}
        ],
        "notes": ["a note"],
    }


def test_the_message_says_why_there_is_no_fix():
    (found,) = json_report(result(finding(unfixable="the file is generated")), TOP)["findings"]
    assert found["fix"] is None
    assert found["message"].endswith("No fix: the file is generated")


def test_any_text_survives_and_none_is_raw():
    message = "é\x1b\x9b\u202e\udce9"
    text = json_text(json_report(result(finding(message=message)), TOP))
    assert text.isascii()
    assert json.loads(text)["findings"][0]["message"] == message
