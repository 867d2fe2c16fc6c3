"""One file a model, behind the interfaces of `base` and `network`."""
