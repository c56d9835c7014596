"""The reader: it encodes a text once, and finds mentions, references, links and facts in it."""
