"""Git's merge driver for MEMORY.md and ARCHIVE.md."""

import posixpath
import re
from itertools import count

from memidx.core.document import Document
from memidx.core.fact import Fact, format_id
from memidx.core.journal.records import Forgotten, forgets_in
from memidx.core.text import fact_hash
from memidx.features.merge.markers import sides
from memidx.features.merge.three_way import merge
from memidx.store import files, git, journal
from memidx.store.folder import ARCHIVE_NAME, JOURNAL_NAME
from memidx.store.forget_markers import is_marker


def run_merge_driver(base: str, ours: str, theirs: str, path: str) -> list[str]:
    """Merge git's three temporary files into `ours`, and return the notes for a person.

    `path` is the real file's, from the top level, which is the working directory. Raises MemidxError.
    """
    documents = [Document(files.read_text(name) or "") for name in (base, ours, theirs)]
    folder, name = posixpath.split(path)
    journal_path, archive_path = (posixpath.join(folder, x) for x in (JOURNAL_NAME, ARCHIVE_NAME))
    merging = ["HEAD", *git.commits_being_merged()]
    known = git.versions(".", merging + git.recent_branches("."), (journal_path, archive_path, path))
    known += b"".join(journal.lines_in(journal_path))  # this checkout's own, which no commit has
    texts = b"\n".join([known, *(document.text.encode() for document in documents)])
    highest_id = max(
        [journal.highest_id_in(known), *map(int, re.findall(rb"[\s-]id:m([0-9]{1,11})\b", texts))]
    )
    names = {name for commit in merging for name in git.file_names(".", commit, folder)}
    markers = [posixpath.join(folder, name) for name in names if is_marker(name)]
    forgotten = Forgotten(forgets_in([git.versions(".", merging, [journal_path, *markers])]))

    def is_forgotten(fact: Fact) -> bool:
        return forgotten.names(fact_hash(fact.topic, fact.content), fact.id, fact.was_id)

    new_ids = map(format_id, count(highest_id + 1))
    # An earlier conflict that was committed as it stood is mended along the way.
    old, our, their = (merge(*sides(x), new_ids.__next__).document if x.unmerged else x for x in documents)
    merged, notes = merge(old, our, their, new_ids.__next__, name == ARCHIVE_NAME, is_forgotten)
    with files.writing(path), open(ours, "wb") as result:
        result.write(merged.text.encode())
    return notes
