"""Reading and writing users' files: compression, lines, tables, parallel text and each input format."""
