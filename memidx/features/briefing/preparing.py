"""Working out, where nobody waits, what the next hook would have to work out of a changed memory."""

from memidx.context import Context
from memidx.features.briefing.candidates import gather
from memidx.features.briefing.relevance import words_of
from memidx.features.conversations.outdated import outdated_facts
from memidx.features.history.checkpoint import advance
from memidx.features.recovery.copies import copies_in_reach
from memidx.features.recovery.lost import note_absent

_WORTH_PREPARING = 100  # with fewer facts, a hook has little to do


def prepare(context: Context) -> None:
    """Bring all that hooks keep up to date, and write nothing else. Raises MemidxError."""
    if len(facts := gather(context).facts) < _WORTH_PREPARING:
        return
    outdated_facts(context)
    if context.settings.auto_recall:
        words_of(context, facts)
    if context.settings.verify_on_start:
        for folder in context.folders("both"):
            advance(context, folder)
        for copy in copies_in_reach(context):
            note_absent(context.home, copy)
