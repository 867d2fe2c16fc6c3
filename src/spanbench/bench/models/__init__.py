"""One file a model: its class, its typed settings, and the data that it can take."""
