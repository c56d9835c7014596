"""From mentions to ids: the candidates in a knowledge base, and the entities of a document."""
