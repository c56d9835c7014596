"""Documents and their facts, and the folders that hold them."""
