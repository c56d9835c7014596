"""Entities from Wikidata's API, for the names of some texts."""
