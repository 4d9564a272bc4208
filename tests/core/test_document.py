"""Naming a section, and telling when two entries are the same."""

from memidx.core.document import Document
from memidx.core.fact import Fact
from memidx.features.transfer.batch import Batch


def test_a_section_in_the_language_asked_for_beats_its_translation():
    document = Document("## 约定\n\n## Conventions\n")
    assert document.section_named("conventions") == "Conventions"
    assert Batch(document).section_title("conventions") == "Conventions"
    assert Document("## 约定\n").section_named("conventions") == "约定"


def test_meaning_ignores_where_an_entry_stands_and_identity_its_flags():
    fact = Fact("Use tabs.", id="m001", topic="indent")
    assert fact._replace(section="A", start=3, end=4, prefix="* ", unmerged=True).meaning == fact.meaning
    obsolete = fact._replace(obsolete=True)
    assert obsolete.meaning != fact.meaning
    assert obsolete.identity == fact.identity
    assert Fact("use tabs", topic="Indent").dedupe_key == fact.dedupe_key
