"""Paths that are opened far from where they are written: in modules and in templates."""

import pytest

from engines import needs_engine
from split.support import (
    assert_empty_plans,
    deploy,
    failing_with,
    follow_steps,
    notes_of,
    refusal,
    split,
    split_deployed,
    squeezed,
    state_with,
    texts,
    with_base,
)


def calling(module, given="null", rest=""):
    call = f'module "app" {{\n  source = "./m"\n  v = {given}\n  depends_on = [terraform_data.shard]\n}}\n'
    declared = module if 'variable "v"' in module else f'variable "v" {{}}\n{module}'
    return {"main.tf": with_base(call + rest), "m/main.tf": declared}


def storing(value, *lines):
    return "\n".join(['resource "terraform_data" "a" {', *lines, f"input = {value}", "}\n"])


@pytest.fixture
def deployed(tmp_path):
    return state_with(tmp_path / "terraform.tfstate", "terraform_data.shard")


def second_root(folder, files, states):
    result = split(folder, files, states=states)
    assert not [finding.unfixable for finding in result.findings if finding.remains]
    return squeezed(texts(folder)["shard/main.tf"])


@pytest.mark.parametrize(
    ("module", "given", "adjusted"),
    [
        (storing("{ for k, f in var.v : k => file(f) }"), '{ a = "a" }', '{ a = "../a" }'),
        (storing("[for f in var.v : file(f)]"), '["a", "/b"]', '["../a", "/b"]'),
        (storing("file(each.value)", "for_each = var.v"), '{ a = "a" }', '{ a = "../a" }'),
        (
            storing('[fileset(var.v.dir, "*"), var.v.name]'),
            '{ dir = "${path.module}/site", name = "site" }',
            '{ dir = "${path.module}/../site", name = "site" }',
        ),
        (
            storing("[for f in flatten(var.v[*].files) : file(f)]"),
            '[{ files = ["a"] }]',
            '[{ files = ["../a"] }]',
        ),
        (storing('file(lookup(var.v, "f", "/b"))'), '{ f = "a", g = "a" }', '"../a", g = "a"'),
        (storing('file("${var.v}a.txt")'), '"site/"', 'v = "../site/"'),
        (storing('var.v == "" ? "" : file(var.v)'), '""', 'v = ""'),
        (storing('var.v != null ? file(var.v) : ""'), '"a"', 'v = "../a"'),
        (
            storing('[for f in fileset(path.module, "*") : file("${path.module}/${f}")]'),
            '"a"',
            'v = "a"',
        ),
        (storing('fileset(coalesce(var.v, "-"), "*")'), '"a"', 'v = "../a"'),
        (storing('file(format("%s/%s", path.module, var.v))'), '"a"', 'v = "a"'),
    ],
)
def test_what_a_module_opens_is_adjusted_where_it_is_written(
    tmp_path, deployed, module, given, adjusted
):
    assert adjusted in second_root(tmp_path, calling(module, given), deployed)


def test_a_path_is_followed_through_two_modules_into_a_local(tmp_path, deployed):
    inner = 'module "inner" {\n  source = "./n"\n  w = var.v.site\n}\n'
    rest = 'locals {\n  all = { site = { page = "a" } }\n}\n'
    rest += storing("[file(local.all.site.page), module.app]")
    files = calling(inner, "local.all", rest)
    files["m/n/main.tf"] = 'variable "w" {}\n' + storing("file(var.w.page)")
    second = second_root(tmp_path, files, deployed)
    assert 'page = "../a"' in second and "file(local.all.site.page)" in second


@pytest.mark.parametrize(
    ("module", "given", "reason"),
    [
        (storing('[for d in ["site"] : fileset(d, "*")]'), "1", "path relative to the root"),
        (storing('file("${var.v}a.txt")'), '""', "path relative to the root"),
        (storing('fileset(var.v, "*")'), '""', "path relative to the root"),
        (
            'variable "v" { type = object({ f = optional(string, "a") }) }\n'
            + storing("file(var.v.f)"),
            "{}",
            "path relative to the root",
        ),
        (storing("file(lower(var.v))"), '"a"', "may be relative to the root"),
        (storing("file(var.v.f)"), 'jsondecode("{}")', "may be relative to the root"),
        (storing("file(each.key)", "for_each = var.v"), "{ a = 1 }", "may be relative"),
        (storing('[file(var.v), file("${path.module}/${var.v}")]'), '"a"', "another value"),
        (storing('var.v == "a" ? file(var.v) : ""'), '"a"', "another value"),
    ],
)
def test_a_path_that_cannot_be_adjusted_stops_the_split(tmp_path, module, given, reason):
    assert reason in refusal(tmp_path, calling(module, given))


