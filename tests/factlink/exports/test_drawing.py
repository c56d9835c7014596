import itertools
import re

from hypothesis import given
from hypothesis import strategies as st

from factlink.exports.graph_drawing import MOST_ENTITIES, draw_graph
from factlink_core.kb import iris

ENDS = st.tuples(st.sampled_from("abcdef"), st.sampled_from("abcdef"))


def boxes(picture):
    rows = re.findall(r'<rect x="(\S+)" y="(\S+)" width="(\S+)" height="(\S+)"', picture)
    return [(x, y, x + w, y + h) for x, y, w, h in (map(float, row) for row in rows)]


@given(st.lists(ENDS, min_size=1, max_size=7))
def test_each_entity_has_a_box_of_its_own_inside_the_picture(pairs):
    names = {id_: f"<{id_}> of some length" for pair in pairs for id_ in pair}
    pictures = list(draw_graph(names, {pair: ["place of birth"] for pair in pairs}))
    assert sum(len(boxes(picture)) for picture in pictures) == len(names)
    assert sum(picture.count("<polygon") for picture in pictures) == len(set(pairs))
    for picture in pictures:
        width, height = map(float, re.search(r'width="(\d+)" height="(\d+)"', picture).groups())
        assert "nan" not in picture and "<a>" not in picture
        assert all(min(b) >= 0 and b[2] <= width and b[3] <= height for b in boxes(picture))
        for a, b in itertools.combinations(boxes(picture), 2):
            assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


def test_a_part_that_is_too_large_says_so():
    names = {str(n): "a" for n in range(MOST_ENTITIES + 1)}
    (said,) = draw_graph(names, {("0", id_): ["r"] for id_ in names})
    assert "61 entities is too large" in said


def test_only_a_web_address_is_a_link():
    assert iris.to_link("https://example.org/a b") == "https://example.org/a%20b"
    assert not any(map(iris.to_link, ["javascript://x%0Aalert(1)", "urn:a:b", "e1"]))
