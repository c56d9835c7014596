"""Values as RDF literals, and back."""

from pyoxigraph import Literal, NamedNode

from factlink_core.corpus.documents import Value

TERMS = "urn:factlink:"
UNIT = f"{TERMS}unit"
XSD = "http://www.w3.org/2001/XMLSchema#"
_DATES = "gYear", "gYearMonth", "date"
_TYPES = dict.fromkeys((*_DATES, "dateTime"), "date")
_TYPES |= dict.fromkeys(("decimal", "integer"), "quantity")


def to_literal(value: Value) -> Literal:
    """A literal has no room for the unit."""
    if value.type == "text":
        return Literal(value.text)
    kind = _DATES[value.text[1:].count("-")] if value.type == "date" else "decimal"
    return Literal(value.text, datatype=NamedNode(XSD + kind))


def from_literal(literal: Literal) -> Value:
    """Wikidata writes a sign before a number, and a time after a date."""
    match kind := _TYPES.get(literal.datatype.value.removeprefix(XSD), "text"):
        case "date":
            return Value(literal.value.partition("T")[0], kind)
        case "quantity":
            return Value(literal.value.removeprefix("+"), kind)
    return Value(literal.value, kind)
