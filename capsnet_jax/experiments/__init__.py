"""The experiments of the Att-CapNet paper: the grid of runs, its tables and its plots."""
