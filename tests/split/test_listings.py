import pytest

from split.support import BASE, failing_with, refusal, split_texts, state_with, with_base


def storing(value):
    return f'resource "terraform_data" "files" {{\n  input = {value}\n}}\n'


VARIABLES = 'variable "any" {}\n\nvariable "site" {\n  default = "site"\n}\n'


@pytest.mark.parametrize(
    ("value", "seen"),
    [
        ('fileset(path.module, "**")', "main.tf"),
        ('fileset(path.module, "*.tf")', "main.tf"),
        ('fileset(".", "*/main.{tf,tofu}")', "shard/main.tf"),
        ('fileset(path.cwd, "s[a-z]ar?/*")', "shard/main.tf"),
        ('fileset(path.module, "*/*.tfstate")', "shard/terraform.tfstate"),
        ('fileset(abspath(path.root), "**/*.json")', "shard/.terraform"),
        ('fileset("..", "*/*/main.tf")', "shard/main.tf"),
        ('fileset("site", "../*.tf")', "main.tf"),
        ("fileset(path.module, var.any)", "main.tf"),
        ('fileset(var.any, "*.html")', "shard/.terraform"),
        ('fileset("${path.module}/${var.any}", "outputs.*")', "outputs.tf"),
        ('[for folder in ["site", "."] : fileset(folder, "*")]', "main.tf"),
        ('filemd5("main.tf")', "main.tf"),
    ],
)
def test_the_first_root_may_not_see_the_split(tmp_path, value, seen):
    why = refusal(tmp_path / "a [root]", with_base(storing(value) + VARIABLES))
    assert f"may take in {seen}, which the split adds or changes" in why


@pytest.mark.parametrize(
    "value",
    [
        'fileset(path.module, "*.sh")',
        'fileset(path.module, "*/config.yaml")',
        'fileset(path.module, "site/**")',
        'fileset("${path.module}/site", var.any)',
        'fileset("${path.module}/site/${var.any}", "**")',
        'fileset(var.site, "**")',
        "file(var.any)",
    ],
)
def test_a_listing_of_other_files_does_not_matter(tmp_path, value):
    assert "shard/main.tf" in split_texts(tmp_path, with_base(storing(value) + VARIABLES))


def test_the_script_of_the_hand_over_counts(tmp_path):
    states = state_with(tmp_path / "terraform.tfstate", "terraform_data.shard")
    text = with_base(storing('fileset(path.module, "*/*.sh")'))
    assert "shard/handover.sh" in refusal(tmp_path, text, states=states)


def test_every_deployment_counts(tmp_path):
    entry = '[[deployment]]\nroot = "."\nname = "{0}"\nvar_files = ["{0}.tfvars"]\n'
    files = {
        "main.tf": with_base(storing('fileset(var.site, "**")') + VARIABLES),
        ".tf-fix.toml": entry.format("dev") + entry.format("prod"),
        "dev.tfvars": 'site = "site"\n',
        "prod.tfvars": 'site = "."\n',
    }
    assert "fileset() at main.tf:10" in refusal(tmp_path, files)


def test_a_listing_that_moves_may_not_see_the_split(tmp_path):
    assert "may take in" in refusal(tmp_path, failing_with('input = fileset(path.module, "**")'))


def test_a_module_is_followed_to_the_folder_that_it_is_given(tmp_path):
    call = 'module "site" {\n  source = "./m"\n  in = { folder = path.module }\n}\n'
    module = 'variable "in" {}\n' + storing('fileset(var.in.folder, "**")')
    why = refusal(tmp_path, {"main.tf": with_base(call), "m/main.tf": module})
    assert "fileset() at main.tf:3 of module.site" in why


def test_a_module_that_is_not_installed_may_pack_what_it_is_given(tmp_path):
    call = 'module "function" {\n  source = "a/b/c"\n  source_path = "${path.module}FOLDER"\n}\n'
    assert "the source_path" in refusal(tmp_path / "one", with_base(call.replace("FOLDER", "")))
    assert "shard/main.tf" in split_texts(tmp_path / "two", with_base(call.replace("FOLDER", "/a")))


def test_a_template_may_list_files_too(tmp_path):
    text = with_base(storing('templatefile("a.tpl", { in = path.module })'))
    files = {"main.tf": text, "a.tpl": '${length(fileset(in, "**"))}'}
    assert "fileset() at a.tpl" in refusal(tmp_path, files)


def test_another_root_may_not_see_the_split(tmp_path):
    files = {"net/main.tf": BASE, "main.tf": storing('fileset(path.module, "**/main.tf")')}
    assert "fileset() at main.tf:2 in .." in refusal(tmp_path, files)


@pytest.mark.parametrize(
    "block",
    [
        'data "archive_file" "code" {\n  source_dir = FOLDER\n}\n',
        'resource "docker_image" "app" {\n  build {\n    context = FOLDER\n  }\n}\n',
        'resource "null_resource" "a" {\n  provisioner "file" {\n    source = FOLDER\n  }\n}\n',
    ],
)
def test_a_folder_that_is_taken_whole_may_not_change(tmp_path, block):
    whole, other = (with_base(block.replace("FOLDER", path)) for path in ('"./"', '"src"'))
    assert "may take in main.tf" in refusal(tmp_path / "one", whole)
    assert "shard/main.tf" in split_texts(tmp_path / "two", other)


def test_a_listing_may_not_lose_a_file_that_a_moved_block_writes(tmp_path):
    writer = 'resource "local_file" "f" {\n  filename = "out/a"\n  count = length(terraform_data.shard)\n}\n'
    assert "out/a" in refusal(tmp_path, with_base(writer + storing('fileset("out", "*")')))