@pytest.mark.parametrize(
    ("module", "given"),
    [
        (storing("[file(var.v.f), var.v]"), '{ f = "a" }'),
        (storing("file(each.value)", "for_each = toset(var.v)"), '["a"]'),
        (
            'variable "v" { type = set(string) }\n'
            + storing("file(each.value)", "for_each = var.v"),
            '["a"]',
        ),
    ],
)
def test_an_adjusted_path_may_not_reach_what_is_deployed(tmp_path, deployed, module, given):
    assert "reaches an argument" in refusal(tmp_path, calling(module, given), states=deployed)


def test_a_path_from_a_moved_module_is_not_adjusted_again(tmp_path, deployed):
    module = 'output "f" { value = "${path.module}/a" }\n'
    files = calling(module, rest=storing("file(module.app.f)"))
    assert "input = file(module.app.f)" in second_root(tmp_path, files, deployed)


def test_an_archive_is_opened_where_it_is_now_written(tmp_path, deployed):
    rest = 'data "archive_file" "z" {\n  output_path = "z.zip"\n  depends_on = [terraform_data.shard]\n}\n'
    text = with_base(rest + storing("filemd5(data.archive_file.z.output_path)"))
    assert ".." not in second_root(tmp_path, text, deployed)


def test_a_module_that_is_not_installed_is_named_and_gets_no_path(tmp_path):
    call = 'module "far" {\n  source = "a/b/c"\n  v = GIVEN\n  depends_on = [terraform_data.shard]\n}\n'
    with_path = with_base(call.replace("GIVEN", '"${path.module}/src"'))
    assert "run init" in refusal(tmp_path / "one", with_path)
    result = split(tmp_path / "other", with_base(call.replace("GIVEN", "1")))
    assert "module.far may open were not checked" in notes_of(result)


READ = 'data "local_file" "f" {\n  count = length(terraform_data.shard)\n  filename = "a"\n}\n'


@pytest.mark.parametrize(
    "reader",
    [
        storing("data.local_file.f"),
        storing("data.local_file.f[0]"),
        storing("[for f in data.local_file.f : f.filename]"),
        storing("each.value.filename", "for_each = { for i, f in data.local_file.f : i => f }"),
    ],
)
def test_the_path_of_a_data_source_may_not_reach_what_is_deployed(tmp_path, deployed, reader):
    assert "reaches an argument" in refusal(tmp_path, with_base(READ + reader), states=deployed)


def test_the_contents_of_a_data_source_may(tmp_path, deployed):
    text = with_base(READ + storing("[for f in data.local_file.f : f.content]"))
    assert 'filename = "../a"' in second_root(tmp_path, text, deployed)


def test_with_nothing_deployed_an_altered_argument_is_told(tmp_path):
    result = split(tmp_path, with_base(READ + storing("data.local_file.f")))
    assert "reach arguments with other values" in notes_of(result)


@pytest.mark.parametrize(
    "rendering",
    [
        'templatefile("t/a.tpl", {})',
        'templatefile("${path.module}/t/${count.index}.tpl", {})',
        "templatefile(var.t.main, {})",
        'templatestring(file("t/a.tpl"), {})',
    ],
)
def test_a_template_that_looks_in_the_root_stops_the_split(tmp_path, rendering):
    text = failing_with(f"input = {rendering}", 'variable "t" { default = { main = "t/a.tpl" } }')
    files = {"main.tf": text, "t/a.tpl": '${fileexists("t/b")}'}
    assert "a.tpl opens a path relative to the root" in refusal(tmp_path, files)


def test_a_template_that_is_not_in_sight_stops_the_split(tmp_path):
    text = failing_with("input = templatefile(var.t, {})", 'variable "t" {}')
    assert "cannot be found" in refusal(tmp_path, text)


def test_a_template_may_not_show_a_path_that_is_adjusted(tmp_path, deployed):
    text = failing_with('input = templatefile("a.tpl", { f = "b" })')
    files = {"main.tf": text, "a.tpl": "${f}: ${file(f)}"}
    assert "reaches an argument" in refusal(tmp_path, files, states=deployed)


def test_a_command_may_not_be_given_a_path_that_is_adjusted(tmp_path):
    rest = 'locals {\n  v = { f = "a" }\n}\n' + storing(
        "module.app", 'provisioner "local-exec" { command = "cat ${local.v.f}" }'
    )
    files = calling(storing("file(var.v.f)"), "local.v", rest)
    assert "another value" in refusal(tmp_path, files)


@needs_engine
def test_modules_and_templates_read_the_same_files_after_the_hand_over(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = storing('file("${var.v.dir}/${each.key}")', 'for_each = fileset(var.v.dir, "*")')
    rest = storing('[templatefile("a.tpl", { dir = path.module }), module.app]')
    files = calling(module, '{ dir = "${path.module}/site" }', rest)
    deploy(tmp_path, files | {"site/a": "a", "a.tpl": '${file("${dir}/site/a")}'})
    follow_steps(tmp_path, split_deployed(tmp_path))
    assert_empty_plans(tmp_path, tmp_path / "shard")
