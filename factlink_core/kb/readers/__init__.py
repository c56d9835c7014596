"""A reader for each kind of source. They give entries as the objects of JSON Lines."""
