"""Models ranked under one protocol: their rows, the ranking, and its table, page and figure."""
