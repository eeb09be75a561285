"""Translation with each kind of source embeddings: Tables 2 to 5 of Shapiro and Duh (2018)."""
