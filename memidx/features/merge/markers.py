"""What a file with git's conflict markers tells of the two sides."""

from memidx.core.document import Document


def sides(marked: Document) -> tuple[Document, Document, Document]:
    """Return base, ours and theirs from a file with conflict markers. Only diff3 shows the true base."""
    markers = {line for conflict in marked.unmerged for line in conflict}
    base: list[str] = []
    ours: list[str] = []
    theirs: list[str] = []
    sides_after_marker = {"<": [ours], "|": [base], "=": [theirs], ">": [base, ours, theirs]}
    current = [base, ours, theirs]
    for number, line in enumerate(marked.lines):
        if number in markers:
            current = sides_after_marker[line[0]]
        else:
            for side in current:
                side.append(line)
    return marked.with_lines(base), marked.with_lines(ours), marked.with_lines(theirs)


def is_as_git_left_it(marked: Document, base: Document, ours: Document, theirs: Document) -> bool:
    """Tell whether no line was typed into the file or taken out of it since git marked it."""
    markers = {marked.lines[line].strip() for conflict in marked.unmerged for line in conflict}
    now, old, our, their = ({line.strip() for line in x.lines} | {""} for x in (marked, base, ours, theirs))
    required = (our & their) | ((our | their) - old)
    allowed = old | our | their | markers
    return required <= now <= allowed
