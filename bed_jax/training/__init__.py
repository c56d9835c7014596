"""What training takes for the decoder and the pair scorer alike. `run` is the way in."""
