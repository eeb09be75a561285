"""Low-resource neural translation on morphemb vectors."""
