"""What a file with git's conflict markers tells of the two sides."""

from memidx.core.document import BOM, Document


def sides(marked: Document) -> tuple[Document, Document, Document]:
    """Base, ours and theirs, from a file with conflict markers. Only the diff3 style shows the true base."""
    markers = {line for conflict in marked.unmerged for line in conflict}
    texts: dict[str, list[str]] = {"|": [], "<": [], "=": []}
    inside = ">"
    for number, line in enumerate(marked.lines):
        if number in markers:
            inside = line[0]
        else:
            for side in texts if inside == ">" else inside:
                texts[side].append(line)
    base, ours, theirs = (Document(BOM * marked.text.startswith(BOM) + "".join(x)) for x in texts.values())
    return base, ours, theirs


def is_as_git_left_it(marked: Document, base: Document, ours: Document, theirs: Document) -> bool:
    """Whether no line was typed into it or taken out of it since git marked it."""
    markers = {marked.lines[line].strip() for conflict in marked.unmerged for line in conflict}
    now, old, our, their = ({line.strip() for line in x.lines} | {""} for x in (marked, base, ours, theirs))
    return (our & their) | ((our | their) - old) <= now <= old | our | their | markers
