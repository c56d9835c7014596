import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factlink_core.errors import FactlinkError
from factlink_core.io.tables import Table, as_text, from_text

COLUMNS = {"id": ("id",), "name": ("name", "label"), "aliases": ("alias",)}


def read(text, required=("id", "name")):
    table = Table(io.StringIO(text, newline=""), "t", lambda _: COLUMNS, required, ["aliases"])
    return [(place, {key: "\n".join(own) for key, own in row.items()}) for place, row in table]


@pytest.mark.parametrize(
    "text",
    [
        'id,name\n1,"Moss, Ada"\n',
        "ID ; Name;Notes\r\n1;Moss, Ada;x\r\n;;\r\n",
        "sep=;\rid;label\r1;Moss, Ada;;\r",
        'People, by name\n\n,,\n,"Name",Id\n,"Moss, Ada",1\n,"Name",Id\n',
        "id\tname\n1\tMoss, Ada",
        'id,name,"Year\nborn",x\n1,"Moss, Ada",1900,\n',
        'id, name\n1, "Moss, Ada"',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    assert [row for _, row in read(text)] == [{"id": "1", "name": "Moss, Ada", "aliases": ""}]


def test_places_count_the_lines_inside_cells_and_numbered_columns_are_joined():
    rows = read('Title\nid,name,Alias 1,Alias 2\n1,"a\nb",x,y\n\n2,c\n')
    assert [(place, row["aliases"]) for place, row in rows] == [("t:3", "x\ny"), ("t:6", "\n")]


def test_a_quote_in_plain_tsv_swallows_no_row_and_a_real_cell_keeps_its_lines():
    rows = read('id\tname\n1\t"We left.\n2\tSo.\n3\tGood."\n4\t"a\nb"\n')
    assert [row["name"] for _, row in rows] == ['"We left.', "So.", 'Good."', "a\nb"]


def test_a_title_that_looks_like_a_header_is_passed_over_and_a_blank_cell_is_a_row():
    assert read("Name,\nid,name\n1,a\n", ["name"])[0][1]["id"] == "1"
    assert [row["name"] for _, row in read('name\n""\n\nName.\n', ["name"])] == ["", "Name."]


def test_a_single_column_keeps_its_commas_and_unquoted_tsv_its_quotes():
    assert read("name\nMoss, Ada; or not\n", ["name"])[0][1]["name"] == "Moss, Ada; or not"
    rows = read('id\tname\n1\t"Weird Al" Y\n2\tb\n')
    assert [row["name"] for _, row in rows] == ['"Weird Al" Y', "b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,name\n1,Moss, Ada\n", "t:2: the row has more cells"),
        ('id,name\n1,"Moss\n2,Ada\n', "t:2: a double quote is out of place"),
        ("1,Ada\n", "is a header with the columns id, name"),
        ("id,name,Name\n", 't:1: two columns are "name"'),
    ],
)
def test_an_ambiguous_table_is_refused(text, message):
    with pytest.raises(FactlinkError, match=message):
        read(text)


@given(st.lists(st.text('ab,;"\t\n é', max_size=6)), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_is_read_back(names, separator):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows([("id", "name"), *enumerate(names)])
    assert [row["name"] for _, row in read(stream.getvalue())] == names


@given(st.text("=+-@'\t\r a", max_size=4))
def test_no_cell_opens_like_a_formula_and_each_comes_back(cell):
    assert not as_text(cell).lstrip(" ").startswith(tuple("=+-@\t\r"))
    assert from_text(as_text(cell)) == cell
