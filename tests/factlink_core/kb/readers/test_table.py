import pytest

from factlink_core.errors import FactlinkError
from factlink_core.kb.entries import Entry

WD = "http://www.wikidata.org/entity/"


@pytest.mark.parametrize(
    ("cell", "aliases"),
    [
        ("""['a, b', "O'Neil", 'c\\\\d']""", ("a, b", "O'Neil", "c\\d")),
        ("['a' 'b'\n 'c']", ("a", "b", "c")),
        ("('a',)", ("a",)),
        ("[np.str_('a'), nan, None]", ("a",)),
        ("[nan]", ()),
        ("set()", ()),
        ("['B7', 747]", ("B7", "747")),
        ("(1)", ("(1)",)),
        ("[3H]thymidine; (R)", ("[3H]thymidine", "(R)")),
    ],
)
def test_a_list_as_pandas_writes_it_is_a_list(read, cell, aliases):
    table = ',id,name,aliases\n0,x,X,"{}"\n'.format(cell.replace('"', '""'))
    assert read({"e.csv": table}) == {"x": Entry("x", "X", "", aliases)}


def test_a_querys_rows_of_one_entity_are_merged_whatever_its_variable_is(read, caplog):
    table = f"""firm,firmLabel,firmAltLabel,type,typeLabel,countryLabel
{WD}Q2,Acme,"Acme, Inc., ACME Co",{WD}Q7,business,Peru
{WD}Q3,Q3,,{WD}Q7,business,Peru
{WD}Q1,Brill,"Brill, Leiden|EJB",,,
{WD}Q2,Acme,"Acme, Inc., ACME Co",{WD}Q8,brand,Chile
"""
    assert list(read({"query.csv": table}).values()) == [
        Entry("Q2", "Acme", "", ("Acme, Inc.", "ACME Co"), None, ("business", "brand", "Q7", "Q8")),
        Entry("Q1", "Brill", "", ("Brill, Leiden", "EJB")),
    ]
    assert "skipped 1 with no label" in caplog.text and 'columns "countryLabel".' in caplog.text


@pytest.mark.parametrize("variable", ["s", "t", "drug_item"])
def test_a_variables_name_hides_no_column_and_a_template_is_no_entity(read, variable):
    unknown = "http://www.wikidata.org/.well-known/genid/ab12"
    table = f"""{variable},{variable}Label,{variable}AltLabel,sitelinks,typeLabel
{WD}Q1,A,"b, c",3,drug
{WD}Q1,A,"b, c",3,{unknown}
{WD}Q2,Template:A,,3,
"""
    assert read({"query.csv": table}) == {"Q1": Entry("Q1", "A", "", ("b", "c"), 3, ("drug",))}


def test_aliases_that_only_commas_could_separate_are_reported(read, caplog):
    table = 'id,name,aliases\na,A,x\nb,B,"IBM, Big Blue"\n'
    read({"e.csv": table + "c,C,y|z\n"})
    assert "comma" not in caplog.text
    assert read({"e.csv": table})["b"].aliases == ("IBM, Big Blue",)
    assert "e.csv:3: a comma does not separate aliases" in caplog.text


def test_a_type_whose_name_is_a_series_stays_whole(read):
    table = 'id,name,Semantic Types\na,A,"Element, Ion, or Isotope|metal, solid"\n'
    assert read({"e.csv": table})["a"].types == ("Element, Ion, or Isotope", "metal", "solid")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("r.csv", "id,name,domain,range\nr,r,schema:Person|wd:Q5,xsd:date"),
        (
            "r.jsonl",
            '{"id": "r", "name": "r", "tail_types": "https://schema.org/Date", '
            f'"head_types": ["https://schema.org/Person", "{WD}Q5"]}}',
        ),
    ],
)
def test_a_class_is_the_same_type_however_its_iri_is_written(read, name, text):
    entities = {"e.jsonl": '{"id": "a", "name": "A", "types": ["schema:Person", "x:y"]}'}
    assert list(read(entities | {name: text}, name).values()) == [
        Entry("r", "r", head_types=("person", "Q5"), tail_types=("date",)),
        Entry("a", "A", types=("x:y", "person")),
    ]


def test_sparqls_tsv_has_turtles_terms(read):
    count = '"12"^^<http://www.w3.org/2001/XMLSchema#integer>'
    table = f'?item\t?label\t?description\t?sitelinks\n<{WD}Q1>\t"A \\"b\\""\t"c\\td"@en\t{count}\n'
    assert read({"query.tsv": table}) == {"Q1": Entry("Q1", 'A "b"', "c\td", (), 12)}


@pytest.mark.parametrize(
    "table",
    [
        f'?item\t?itemLabel\n<{WD}Q1>\t"""Ada""@en"\n',
        f"?item;?itemLabel\n<{WD}Q1>;Ada@en\n",
        f'"?item"\t"?itemLabel"\n"<{WD}Q1>"\t"Ada@en"\n',
        f"Item,Item Label\n{WD}Q1,Ada\n",
    ],
)
def test_a_querys_table_may_have_been_through_a_spreadsheet(read, table):
    assert read({"query.txt": table}) == {"Q1": Entry("Q1", "Ada")}


def test_a_users_own_table_is_no_query(read):
    table = "id,name,country,countryLabel\na,Arden,x,Peru\n"
    assert read({"e.csv": table}) == {"a": Entry("a", "Arden")}
    with pytest.raises(FactlinkError, match='"name" is missing'):
        read({"e.csv": table + "b,,x,Peru\n"})


def test_types_come_from_columns_as_words_or_iris(read, caplog):
    entities = 'id,name,Type,Range,Obsolete\na,Ada,"person, poet",Alps,\nb,Old,person,,TRUE\n'
    relations = """id,name,head_types,Tail types
r,born,person|pet,"https://schema.org/Place, https://schema.org/Date"
s,likes,,https://schema.org/Thing
"""
    assert list(read({"e.csv": entities, "r.csv": relations}, "r.csv").values()) == [
        Entry("r", "born", head_types=("person", "pet"), tail_types=("place", "date")),
        Entry("s", "likes"),
        Entry("a", "Ada", types=("person", "poet")),
    ]
    assert "skipped 1 obsolete terms" in caplog.text


def test_the_keys_of_json_lines_that_are_passed_over_are_named(read, caplog):
    read({"e.jsonl": '{"ID": "a", "name": "Ada", "nicknames": ["A"]}'})
    assert 'passed over the keys "nicknames" (1).' in caplog.text
