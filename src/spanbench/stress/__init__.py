"""Tests of a model that is already trained. Nothing here trains, or needs torch."""
