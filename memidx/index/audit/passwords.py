"""Hiding bare passwords in a query's answer, where no topic stands beside them to give them away."""

import re

from memidx.core.masking import MASK, mask_under_topic
from memidx.core.rows import FACT_KINDS
from memidx.index.audit.sql import Table
from memidx.index.database import Database

# A text of two or more words is no lone value, which spares nearly every fact a look from Python.
_LONE_VALUES = f"""SELECT topic, content FROM items
    WHERE content NOT GLOB '[!-~]* [!-~]*' AND topic IS NOT NULL AND kind IN {FACT_KINDS}"""


def without_bare_passwords(database: Database, table: Table) -> Table:
    """Return the table with every indexed project's bare passwords masked, also inside a longer text."""
    passwords = database.cached_until_changed(_bare_passwords)
    if not passwords:
        return table
    pattern = re.compile("|".join(map(re.escape, passwords)))
    rows = [tuple(pattern.sub(MASK, x) if isinstance(x, str) else x for x in row) for row in table.rows]
    return table._replace(rows=rows)


def _bare_passwords(database: Database) -> list[str]:
    """Return the texts of the facts that only their topics show to be secrets, longest first."""
    facts = database.connection.execute(_LONE_VALUES)
    found = {content for topic, content in facts if mask_under_topic(topic, content) != content}
    return sorted(found, key=len, reverse=True)
