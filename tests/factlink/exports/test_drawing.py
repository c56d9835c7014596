import itertools
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factlink.exports.drawing import draw_document
from factlink.exports.facts import shown_score
from factlink.exports.graph_drawing import MOST_EDGES, Arrow, Node, draw_graph
from factlink_core.corpus.documents import Document, Triple
from factlink_core.kb import iris

IDS = st.sampled_from(["a", "b", "c", 'd"', "<e>", "\\N"])


def drawn(arrows):
    nodes = {id_: Node(f"<{id_}> of some length") for arrow in arrows for id_ in arrow[::2]}
    return list(draw_graph(nodes, itertools.starmap(Arrow, arrows)))


def picture_of(arrows):
    [picture] = drawn(arrows)
    return ElementTree.fromstring(picture)


def boxes(picture):
    """By id, as left, top, right and bottom."""
    found = {}
    for node in picture.findall("g[@data-id]"):
        x, y, w, h = (float(node.find("rect").get(key)) for key in ("x", "y", "width", "height"))
        found[node.get("data-id")] = x, y, x + w, y + h
    return found


def tips(edge):
    return [tuple(map(float, p.get("points").split()[0].split(","))) for p in edge.iter("polygon")]


def touches(point, box):
    return box[0] - 4 <= point[0] <= box[2] + 4 and box[1] - 4 <= point[1] <= box[3] + 4


@given(st.lists(st.tuples(IDS, st.just("place of birth"), IDS), min_size=1, max_size=9))
def test_each_entity_has_a_box_of_its_own_and_each_arrow_ends_at_its_tail(arrows):
    picture = picture_of(arrows)
    own, (left, top, width, height) = boxes(picture), map(float, picture.get("viewBox").split())
    assert own.keys() == {id_ for arrow in arrows for id_ in arrow[::2]}
    for box in own.values():
        assert left <= box[0] and box[2] <= left + width
        assert top <= box[1] and box[3] <= top + height
    for a, b in itertools.combinations(own.values(), 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
    edges = {
        frozenset((edge.get("data-head"), edge.get("data-tail"))): edge
        for edge in picture.findall("g[@class='edge']")
    }
    assert len(picture.findall(".//polygon")) == len(set(arrows))
    for head, _, tail in arrows:
        assert any(touches(tip, own[tail]) for tip in tips(edges[frozenset((head, tail))]))


def test_a_fact_and_its_inverse_are_one_edge_whose_labels_point_their_way():
    picture = picture_of(
        [("a", "child", "b"), ("b", "father", "a"), ("a", "kin", "b"), ("b", "kin", "a")]
    )
    [edge], own = picture.findall("g[@class='edge']"), boxes(picture)
    assert own["a"][2] < own["b"][0] and len(tips(edge)) == 2
    assert [text.text for text in edge.iter("text")] == ["→ child,", "← father,", "kin"]


def test_a_box_is_wide_enough_for_letters_that_are_as_wide_as_they_are_high():
    [picture] = draw_graph({"a": Node(10 * "\u6771"), "b": Node("b")}, [Arrow("a", "r", "b")])
    left, _, right, _ = boxes(ElementTree.fromstring(picture))["a"]
    assert right - left > 10 * 13


def test_150_facts_take_about_two_screens():
    people = [(f"p{n}", "place of birth", f"t{n % 25}") for n in range(60)]
    people += [(f"p{n}", "date of birth", f"d{n}") for n in range(60)]
    picture = picture_of(people + [(f"t{n}", "country", f"c{n % 9}") for n in range(30)])
    assert int(picture.get("width")) * int(picture.get("height")) < 3 * 1920 * 1080


def test_many_parts_take_several_pictures_and_one_that_is_too_large_says_so():
    star = [("hub", "r", str(n)) for n in range(MOST_EDGES + 1)]
    said, *pictures = drawn(star + [(f"a{n}", "r", f"b{n}") for n in range(MOST_EDGES + 1)])
    assert f"{MOST_EDGES + 2} entities is too large" in said
    assert [picture.count("<polygon") for picture in pictures] == [MOST_EDGES, 1]


def test_a_mention_a_cell_and_a_node_have_the_description_and_a_lone_mention_is_marked():
    born = Triple("Q1", "P19", "Q2", (0, 3), (7, 12), 0.8179, "Ada", "born", "Arden")
    document = Document(1, "Ada of Arden met Bo.", (born,), (("new:bo", (17, 19)),))
    html = "".join(draw_document(document, {"Q1": "a <painter>", "Q2": ""}.get))
    about = "Q1: a &lt;painter&gt;"
    assert f'<mark class="linked" title="{about}">Ada' in html
    assert f'<td title="{about}">Ada' in html and f"<title>{about}</title>" in html
    assert re.search('<mark class="new" title="[^"]*not linked to the knowledge base">Bo<', html)
    assert '"score">0.81' in html


@pytest.mark.parametrize(("score", "shown"), [(0.8199, "0.81"), (0.29, "0.29"), (1, "1.00")])
def test_a_score_is_never_shown_higher_than_it_is(score, shown):
    assert shown_score(score) == shown


def test_only_a_web_address_is_a_link():
    assert iris.to_link("https://example.org/a b") == "https://example.org/a%20b"
    assert not any(map(iris.to_link, ["javascript://x%0Aalert(1)", "urn:a:b", "e1"]))
