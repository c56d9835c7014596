import pytest

import factlink

CURIE = "Marie Curie was born in Warsaw."


def test_a_table_has_a_row_for_each_piece_of_evidence(small):
    results = small.extract([CURIE, "Nothing.", f"So. {CURIE}"])
    table = results.to_pandas()
    assert table[["document", "tail_name", "head_start"]].values.tolist() == [
        ["1", "Warsaw", 0],
        ["3", "Warsaw", 4],
    ]
    assert list(factlink.to_pandas([]).columns) == list(table.columns)
    assert len(list(results)) == 3


def test_a_graph_has_an_edge_for_each_distinct_fact(small):
    graph = small.extract([CURIE, CURIE]).to_networkx()
    assert list(graph.edges) == [("Q7186", "Q270", "P19")]
    assert graph.nodes["Q270"] == {"name": "Warsaw"}
    assert len(graph.edges["Q7186", "Q270", "P19"]["evidence"]) == 2


@pytest.mark.parametrize("count", [1, 30])
def test_a_notebook_draws_the_first_documents_and_loses_none(small, count):
    results = small.extract([CURIE] * count)
    drawn = results._repr_html_()
    assert drawn.count("<svg") == min(count, 20) and ("first 20" in drawn) == (count > 20)
    documents = list(results)
    assert len(documents) == count and ">Warsaw</mark>" in documents[0]._repr_html_()


def test_a_failed_extraction_never_looks_finished(small):
    results = small.extract([CURIE, None, CURIE])
    for _ in range(2):
        with pytest.raises(factlink.FactlinkError, match="text 2"):
            results.to_pandas()
    assert next(results).id == "1"
