"""Models ranked under one protocol: their entries, the ranking, and its table, page and figure."""
