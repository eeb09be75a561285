"""Other tools' vector files: one module reads and writes each."""
