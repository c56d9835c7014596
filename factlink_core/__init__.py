"""What both models need: text, file formats, the knowledge base, the trainer and metrics."""
