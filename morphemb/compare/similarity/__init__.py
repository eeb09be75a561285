"""Word similarity for each model: Table 1 of Shapiro and Duh (2018)."""
