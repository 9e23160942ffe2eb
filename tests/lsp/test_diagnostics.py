import pytest
from lsprotocol import types
from pytest_lsp import client_capabilities

from command import tf_fix
from configurations import write
from lsp_client import editor_in, text_in
from rewrites import CALLED, CALLER, COUNTED, KEYED, SOURCES

pytestmark = pytest.mark.asyncio

KEYS = "toset([for source in terraform_data.source : source.id])"
KNOWN = 'resource "terraform_data" "source" {\n  for_each = {}\n}\n'


@pytest.fixture
def root(tmp_path):
    return write(tmp_path, {"sources.tf": SOURCES, "main.tf": KEYED})


async def test_it_offers_fixes_and_leaves_formatting_to_others(root):
    async with editor_in(root) as editor:
        kinds = editor.server.code_action_provider.code_action_kinds
        assert list(kinds) == ["quickfix", "source.fixAll.tf-fix"]
        assert not editor.server.document_formatting_provider
        assert not editor.server.document_range_formatting_provider


async def test_a_finding_with_its_trace_follows_the_unsaved_buffer(root):
    async with editor_in(root) as editor:
        editor.open("main.tf")
        [found] = await editor.diagnostics("main.tf")
        assert (found.source, found.code, found.severity) == ("tf-fix", "unknown-for-each", 1)
        assert text_in(KEYED, found.range) == KEYS
        assert editor.uri("sources.tf") in [step.location.uri for step in found.related_information]
        editor.type("main.tf", KEYED.replace("source.id", '"a"'))
        assert await editor.diagnostics("main.tf") == []
        for lines in range(50):
            editor.type("main.tf", "\n" * lines + KEYED)
        [found] = await editor.diagnostics("main.tf")
        assert found.range.start.line == 50


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8", "utf-32"])
async def test_positions_after_emoji_and_with_any_line_end(root, encoding):
    text = "\ufeff# \u2028 \f\r\n" + KEYED.replace("= toset", "= /* 🚀é */ toset").replace(
        "\n", "\r\n"
    )
    capabilities = types.ClientCapabilities(
        general=types.GeneralClientCapabilities(position_encodings=[encoding])
    )
    async with editor_in(root, capabilities=capabilities) as editor:
        editor.open("main.tf", text)
        [found] = await editor.diagnostics("main.tf")
        assert text_in(text, found.range, encoding + "-le" * (encoding != "utf-8")) == KEYS


async def test_a_half_typed_buffer_keeps_its_diagnostics_and_has_no_actions(root):
    async with editor_in(root) as editor:
        editor.open("main.tf")
        before = await editor.diagnostics("main.tf")
        editor.type("main.tf", KEYED + 'output "o" {\n  value = 1 +* \n}\n')
        assert await editor.diagnostics("main.tf") == before != []
        assert await editor.actions("main.tf") == []
        editor.type("main.tf", "")
        assert await editor.diagnostics("main.tf") == []


async def test_another_buffer_counts_until_it_is_closed_unsaved(root):
    async with editor_in(root) as editor:
        editor.open("main.tf")
        editor.open("sources.tf")
        editor.type("sources.tf", KNOWN)
        assert await editor.diagnostics("main.tf") == []
        editor.close("sources.tf")
        assert len(await editor.diagnostics("main.tf")) == 1


async def test_a_change_on_disk_is_noticed(root):
    async with editor_in(root) as editor:
        editor.open("main.tf")
        assert await editor.diagnostics("main.tf")
        assert [found.method for found in editor.registrations] == [
            "workspace/didChangeWatchedFiles"
        ]
        write(root, {"sources.tf": KNOWN})
        editor.notice("sources.tf")
        assert await editor.diagnostics("main.tf") == []


