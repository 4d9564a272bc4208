import json
import sqlite3
from contextlib import closing
from itertools import product

import pytest

from memidx.index.audit.counting import from_tallies
from tests.support import write

REWRITTEN = [
    "select count(*) from runs",
    "SELECT COUNT( * ) FROM runs WHERE op = 'none';",
    "select project, scope, op, count(*) from runs group by 1, 2, 3",
    "select actor, count(*) as records from runs group by actor having records > 5 order by records desc, 1",
    "select day, op, count(*) from runs where day is null or day >= '2026-02' group by 1, 2",
    "select substr(day, 1, 4) as year, max(day), count(distinct op), count(*) from runs group by year",
    "select 'count(*) from runs', count(*) from runs where op in ('save', 'it''s')",
]
LEFT_ALONE = [
    "select op from runs",
    "select *, count(*) from runs",
    "select project, day, count(*) from runs group by 1, 2",
    "select op as topic, count(*) from runs group by topic",
    'select count(*) from runs group by "by"',
    "select count(day), count(*) from runs",
    "select sum(op = 'save') as sum, count(*) from runs",
    "select op as over, count(*) over () from runs",
    "select count(*) filter (where op = 'save') from runs",
    "select count(*) from runs, runs",
    "select count(*) from (select op from runs group by op)",
    "select op, (select count(*)) from runs",
    "select count(*) from runs union select count(*)",
    "select op from runs -- count(*)",
    "select count(*) from entries",
]


@pytest.fixture
def index(memory, memory_file, tmp_path):
    times = [None, "2026-01-01T00:00:00.000Z", "2026-02-01T00:00:00.000Z", "2026-02-01T09:00:00.000Z"]
    records = product(times, ["save", "save", "update"], ["user", None])
    lines = [json.dumps({"at": at, "op": op, "by": by}) + "\n" for at, op, by in records]
    write(memory_file.with_name("runs.jsonl"), "".join(lines[1:]))
    memory.save("editor", "Vim.", scope="user")
    with closing(sqlite3.connect(memory.audit_database())) as connection:
        yield connection


def columns_of_runs(index):
    return {name.lower() for (name,) in index.execute("select name from pragma_table_info('runs')")}


def test_the_running_counts_give_the_rows_and_names_that_the_records_give(index):
    for query in REWRITTEN:
        rewritten = from_tallies(query, columns_of_runs(index), hides_projects=False)
        quick, slow = index.execute(rewritten.query), index.execute(query)
        assert quick.fetchall() == slow.fetchall(), query
        assert [rewritten.original_name(x[0]) for x in quick.description] == [x[0] for x in slow.description]


def test_a_query_that_needs_each_record_is_left_alone(index):
    assert [x for x in LEFT_ALONE if from_tallies(x, columns_of_runs(index), hides_projects=False)] == []


def test_counts_leave_out_the_projects_beyond_the_scope(memory, index):
    assert memory.audit_sql("select count(*) from runs", "user") == (("count(*)",), [(1,)])
    assert memory.audit_sql("select count(*) from runs where day > ''", "user").rows == [(1,)]
