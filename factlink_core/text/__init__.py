"""Words, sentences, passages and vocabularies."""
