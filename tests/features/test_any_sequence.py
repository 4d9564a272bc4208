"""After any sequence of operations verify is clean, undo goes back exactly, and the index is disposable."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from memidx import Memory
from tests.support import delete_index, git, read, write

TOPICS = st.sampled_from(["db", "DB", "indent style", "部署", ""])
CONTENTS = st.sampled_from(
    [
        "Use 1.5",
        "Use 15",
        "use 1.5.",
        "PostgreSQL 17",
        "周五不部署。",
        "a <!-- id:m1 --> b",
        "[待裁决] x",
        "...",
    ]
)
SECTIONS = st.sampled_from([None, "Decisions", "约定", "Ops"])
CHOICE = st.integers(0, 30)
TYPED = "* typed by hand\n1. numbered,\n   and wrapped\n\n## Ops\n\n- parent\n    - child\n"


class Operations(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.file = self.root / ".dsh-memory" / "MEMORY.md"
        self.memory = Memory(self.root, home=self.root / "home")
        self.memory.config_set("projectMaxBytes", 900)
        self.before = []  # the entries before each operation that undo can take back
        self.undone = []

    def teardown(self):
        self.memory.close()
        shutil.rmtree(self.root)

    @initialize(typed=st.booleans(), newline=st.sampled_from(["\n", "\r\n"]))
    def start(self, typed, newline):
        if typed:
            write(self.file, TYPED.replace("\n", newline))

    def entries(self):
        listed = (*self.memory.list(), *self.memory.list(archived=True))
        return [entry._replace(line=0) for entry in listed]

    def do(self, operation):
        before = self.entries()
        if operation().action not in ("rejected", "deduped", "unchanged", "later"):
            self.before.append(before)
            self.undone = []
        else:
            assert self.entries() == before

    def on_one(self, choice, operation, archived=False):
        if entries := self.memory.list(archived=archived):
            entry = entries[choice % len(entries)]
            self.do(lambda: operation(entry.handle, scope=entry.scope))

    @rule(
        topic=TOPICS,
        content=CONTENTS,
        mode=st.sampled_from(["new", "append", "update"]),
        section=SECTIONS,
        scope=st.sampled_from(["project", "project", "user"]),
    )
    def save(self, topic, content, mode, section, scope):
        self.do(lambda: self.memory.as_model("s").save(topic, content, mode, section=section, scope=scope))

    @rule(topic=TOPICS, first=CONTENTS, second=CONTENTS)
    def contradict(self, topic, first, second):
        for content in (first, second):
            self.save(topic, content, "new", None, "project")

    @rule(choice=CHOICE, content=st.none() | CONTENTS, topic=st.none() | TOPICS, section=SECTIONS)
    def edit(self, choice, **fields):
        self.on_one(choice, lambda handle, scope: self.memory.edit(handle, scope=scope, **fields))

    @rule(choice=CHOICE, archived=st.booleans())
    def delete(self, choice, archived):
        self.on_one(choice, self.memory.delete, archived)

    @rule(choice=CHOICE, obsolete=st.booleans())
    def archive(self, choice, obsolete):
        self.on_one(choice, lambda handle, scope: self.memory.archive(handle, scope=scope, obsolete=obsolete))

    @rule(choice=CHOICE)
    def restore(self, choice):
        self.on_one(choice, self.memory.restore, archived=True)

    @rule(choice=CHOICE, action=st.sampled_from(["keep-a", "keep-b", "keep-both", "later"]))
    def resolve(self, choice, action):
        if conflicts := self.memory.conflicts():
            pending = conflicts[choice % len(conflicts)].pending
            self.do(lambda: self.memory.resolve(pending.handle, action, scope=pending.scope))

    @precondition(lambda self: self.before)
    @rule()
    def undo(self):
        self.undone.append(self.entries())
        undone = self.memory.undo()
        assert undone.action == "undone", undone.message
        assert self.entries() == self.before.pop()

    @precondition(lambda self: self.undone)
    @rule()
    def redo(self):
        self.before.append(self.entries())
        redone = self.memory.undo(redo=True)
        assert redone.action == "undone", redone.message
        assert self.entries() == self.undone.pop()

    @precondition(lambda self: len(self.before) > 3)
    @rule(choice=CHOICE)
    def forget(self, choice):
        count = len(self.entries())
        self.on_one(choice, self.memory.forget)
        if len(self.entries()) != count:
            assert len(self.entries()) == count - 1
            assert self.memory.undo().action == "rejected"
            self.before = []

    @precondition(lambda self: len(self.before) > 2 and self.file.exists())
    @rule(
        swap=st.sampled_from([("Use", "Prefer"), ("id:m001", "id:m002"), ("id:m002", "id:x7"), ("- P", "P")])
    )
    def edit_by_hand_and_accept(self, swap):
        write(self.file, read(self.file).replace(*swap))
        assert self.memory.verify(accept=True, index=False).findings == ()
        self.before, self.undone = [], []

    @precondition(lambda self: len(self.before) > 2)
    @rule()
    def lose_the_index(self):
        def answers():
            memory = self.memory
            return (
                memory.find("use 部署 17 typed"),
                memory.search("postgresql"),
                memory.usage(),
                memory.audit_log(),
            )

        before = answers()
        assert self.memory.verify().findings == ()
        delete_index(self.memory)
        assert answers() == before

    @invariant()
    def verify_is_clean(self):
        assert self.memory.verify(index=False).findings == ()


TestAnySequence = Operations.TestCase
TestAnySequence.settings = settings(max_examples=settings().max_examples // 4, stateful_step_count=30)


DISCARDS = [
    [("reset", "-q", "--hard")],
    [("checkout", "-q", ".")],
    [("clean", "-qfdx")],
    [("reset", "-q", "--hard"), ("clean", "-qfdx")],
    [("reset", "-q", "--hard", "HEAD~"), ("clean", "-qfd")],
    [("stash", "-qu")],
    [("stash", "-qu"), ("stash", "drop", "-q")],
    [("checkout", "-qf", "main")],
    [("checkout", "-qf", "main"), ("branch", "-qD", "side")],
    [("checkout", "-qB", "side")],
]


class OperationsAmongGits(RuleBasedStateMachine):
    """Every acknowledged fact is in a file, on a branch, removed on purpose, or offered by `recover`."""

    def __init__(self):
        super().__init__()
        self.scratch = Path(tempfile.mkdtemp()).resolve()
        self.root = self.scratch / "project"
        self.root.mkdir()
        self.memory = Memory(self.root, home=self.scratch / "home")
        git(self.root, "init", "-q", "-b", "main")
        self.count = 0
        self.acknowledged = set()  # each text is new, so it stands for its fact
        self.forgotten = set()

    def teardown(self):
        self.memory.close()
        shutil.rmtree(self.scratch)

    @initialize(committed=st.booleans())
    def start(self, committed):
        self.commit()
        for topic in ("db", "部署"):
            self.save(topic, "new", None)
        if committed:
            self.commit()

    def in_files(self, memory=None):
        memory = memory or self.memory
        return {entry.content for archived in (False, True) for entry in memory.list(archived=archived)}

    def new_text(self):
        self.count += 1
        return f"Fact number {self.count}."

    def do(self, operation, memory=None):
        """What an operation brings into the files is acknowledged, and what it takes out is meant to go."""
        before = self.in_files(memory)
        operation()
        after = self.in_files(memory)
        self.acknowledged = (self.acknowledged - (before - after)) | (after - before)

    @rule(topic=TOPICS, mode=st.sampled_from(["new", "append", "update"]), section=SECTIONS)
    def save(self, topic, mode, section):
        self.do(lambda: self.memory.save(topic, self.new_text(), mode, section=section))

    @rule(choice=CHOICE, method=st.sampled_from(["edit", "delete", "archive", "restore", "forget"]))
    def change(self, choice, method):
        entries = self.memory.list(archived=method == "restore")
        entries = [entry for entry in entries if entry.content not in self.forgotten]
        if entries:
            entry = entries[choice % len(entries)]
            options = {"content": self.new_text()} if method == "edit" else {}
            if method == "forget":
                self.forgotten |= {x.content or x.was for x in self.memory.history(entry.id)} | {
                    entry.content
                }
                self.acknowledged -= self.forgotten
            self.do(lambda: getattr(self.memory, method)(entry.id, **options))

    @rule(action=st.sampled_from(["keep-a", "keep-b", "keep-both"]))
    def resolve(self, action):
        if conflicts := [x for x in self.memory.conflicts() if x.pending.content not in self.forgotten]:
            self.do(lambda: self.memory.resolve(conflicts[0].pending.id, action))

    @rule()
    def undo(self):
        self.do(self.memory.undo)

    @rule()
    def commit(self):
        git(self.root, "add", "-A")
        git(self.root, "commit", "-q", "--allow-empty", "-m", "work")

    @rule(commands=st.sampled_from(DISCARDS))
    def discard(self, commands):
        for command in commands:
            git(self.root, *command, check=False)

    @rule(topic=TOPICS)
    def save_in_a_worktree_and_remove_it(self, topic):
        git(self.root, "worktree", "add", "-q", "--detach", self.scratch / "worktree")
        there = self.memory.at(self.scratch / "worktree")
        self.do(lambda: there.save(topic, self.new_text()), there)
        git(self.root, "worktree", "remove", "--force", self.scratch / "worktree")

    @rule()
    def recover(self):
        offered = {change.content for change in self.memory.lost()} - {None}
        self.do(self.memory.recover)
        assert offered <= self.in_files()

    @invariant()
    def nothing_is_lost_unoffered(self):
        elsewhere = self.acknowledged - self.forgotten - self.in_files()
        if elsewhere:
            elsewhere -= {change.content for change in self.memory.lost()}
        if elsewhere:
            stashes = git(self.root, "stash", "list", "--format=%H").stdout.split()
            commits = git(self.root, "rev-list", "--branches", *stashes).stdout.split()
            assert elsewhere <= set(
                git(self.root, "grep", "-hoE", r"Fact number [0-9]+\.", *commits).stdout.split("\n")
            )


TestAnySequenceAmongGits = OperationsAmongGits.TestCase
TestAnySequenceAmongGits.settings = settings(
    max_examples=settings().max_examples // 8, stateful_step_count=20
)
