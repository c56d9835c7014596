"""The knowledge base: its sources, its store, and finding its names in text."""
