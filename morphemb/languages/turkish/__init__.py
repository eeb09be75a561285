"""Turkish and Azerbaijani."""
