"""The user's text, from files of each kind."""
