"""The plugin under Node.js, in the situations that a scripted run of OpenCode does not reach."""

import json
import shutil
import subprocess

import pytest

from memidx.hosts.install import commands
from memidx.hosts.install.installer import Target
from memidx.hosts.registry import installer_of
from tests.support import write

pytestmark = [pytest.mark.host, pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")]

PRELUDE = """
import { Memidx } from './memidx.mjs'
const get = async ({ path }) => ({ data: { parentID: path.id === 'child' ? 'parent' : undefined } })
const hooks = await Memidx({ client: { session: { get } }, directory: process.argv[2] })
const emit = (type, sessionID) => hooks.event({ event: { type, properties: { sessionID } } })
async function turn(sessionID, text, ...events) {
  const parts = [{ type: 'text', text }, { type: 'text', text: 'An attached file', synthetic: true }]
  await hooks['chat.message']({ sessionID }, { parts })
  await hooks['experimental.text.complete']({ sessionID }, { text: 'An answer.' })
  for (const type of [...events, 'session.idle', 'session.idle']) await emit(type, sessionID)
  await hooks.dispose()
  return parts.slice(2).map(part => part.text)
}
async function afterCompaction(sessionID) {
  const compaction = { info: { id: 'c', sessionID }, parts: [{ type: 'compaction' }] }
  const messages = [compaction, { info: { summary: true, parentID: 'c' }, parts: [] }]
  for (const _ of 'ab') await hooks['experimental.chat.messages.transform']({}, { messages })
  return compaction.parts.slice(1).map(part => part.text)
}
"""


@pytest.fixture
def play(home, project, tmp_path):
    def run(script):
        write(tmp_path / "memidx.mjs", installer_of("opencode").edits(Target(str(home)))[1].add(""))
        command = ["node", write(tmp_path / "play.mjs", PRELUDE + script), project]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    return run


def test_only_the_persons_completed_turns_are_recalled_once_and_again_after_compaction(play, memory):
    memory.save("git", "Never force-push.")
    child, first, second, compacted = play("""
        await turn('parent', 'Typed by the person')
        const child = await turn('child', 'A task for a subagent')
        await turn('parent', 'Aborted', 'session.error')
        const later = () => turn('later', 'Go on', 'session.error')
        console.log(JSON.stringify([child, await later(), await later(), await afterCompaction('later')]))
    """)
    assert [(turn.user, turn.assistant) for turn in memory.turns()] == [("Typed by the person", "An answer.")]
    assert len(first) == 1 and first[0].count("Typed by the person") == first[0].count("force-push") == 1
    assert compacted == first and second == [] and "force-push" in child[0]


def test_opencode_goes_on_once_memidx_is_gone(play, project, monkeypatch):
    monkeypatch.setattr(commands, "MEMIDX", (str(project / "python"),))
    assert play("console.log(JSON.stringify([await turn('a', 'Hello'), await afterCompaction('a')]))") == [
        [],
        [],
    ]
