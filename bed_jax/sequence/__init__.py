"""The published way to decide: a decoder writes head, relation and tail until END."""
