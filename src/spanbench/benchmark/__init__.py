"""Put trained models to the test: tables of errors, Green's functions and scores."""
