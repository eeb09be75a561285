"""What is added to a database by rule as it is compiled: whole paradigms, real roots and dialects."""
