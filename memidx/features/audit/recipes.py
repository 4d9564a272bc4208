"""Questions that people ask of the audit views, ready to run. docs/audit.md lists the same ones."""

from typing import NamedTuple

from memidx.texts import t


class Recipe(NamedTuple):
    """A ready-made query for `audit_sql`."""

    name: str
    title: str
    sql: str


QUERIES = {
    "most-rewritten": """\
SELECT project, topic, rewrites, last
FROM rewrites
ORDER BY rewrites DESC, last DESC, project, topic
LIMIT 20""",
    "dedupe-and-reject": """\
SELECT project, sum(records) AS attempts,
  round(100.0 * sum(iif(op = 'dedupe', records, 0)) / sum(records), 1) AS dedupe_percent,
  round(100.0 * sum(iif(op = 'reject', records, 0)) / sum(records), 1) AS reject_percent
FROM activity
WHERE op IN ('save', 'update', 'conflict', 'dedupe', 'reject')
GROUP BY project
ORDER BY attempts DESC, project""",
    "model-and-person": """\
SELECT op, sum(iif(actor = 'model', records, 0)) AS model, sum(iif(actor = 'user', records, 0)) AS person
FROM activity
GROUP BY op
ORDER BY sum(records) DESC, op""",
    "time-to-resolve": """\
WITH RECURSIVE undos AS MATERIALIZED (
  SELECT txn, undoes, at, line FROM runs WHERE undoes IS NOT NULL
), chains(root, txn, undone, moment) AS (
  SELECT undoes, txn, true, printf('%s%010d', at, line) FROM undos
  UNION
  SELECT root, undos.txn, NOT undone, printf('%s%010d', at, line)
  FROM chains JOIN undos ON undoes = chains.txn
), latest AS (
  SELECT root, undone, max(moment) FROM chains GROUP BY root
), events AS MATERIALIZED (
  SELECT project, topic, id, op, at, line FROM runs WHERE op = 'conflict' AND undoes IS NULL
  UNION ALL
  SELECT project, topic, named.value, op, at, line
  FROM runs, json_each('[' || replace(
    json_quote(ifnull(keep, '') || ',' || ifnull("drop", '')), ',', '","') || ']') AS named
  WHERE op = 'resolve' AND ifnull(txn, '') NOT IN (SELECT root FROM latest WHERE undone)
), paired AS (
  SELECT *, lead(iif(op = 'resolve', at, NULL)) OVER later AS resolved
  FROM events
  WINDOW later AS (PARTITION BY project, id ORDER BY at, line)
)
SELECT project, topic, id, at AS raised, resolved,
  round((julianday(resolved) - julianday(at)) * 24, 1) AS hours
FROM paired
WHERE op = 'conflict'
ORDER BY hours DESC, raised, project
LIMIT 100""",
    "near-budget": """\
SELECT project, bytes, "limit", percent, entries
FROM projects
WHERE percent >= 80
ORDER BY percent DESC, project""",
}
# These read only running counts, so they need no process of their own to hold them to the limits.
QUICK_QUERIES = frozenset(query for name, query in QUERIES.items() if name != "time-to-resolve")


def recipes() -> list[Recipe]:
    """Return the ready-made queries, with titles in the current language."""
    return [Recipe(name, t(f"audit.recipe_{name}"), sql) for name, sql in QUERIES.items()]
