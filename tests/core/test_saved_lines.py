"""The short cut for lines that are exactly as memidx saves them reads what the general rules read."""

from hypothesis import given
from hypothesis import strategies as st

from memidx.core import markdown
from memidx.core.markdown import outline

VALUES = st.lists(st.sampled_from(["a", "null", "界", ",", "%2C", "*", "/", ".", "-", ":"]), max_size=4).map(
    "".join
)


@given(
    st.fixed_dictionaries(
        {}, optional={"area": VALUES, "files": VALUES, "found": VALUES, "overflow": st.sampled_from("10")}
    )
)
def test_labels_are_read_alike_under_either_marker(values):
    keys = [key for key in ("area", "files", "found", "overflow") if key in values]
    labels = "".join(f" {key}:{values[key]}" for key in keys)
    text = f"Use pnpm. <!-- id:m001 topic:tools at:2026-01-02{labels} -->\n"
    (saved,), (general,) = outline([f"- {text}"]).facts, outline([f"* {text}"]).facts
    assert saved == general._replace(prefix="- ")


def test_what_a_save_in_git_and_a_full_memory_add_to_a_line_keeps_it_on_the_short_cut(monkeypatch):
    monkeypatch.setattr(markdown, "parse_fact", None)
    (fact,) = outline(["- Use `a`. <!-- id:m001 topic:t at:2026-01-02 found:3f,- overflow:1 -->\n"]).facts
    assert (fact.found, fact.overflow) == (("3f", "-"), True)
