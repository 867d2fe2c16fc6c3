"""Sign a model off: a verdict with a confidence, and a search for its worst input."""
