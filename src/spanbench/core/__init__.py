"""What everything else stands on: datasets, files, random streams, errors and users' code."""
