"""The paper's experiments: its corpora, its NEW split, and the model that it is compared with."""
