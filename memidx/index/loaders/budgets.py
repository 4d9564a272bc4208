"""The loader of the budgets that teams commit in a project's `config.toml`."""

from sqlite3 import Connection

from memidx.index.loaders import Traits
from memidx.store.files import ABSENT, signature_if_present
from memidx.store.folder import Folder
from memidx.store.home import Home, team_budget

TRAITS = Traits()


def sources(home: Home, folder: Folder) -> dict[str, str]:
    """Return the signature of the project's config file, if it has one."""
    found = signature_if_present(folder.config) if folder.project else ABSENT
    return {} if found == ABSENT else {folder.config: found}


def load(connection: Connection, file: int, home: Home, folder: Folder, path: str) -> int:
    """Store the budget that the file sets, and return 1 if it sets one. Raises ReadError."""
    unload(connection, file)
    if budget := team_budget(folder, strict=True):
        connection.execute("REPLACE INTO team_budgets VALUES (?, ?, ?)", (folder.project, file, budget))
    return int(budget is not None)


def unload(connection: Connection, file: int) -> None:
    """Remove the file's budget."""
    connection.execute("DELETE FROM team_budgets WHERE file = ?", (file,))
