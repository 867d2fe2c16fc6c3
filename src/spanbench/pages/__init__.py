"""Sentences, figures and HTML, made from tables. Nothing here calls a model or a solver."""
