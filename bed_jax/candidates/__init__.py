"""Which entities a passage may name: name matches and BM25, under a learnt ranker."""
