"""The other way to decide: each mention is linked, and each pair is scored for each relation."""
