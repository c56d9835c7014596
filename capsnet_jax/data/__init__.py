"""Marked pairs, and the corpora that hold them."""
