"""What the reader does with text apart from the network: tokens, windows, mentions, values."""
