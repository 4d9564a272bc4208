"""Real repositories and clones, each with an installation of its own."""

from memidx import Memory
from tests.support import git, read, write


class Clone:
    def __init__(self, root, home, author="test"):
        self.root, self.home, self.author = root, home, author
        self.file = root / ".dsh-memory" / "MEMORY.md"
        self.memory = Memory(root, home=home)

    @classmethod
    def started(cls, root, home):
        git(root, "init", "-q", "-b", "main")
        clone = cls(root, home)
        clone.memory.save("db", "Use MySQL.", section="Decisions")
        clone.memory.save("indent", "Use tabs.", section="Conventions")
        clone.commit()
        return clone

    def teammate(self, name="Ada"):
        root = self.root.parent / name
        self.git("clone", "-q", self.root, root)
        return Clone(root, self.root.parent / f"{name}-home", name)

    def git(self, *args, **options):
        return git(self.root, *args, **options)

    def commit(self):
        self.git("add", "-A")
        self.git(
            "commit", "-q", "--allow-empty", "-m", "work", f"--author={self.author} <test@example.invalid>"
        )

    def pull(self, other, *options):
        self.git("pull", "-q", "--no-rebase", "--no-edit", *options, other.root, "main")

    def swap(self, old, new):
        assert old in read(self.file)
        write(self.file, read(self.file).replace(old, new))

    def drop_line(self, words):
        self.swap(next(line for line in read(self.file).splitlines(keepends=True) if words in line), "")

    def contents(self, **options):
        return sorted(entry.content for entry in self.memory.list("project", **options))

    def lost(self):
        return [(x.id, x.kind, x.was, x.content) for x in self.memory.lost()]

    def findings(self):
        return sorted((x.kind, x.id) for x in self.memory.verify(index=False).findings)

    def is_at_peace(self):
        found = self.memory.verify(index=False).findings, self.lost()
        print(found)  # shown if the test fails
        return found == ((), [])

    def files_holding(self, word):
        paths = (path for folder in (self.root, self.home) for path in folder.rglob("*") if path.is_file())
        return [path.name for path in paths if word.encode() in path.read_bytes()]
