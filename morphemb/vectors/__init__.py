"""The one vector format, with its queries, import and export."""
