"""The paper's claims, each a criterion on the tables. `verdicts` lists them in order."""
