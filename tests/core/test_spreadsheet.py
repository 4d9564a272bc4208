import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memidx.core.spreadsheet import csv_text


def cells(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2+3", "@SUM(A1)", "  =1", "\t1", "\r1", "＝1+1"])
def test_a_formula_opens_as_text(text):
    assert cells(csv_text([[text]])) == [[f"'{text}"]]


def test_numbers_stay_numbers_and_a_semicolon_starts_no_cell():
    assert csv_text([[-1, 2.5, "a;=1"]]) == '-1,2.5,"a;=1"\r\n'


@given(st.lists(st.text().map("x".__add__), min_size=1))
def test_other_text_reads_back_the_same(row):
    assert cells(csv_text([row])) == [row]
