"""The one exception that users are meant to see."""


class FactlinkError(Exception):
    """A fault in the input or the set-up. Its message names the place, the cause and the remedy."""