async def test_a_client_that_watches_nothing_has_the_disk_read_on_save(root):
    capabilities = client_capabilities("neovim")
    capabilities.workspace.did_change_watched_files = None
    async with editor_in(root, capabilities=capabilities) as editor:
        editor.open("main.tf")
        assert await editor.diagnostics("main.tf")
        write(root, {"sources.tf": KNOWN})
        editor.save("main.tf")
        assert await editor.diagnostics("main.tf") == []


async def test_unsaved_variables_count(root):
    sources = 'variable "names" {}\n' + SOURCES.replace('["a", "b"]', "var.names")
    write(root, {"sources.tf": sources, "terraform.tfvars": "names = []\n"})
    async with editor_in(root) as editor:
        editor.open("main.tf")
        editor.open("terraform.tfvars")
        assert await editor.diagnostics("main.tf") == []
        editor.type("terraform.tfvars", 'names = ["a"]\n')
        assert await editor.diagnostics("main.tf")


async def test_a_new_call_shows_at_the_call_and_in_the_module(tmp_path):
    write(tmp_path, {"records/main.tf": CALLED})
    async with editor_in(tmp_path) as editor:
        editor.open("main.tf", "")
        assert await editor.diagnostics("records/main.tf") == []
        editor.type("main.tf", CALLER)
        [inside] = await editor.diagnostics("records/main.tf")
        [call] = await editor.diagnostics("main.tf")
        assert text_in(CALLER, call.range) == '"records"'
        assert call.related_information[0].location.range == inside.range
        editor.open("records/main.tf")
        editor.type("main.tf", "")
        assert await editor.diagnostics("records/main.tf") == []


async def test_one_line_that_fails_under_two_roots_is_one_diagnostic(tmp_path):
    caller = CALLER.replace("./", "../")
    write(tmp_path, {"a/main.tf": caller, "b/main.tf": caller, "records/main.tf": CALLED})
    async with editor_in(tmp_path) as editor:
        editor.open("records/main.tf")
        [found] = await editor.diagnostics("records/main.tf")
        assert "1 more like it" in found.message
        assert found.related_information[-1].location.uri == editor.uri("b/main.tf")


async def test_a_folder_that_is_opened_through_a_link(tmp_path):
    write(tmp_path / "real é", {"sources.tf": SOURCES, "main.tf": KEYED})
    (tmp_path / "a link").symlink_to("real é")
    async with editor_in(tmp_path / "a link") as editor:
        editor.open("main.tf")
        assert len(await editor.diagnostics("main.tf")) == 1


async def test_settings_that_cannot_be_read_are_shown_until_they_can(root):
    write(root, {".tf-fix.toml": "stric = true\n"})
    async with editor_in(root) as editor:
        editor.open("main.tf")
        [problem] = await editor.diagnostics(".tf-fix.toml")
        assert "did you mean strict" in problem.message
        write(root, {".tf-fix.toml": "strict = true\n"})
        editor.notice(".tf-fix.toml")
        assert await editor.diagnostics(".tf-fix.toml") == []
        assert await editor.diagnostics("main.tf")


async def test_what_a_baseline_accepts_is_not_shown(root):
    write(root, {".tf-fix.toml": 'baseline = "accepted.json"\n'})
    tf_fix(root, "--update-baseline")
    async with editor_in(root) as editor:
        editor.open("main.tf", KEYED + COUNTED)
        assert [found.code for found in await editor.diagnostics("main.tf")] == ["unknown-count"]


async def test_other_documents_are_ignored(root):
    async with editor_in(root) as editor:
        editor.open("main.tf")
        editor.open("notes.md", KEYED)
        item = types.TextDocumentItem("untitled:1", "terraform", 1, KEYED)
        editor.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        assert await editor.actions("notes.md") == []
        assert await editor.diagnostics("main.tf")
        assert list(editor.client.diagnostics) == [editor.uri("main.tf")]


async def test_it_never_runs_the_engine(root):
    outcome = tf_fix(root, "--lsp", "--verify")
    assert (outcome.status, outcome.stdout) == (2, "")
    assert "never runs the engine" in outcome.stderr
