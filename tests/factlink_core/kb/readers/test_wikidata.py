import json

import pytest

from factlink_core.errors import FactlinkError
from factlink_core.kb.entries import Entry


def item(number, label, sitelinks=0, **claims):
    def claim(value):
        return {"mainsnak": {"datavalue": {"value": {"numeric-id": value}}}, "rank": "normal"}

    return {
        "type": "item",
        "id": f"Q{number}",
        "labels": {"en": {"language": "en", "value": label}},
        "claims": {key: list(map(claim, own)) for key, own in claims.items()},
        "sitelinks": {f"wiki{n}": {} for n in range(sitelinks)},
    }


def dump(*items):
    return {"dump.json": "".join(json.dumps(own) + ",\n" for own in items)}


def test_types_are_the_classes_and_three_steps_above_though_they_come_later_or_are_left_out(read):
    chain = [item(n, f"class {n}", P279=[n + 1]) for n in range(10, 16)]
    found = read(dump(item(1, "Ada", 5, P31=[10, 99]), *chain), min_prior=1)
    types = "class 10", "Q99", "class 11", "class 12", "class 13", "Q10", "Q11", "Q12", "Q13"
    assert found == {"Q1": Entry("Q1", "Ada", "", (), 5, types)}


def test_a_wikis_own_pages_are_no_entities(read):
    pages = [
        item(1, "Infobox", P31=[11266439]),
        item(2, "Module:Map"),
        item(3, "L", P31=[13406463]),
    ]
    assert list(read(dump(*pages, item(4, "Portal: No Escape")))) == ["Q4"]


SIMPLIFIED = {"id": "Q1", "labels": {"en": "Ada"}, "aliases": {"en": ["name"]}}
SIMPLIFIED |= {"claims": {"P31": ["Q5"]}}


@pytest.mark.parametrize("line", [SIMPLIFIED, [SIMPLIFIED], {"entities": {"Q1": SIMPLIFIED}}])
def test_what_a_filter_leaves_is_a_dump(read, line):
    assert read({"x.ndjson": json.dumps(line)}) == {
        "Q1": Entry("Q1", "Ada", "", ("name",), 0, ("Q5",))
    }


def test_a_list_of_our_own_entries_is_not_taken_for_a_dump(read):
    with pytest.raises(FactlinkError, match="Write other JSON as JSON Lines"):
        read({"x.json": '[\n{"id": "Q1", "name": "Ada"}\n]'})
