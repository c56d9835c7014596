"""Results in the formats that spreadsheets, graph stores and browsers load."""
