from hypothesis import given
from hypothesis import strategies as st
from pygls.workspace import PositionCodec

from lsp_client import edited, offset_of
from tf_fix.lsp.positions import ClientText

TEXTS = st.lists(st.sampled_from(["a", "b", "🚀", "\n", "\r\n", "\r", "\u2028"])).map("".join)


@given(TEXTS, TEXTS)
def test_the_edits_give_the_new_text_and_never_split_a_line_end(before, after):
    edits = ClientText(before, PositionCodec()).edits_to(after)
    assert edited(before, edits) == after
    for edit in edits:
        for position in (edit.range.start, edit.range.end):
            offset = offset_of(before, position)
            assert before[max(offset - 1, 0) : offset + 1] != "\r\n" or offset == 0


def test_an_edit_covers_only_what_differs():
    [edit] = ClientText("x\n🚀 = old + 1\ny\n", PositionCodec()).edits_to("x\n🚀 = new + 1\ny\n")
    assert (str(edit.range), edit.new_text) == ("1:5-1:8", "new")
