"""Sixteen processes use one home at once, while people edit the files and the index is pulled away.

An editor takes no lock, so one that writes back a stale copy wipes a save whatever memidx does. Hand edits
are therefore of two kinds. A whole file is saved by rename, as vim does, between two saves: the lock stands
in for the editor's "changed on disk" check. And a line is appended, as `>>` does, at any moment and with no
lock. That can never take a save away, but it is itself lost if it lands between memidx's last look at the
file and the rename, so those lines are counted and not required.
"""

import itertools
import json
import os
import random
import shutil
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from memidx import Memory
from memidx.store import files
from tests.hosts.test_mcp import connect
from tests.support import Cli, journal_of, read, write
from tests.web.support import Panel

# For each kind of writer: how many there are, and each one's saves in the full and in the short form.
WRITERS = {"mcp": (5, 1600, 30), "panel": (2, 800, 15), "cli": (4, 100, 3)}


def memory_file_of(project):
    return project / ".dsh-memory" / "MEMORY.md"


class Crowd:
    def __init__(self, projects, home):
        self.projects, self.home = projects, home
        self.acknowledged, self.typed, self.appended, self.prompts, self.done = [], [], [], [], []
        self.over = threading.Event()
        self._numbers = itertools.count()

    def word(self):
        return f"w{next(self._numbers)}x"

    def save_many(self, count, save, check=None):
        for number in range(count):
            word, scope = self.word(), "project" if number % 10 else "user"
            save(topic=word, content=f"The fact {word}.", scope=scope)
            self.acknowledged.append(word)
            if check and number % 25 == 0:
                check(word)
                self.done.append("reads by servers")

    def mcp(self, project, count):
        with connect(project) as agent:

            def check(word):
                assert agent("memory_read", scope="all", keywords=word).count(f"The fact {word}.") == 1
                assert agent("memory_search", scope="all", query=word).count(f"The fact {word}.") == 1

            self.save_many(count, lambda **fact: agent("memory_save", **fact), check)

    def panel(self, project, count):
        def save(**fact):
            reply = panel.post("browse", action="add", mode="new", **fact)
            assert reply.status == 200
            assert "Saved" in reply.text, reply.text[:1000]

        def check(word):
            assert f"The fact {word}." in panel.get(f"search?q={word}&in=all").text

        with ExitStack() as stack:
            panel = Panel(project, ["--no-browser"], {})
            stack.callback(panel.stop)
            self.save_many(count, save, check)

    def cli(self, project, count):
        def save(topic, content, scope):
            assert Cli(project).json("save", topic, content, "--scope", scope)["action"] == "created"

        self.save_many(count, save)

    def hooks(self, project):
        session, prompt = self.word(), f"Tell me of {self.word()}."
        self.prompts.append(prompt)
        for event in ("SessionStart", "UserPromptSubmit", "Stop"):
            payload = {"hook_event_name": event, "session_id": session, "cwd": str(project), "prompt": prompt}
            done = Cli(project)("hook", "claude-code", input=json.dumps(payload))
            assert isinstance(json.loads(done.stdout), dict)
            self.done.append("hooks")

    def reader(self, project):
        if self.acknowledged:
            word, command = self.acknowledged[-1], random.choice(("find", "search"))
            done = Cli(project)(command, word, "--all", "--json")
            assert ([hit["topic"] for hit in json.loads(done.stdout)][:2].count(word), done.stderr) == (1, "")
            self.done.append("reads by commands")

    def wrecker(self, project):
        for rebuilt in (True, False):
            shutil.rmtree(self.home / "memidx" / "index", ignore_errors=True)
            self.done.append("deletions of the index")
            if rebuilt:
                Cli(project)("rebuild")
            self.over.wait(random.uniform(0, len(self.acknowledged) / 500))

    def editor(self, project):
        path, word = memory_file_of(project), self.word()
        with files.locked(str(path.parent)):
            edited = read(path).replace("## Decisions\n", f"## Decisions\n\n* Typed {word}.\n", 1)
            os.replace(write(path.with_name("MEMORY.md~"), edited), path)
        self.typed.append(word)
        self.over.wait(random.uniform(0, 0.3))
        self.appended.append(self.word())
        with open(path, "ab") as file:
            file.write(f"- Appended {self.appended[-1]}.\n".encode())

    def keep(self, doing):
        while not self.over.wait(0.05):
            doing(random.choice(self.projects))


def test_every_acknowledged_save_is_there_once_and_no_reader_fails(tmp_path, home, memory, full, report):
    projects = [tmp_path / f"project-{number}" for number in range(5 if full else 2)]
    for key, value in {"projectMaxBytes": 10**7, "userMaxBytes": 10**7, "timer.enabled": False}.items():
        memory.config_set(key, value)
    for project in projects:
        project.mkdir()
        memory.at(project).save("first", "The first fact.")
        memory.projects_share(project)

    crowd, places = Crowd(projects, home), itertools.cycle(projects)
    with ThreadPoolExecutor(17) as pool:
        others = [crowd.hooks, crowd.hooks, crowd.reader, crowd.reader, crowd.wrecker, crowd.editor]
        bystanders = [pool.submit(crowd.keep, doing) for doing in others]
        writers = [
            pool.submit(getattr(crowd, kind), next(places), many if full else few)
            for kind, (processes, many, few) in WRITERS.items()
            for _ in range(processes)
        ]
        failures = [task.exception() for task in writers]
        crowd.over.set()
        failures += [task.exception() for task in bystanders]
    if failures := [failure for failure in failures if failure]:
        raise ExceptionGroup("some of the crowd failed", failures)

    with Memory(None) as fresh:
        entries = fresh.list("all")
        contents = Counter(entry.content for entry in entries)
        assert [word for word in crowd.acknowledged if contents[f"The fact {word}."] != 1] == []
        assert [word for word in crowd.typed if contents[f"Typed {word}."] != 1] == []
        assert max(contents[f"Appended {word}."] for word in crowd.appended) == 1
        assert len(fresh.find("fact", "all", limit=10**6)) == len(crowd.acknowledged) + len(projects)
        assert fresh.verify("all").findings == ()
    journals = [*map(memory_file_of, projects), home / "memory" / "MEMORY.md"]
    recorded = Counter(record["topic"] for path in journals for record in journal_of(path))
    assert recorded == Counter(crowd.acknowledged + ["first"] * len(projects))
    # On a crowded machine a hook may give up at its deadline, but it never captures a turn twice.
    turns = Counter(turn.user for project in projects for turn in memory.at(project).turns(10**6))
    assert turns <= Counter(crowd.prompts)
    report(
        Counter(crowd.done)
        | Counter(
            {
                "saves, each there once": len(crowd.acknowledged),
                "files saved by an editor, each kept": len(crowd.typed),
                "lines appended with no lock": len(crowd.appended),
                "lines appended with no lock, and kept": sum(
                    contents[f"Appended {x}."] for x in crowd.appended
                ),
                "turns": len(crowd.prompts),
                "turns captured in time": len(turns),
            }
        )
    )
