"""Layers that the models share, and the means to batch and to profile them."""
