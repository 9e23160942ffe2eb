import pytest

from command import tf_fix
from configurations import write
from samples import BROKEN, CLEAN, KEYS, SOURCE, UNCHECKED, WARNING

CALLED = {
    "main.tf": SOURCE
    + """
module "m" {
  source   = "./m"
  for_each = { fine = ["x"], failing = [terraform_data.a.id] }
  ids      = each.value
}
""",
    "m/main.tf": """\
variable "ids" {}

resource "terraform_data" "inner" {
  for_each = toset(var.ids)
}
""",
}


def why(folder, files, question, *arguments):
    outcome = tf_fix(write(folder, files), "--why", question, *arguments)
    assert (outcome.status, outcome.stderr) == (0, "")
    return outcome.stdout


def keyed_by(expression, others=""):
    return f'{others}\nresource "terraform_data" "x" {{\n  for_each = {expression}\n}}\n'


def test_a_block_that_works_shows_its_keys_and_their_source(tmp_path):
    others = (
        'variable "zones" {\n  default = ["b", "a"]\n}\nlocals {\n  zones = toset(var.zones)\n}'
    )
    assert why(tmp_path, keyed_by("local.zones", others), "terraform_data.x") == """\
ok: terraform_data.x
  --> main.tf:8:14
   |
 8 |   for_each = local.zones
   |              ^^^^^^^^^^^
   = the keys are "a", "b"
   = main.tf:5: local.zones is toset(var.zones) (known)
   = main.tf:1: var.zones has its default (known)
"""


def test_a_finding_shows_where_the_unknown_starts_and_spreads(tmp_path):
    text = why(tmp_path, KEYS, "terraform_data.keyed")
    assert text.startswith("error: terraform_data.keyed\n")
    assert "= the keys are not known until apply\n" in text
    assert "= main.tf:1: the unknown starts here: terraform_data.a" in text
    assert "= main.tf:10: the unknown spreads here: a set uses its elements as keys" in text


def test_a_warning_shows_both_ways(tmp_path):
    text = why(tmp_path, WARNING, "terraform_data.perhaps")
    assert text.startswith("warning: ")
    assert "there are none" in text
    assert "var.on has no value here" in text
    given = why(tmp_path, WARNING, "terraform_data.perhaps", "--var", "on=false")
    assert given.startswith("ok: ")
    assert "var.on is given to the root module (known)" in given


def test_an_unchecked_block_shows_where_sight_was_lost(tmp_path):
    text = why(tmp_path, UNCHECKED, "terraform_data.blind")
    assert text.startswith("unchecked: ")
    assert (
        "main.tf:1: module.remote.ids (it could not be followed: module.remote is not installed)"
        in text
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            keyed_by("var.v", 'variable "v" {}'),
            "the keys are known when Terraform plans, but not from the source alone",
        ),
        (keyed_by('toset(formatlist("%03d", range(25)))'), '"009" and 15 more\n'),
        (keyed_by('["a"]'), "Terraform rejects this for_each"),
        ('resource "terraform_data" "x" {\n  count = 1 + 2\n}', "`count` is 3\n"),
        ('resource "terraform_data" "x" {}', "it has no for_each or count"),
    ],
)
def test_other_sights(tmp_path, text, said):
    assert said in why(tmp_path, text, "terraform_data.x")


def test_a_silenced_block_is_still_traced(tmp_path):
    silenced = KEYS.replace("each.value", "each.value # tf-fix: ignore[unknown-for-each]")
    text = why(tmp_path, silenced, "terraform_data.keyed")
    assert text.startswith("ignored: ")
    assert "a comment silences unknown-for-each" in text


@pytest.mark.parametrize(
    "question",
    [
        "module.m.terraform_data.inner",
        'module.m["a].b"].terraform_data.inner[0]',
        "terraform_data.inner",
        "m/main.tf:3",
        "m/main.tf:5",
        "./m/main.tf:4:14",
    ],
)
def test_a_block_in_a_module_is_shown_for_each_instance(tmp_path, question):
    text = why(tmp_path, CALLED, question)
    assert text.startswith("error: module.m.terraform_data.inner\n")
    assert 'in module.m["fine"], the keys are "x"\n' in text
    assert 'in module.m["failing"], the keys are not known until apply\n' in text
    assert "= main.tf:12: ids is each.value" in text


SECRET = 'variable "s" {\n  default   = "hunter2"\n  sensitive = true\n}\n'


@pytest.mark.parametrize(
    "files",
    [
        keyed_by("toset([var.s])", SECRET),
        keyed_by("toset([nonsensitive(var.s)])", SECRET),
        keyed_by("{ (nonsensitive(var.s)) = 1 }", SECRET),
        keyed_by("{ for s in [nonsensitive(var.s)] : s => 1 }", SECRET),
        keyed_by("merge({ a = 1 }, zipmap([lower(nonsensitive(var.s))], [1]))", SECRET),
        keyed_by("{ for s in toset([nonsensitive(var.s)]) : s => s }", SECRET),
        keyed_by("var.v ? { (nonsensitive(var.s)) = 1 } : {}", SECRET + 'variable "v" {}'),
        keyed_by("toset([nonsensitive(sensitive(local.s))])", 'locals {\n  s = "hunter2"\n}'),
        keyed_by("{ a = local.s }", 'locals {\n  s = sensitive("hunter2")\n}'),
        keyed_by(
            "terraform_data.first",
            SECRET + keyed_by("toset([nonsensitive(var.s)])").replace('"x"', '"first"'),
        ),
        {
            "main.tf": 'module "m" {\n  source = "./m"\n  s = "hunter2"\n}',
            "m/main.tf": keyed_by("toset([nonsensitive(var.s)])", SECRET),
        },
        {
            "main.tf": SECRET + 'module "m" {\n  source = "./m"\n  n = each.value\n'
            '  for_each = { (nonsensitive(var.s)) = "a", other = "b" }\n}',
            "m/main.tf": keyed_by("toset([var.n])", 'variable "n" {}'),
        },
    ],
    ids=range(12),
)
def test_a_sensitive_key_is_never_shown(tmp_path, files):
    text = why(tmp_path, files, "terraform_data.x")
    assert "sensitive" in text or 'the keys are "a"' in text
    assert "hunter2" not in text


@pytest.mark.parametrize(
    ("text", "question", "complaint"),
    [
        (CLEAN, "terraform_data.fin", "did you mean terraform_data.fine?"),
        (CLEAN, "main.tf:99", "main.tf:99: error: no resource"),
        (CLEAN, "other.tf:4", "other.tf: error: there is no such file"),
        (UNCHECKED, "module.remote.a.b", "module.remote is not installed"),
        (BROKEN, "terraform_data.a", "main.tf:"),
    ],
    ids=range(5),
)
def test_a_block_that_is_not_there(tmp_path, text, question, complaint):
    outcome = tf_fix(write(tmp_path, text), "--why", question)
    assert (outcome.status, outcome.stdout) == (2, "")
    assert complaint in outcome.stderr
