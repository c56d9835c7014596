"""Training data: finding, labelling and checking it."""
