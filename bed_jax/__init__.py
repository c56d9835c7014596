"""BED, the bi-encoder-decoder of Zheng, Long and Dai: text and candidates in, triples out."""
