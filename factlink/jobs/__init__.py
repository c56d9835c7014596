"""Long extractions: resuming them, and spreading them over processes."""
