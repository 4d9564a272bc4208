import os
import subprocess

from tests.support import git, write


def commit(root, files=(), day=None):
    """Write the files, or delete those given as None, and commit all but the memory."""
    for path, text in dict(files).items():
        if text is None:
            (root / path).unlink()
        else:
            write(root / path, text)
    git(root, "add", "-A", "--", ".", ":!.dsh-memory")
    dates = {"GIT_COMMITTER_DATE": f"{day}T12:00:00"} if day else {}
    subprocess.run(
        ["git", "commit", "-qm", "x", "--allow-empty"], cwd=root, env=os.environ | dates, check=True
    )


def start_repository(root):
    git(root, "init", "-qb", "main")
    files = {
        "src/config.py": "def parse_config():\n    return MAX_SIZE\n",
        "src/db/pool.py": "class Pool:\n    def open_pool(self): ...\n",
    }
    commit(root, files, "2025-01-01")
    return root
