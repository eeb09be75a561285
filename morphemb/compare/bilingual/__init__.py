"""Word translation by size, sentence length and scheme: Tables 1 and 4 to 6 of Alqaisi and O'Keefe (2019)."""
