"""The bench: it trains models, ranks them and replicates the paper. It builds on the library."""
