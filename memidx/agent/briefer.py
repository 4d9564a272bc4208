"""When a conversation is given which facts, in any host."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from memidx import features
from memidx.agent.tool_use import ToolUse
from memidx.context import Context
from memidx.core.speech import without_injected
from memidx.errors import WriteError
from memidx.features.briefing.freshness import memory_signatures
from memidx.haste import is_time_short
from memidx.store import files
from memidx.store.given import (
    SUBAGENT_MARK,
    GivenLedger,
    changing_given_ledger,
    newest_given_ledgers,
    read_given_ledger,
)
from memidx.texts import t

if TYPE_CHECKING:  # most events bring nothing, and do not load these
    import memidx.features.briefing.composing
    import memidx.features.briefing.offering
    import memidx.features.outdated.refreshing  # noqa: F401

_SHRUNK = 0.7  # a context that falls below this part of its size was compacted
_BRIEFED_SOURCES = ("startup", "new", "reopen", "clear", "compact", "fork")
_MOST_FILES = 20  # of one tool call
_MOST_COMMAND_CHARS = 2000
_COMMAND_WORD = r"""[^\s;|&<>()'"`=]+"""

InstructionFiles = Callable[[str, str], list[str]]  # given the project's root and the working directory


class Briefer:
    """Gives one conversation its facts. The texts for the model are mostly empty. Methods raise MemidxError.

    What was given is in the conversation's ledger on disk, so each event can have a process of its own. The
    memory files are read only if they have changed, or hold facts that the conversation has not had.
    """

    def __init__(
        self,
        context: Context,
        session: str,
        subagent: str = "",
        instruction_files: InstructionFiles | None = None,
    ) -> None:
        """A subagent has a ledger of its own, and is not taken to have the host's `instruction_files`."""
        self._instruction_files = None if subagent else instruction_files
        self._context = context
        self._session = f"{session}{SUBAGENT_MARK}{subagent}" if subagent else session
        self.message: str | None = None  # for the person

    def started(self, source: str) -> str:
        """Return the briefing, unless the conversation may go on with the context that it had.

        A `new` one has lost nothing, so it is not briefed if another event has done that already.
        """
        if self._context.ignored or source not in _BRIEFED_SOURCES:
            return ""
        try:
            with features.briefing.offering.offering(self._context, self._session) as offer:
                if source == "reopen":
                    offer.forget_briefing()
                elif source != "new":
                    offer.ledger.start_anew(compacted=source == "compact")
                elif self._is_briefed(offer.ledger):
                    return ""
                is_inherited = source == "fork" and not self._may_have_stale_parent(offer.is_news_to)
                offer.brief(self._loaded_by_host(), t("briefing.forked") if source == "fork" else "")
            return "" if is_inherited else offer.text
        except WriteError:  # a read-only home or a full disk must not cost the model its rules
            return features.briefing.composing.next_briefing(self._context).text

    def check_code(self) -> None:
        """Have another process check the facts against the code, if that is due. Marks come as changes."""
        if not self._context.ignored:
            features.outdated.refreshing.refresh_if_due(self._context)

    def compacted(self) -> None:
        """Note that the model has lost what it was given; the next event brings a briefing."""
        if not self._context.ignored:
            with changing_given_ledger(self._context.home, self._session) as ledger:
                ledger.start_anew(compacted=True)

    def measured(self, tokens: int) -> None:
        """Note the size of the model's context, from a host that does not say when it compacts."""
        if not self._context.ignored:
            with suppress(WriteError), changing_given_ledger(self._context.home, self._session) as ledger:
                if tokens < ledger.context_tokens * _SHRUNK:
                    ledger.start_anew(compacted=True)
                ledger.context_tokens = tokens

    def prompted(self, prompt: str) -> Iterator[str]:
        """Yield the briefing if it is due and the changes to memory; then the facts that the prompt is about.

        They come apart so that a search which is slow, or fails, cannot hold the first back.
        """
        if self._context.ignored:
            return
        ledger, news = read_given_ledger(self._context.home, self._session), ""
        if not (self._is_briefed(ledger) and self._is_up_to_date(ledger)):
            with features.briefing.offering.offering(self._context, self._session) as offer:
                if not self._is_briefed(offer.ledger):
                    offer.brief(self._loaded_by_host())
                offer.tell_changes()
            ledger, news = offer.ledger, offer.text
            yield news
        if self._context.settings.auto_recall and not ledger.has_all:
            with features.briefing.offering.offering(self._context, self._session, after=news) as offer:
                offer.recall_for_prompt(without_injected(prompt))
            yield offer.text

    def used(self, tool: ToolUse) -> str:
        """Return the facts about a tool's files or its error, and how that error was put right before."""
        if self._context.ignored:
            return ""
        facts = self._facts_for(tool)
        if not (tool.command and tool.output and self._context.settings.auto_recall):
            return facts
        notice = features.conversations.failures.notice_once(
            self._context, self._session, tool.command, tool.output, tool.failed, beside=facts
        )
        return "\n".join(filter(None, (facts, notice)))

    def _facts_for(self, tool: ToolUse) -> str:
        ledger = read_given_ledger(self._context.home, self._session)
        if ledger.briefed and ledger.project != self._context.identity:
            return ""  # another project is introduced at the next prompt, if the agent stays there
        if ledger.briefed and ledger.has_all and self._is_up_to_date(ledger):
            return ""
        paths = [*tool.written, *tool.read, *_files_named_by(tool)][:_MOST_FILES]
        if not (paths or tool.output or tool.memory_exchange or ledger.compacted):
            return ""
        with features.briefing.offering.offering(self._context, self._session) as offer:
            if offer.ledger.compacted:
                offer.brief(self._loaded_by_host())
            if tool.memory_exchange:
                saved = offer.note_tool_use(tool.memory_exchange, tool.changed_memory)
                if overflow := [fact.handle for fact in saved if fact.overflow and tool.changed_memory]:
                    self.message = "memidx: " + t("briefing.overflowed", ids=", ".join(overflow))
            if self._context.settings.auto_recall:
                if tool.output:
                    offer.recall_for_error(tool.command, tool.output, tool.failed)
                for path in dict.fromkeys(paths):
                    offer.recall_for_file(path)
        return offer.text

    def _may_have_stale_parent(self, is_stale: Callable[[GivenLedger], bool]) -> bool:
        """Tell whether a fork may have inherited other facts than memory holds.

        No host names a fork's parent, so it may be any of the project's conversations.
        """
        has_parent = False
        for ledger in newest_given_ledgers(self._context.home):
            if is_time_short():
                return True
            if ledger.project == self._context.identity and SUBAGENT_MARK not in ledger.session:
                if is_stale(ledger):
                    return True
                has_parent = True
        return not has_parent and is_stale(GivenLedger())

    def _loaded_by_host(self) -> list[str]:
        """Return the files, such as CLAUDE.md, that the host itself gives the model here."""
        project, directory = self._context.project, self._context.directory
        if not (self._instruction_files and project and directory):
            return []
        return self._instruction_files(project, directory)

    def _is_briefed(self, ledger: GivenLedger) -> bool:
        return ledger.briefed and ledger.project == self._context.identity

    def _is_up_to_date(self, ledger: GivenLedger) -> bool:
        """Tell, without reading the memory files, that the conversation has heard of every change."""
        now = memory_signatures(self._context)
        return now == ledger.signatures and files.UNSETTLED not in now


def _files_named_by(tool: ToolUse) -> list[str]:
    """Return the existing files among a command's words, since agents also read with `cat` and `sed`."""
    words = re.findall(_COMMAND_WORD, tool.command[:_MOST_COMMAND_CHARS]) if tool.command else []
    paths = (os.path.join(tool.directory, word) for word in words if not word.startswith(("\\\\", "//")))
    return [path for path in paths if os.path.isfile(path)]
