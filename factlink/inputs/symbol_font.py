"""The Symbol font, in which Word writes Greek letters such as the last one of "TNF-alpha"."""

import string

_GREEK = "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ"
_LETTERS = dict(zip(map(ord, string.ascii_letters), _GREEK, strict=True))
_AS_IN_ASCII = {ord(own): own for own in string.digits + "!#%&()*+,-./:;<=>?[]_{|}"}
_SIGNS = {0xA2: "'", 0xA3: "≤", 0xAE: "→", 0xB0: "°", 0xB1: "±", 0xB3: "≥", 0xB7: "•", 0xBB: "≈"}
_KNOWN = _LETTERS | _AS_IN_ASCII | _SIGNS
PRIVATE = range(0xF020, 0xF100)
"""Where Windows puts the characters of any such font, Wingdings too."""
_TABLE = _LETTERS | {code: _KNOWN.get(code - 0xF000, " ") for code in PRIVATE}


def from_symbol_font(text: str) -> str:
    """What the text shows in that font, character for character."""
    return text.translate(_TABLE)
