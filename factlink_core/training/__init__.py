"""The trainer, its configs, its workdir and its checkpoints."""
