"""Training the reader: labelled lines, their random variants, batches, the loss and the task."""
