"""Arabic and its dialects."""
