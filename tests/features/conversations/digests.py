"""Writing digests as capture does, with the times and notes that a test needs."""

from datetime import datetime, timedelta

from memidx.core.journal.records import timestamp
from tests.support import write


def write_digest(home, project, session, *turns, days_ago=3, **notes):
    """Each turn is the lines under its heading. The turns are a minute apart, from the local noon on."""
    noon = datetime.now().replace(hour=12, minute=0) - timedelta(days=days_ago)
    lines = [f"<!-- project:{project} -->", *(f"<!-- conversation:{k} {v} -->" for k, v in notes.items())]
    for minute, turn in enumerate(turns):
        lines += [f"## {timestamp(noon + timedelta(minutes=minute))}", turn]
    return write(home / "memory" / "shortterm" / f"{session}.md", "\n".join(lines) + "\n")
