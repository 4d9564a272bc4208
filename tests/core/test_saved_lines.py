"""The short cut for lines that are exactly as memidx saves them reads what the general rules read."""

from hypothesis import given
from hypothesis import strategies as st

from memidx.core.markdown import outline

VALUES = st.lists(st.sampled_from(["a", "null", "界", ",", "%2C", "*", "/", ".", "-", ":"]), max_size=4).map(
    "".join
)


@given(area=st.none() | VALUES, files=st.none() | VALUES)
def test_areas_and_files_are_read_alike_under_either_marker(area, files):
    labels = "".join(
        f" {key}:{value}" for key, value in (("area", area), ("files", files)) if value is not None
    )
    text = f"Use pnpm. <!-- id:m001 topic:tools at:2026-01-02{labels} -->\n"
    (saved,), (general,) = outline([f"- {text}"]).facts, outline([f"* {text}"]).facts
    assert saved == general._replace(prefix="- ")
