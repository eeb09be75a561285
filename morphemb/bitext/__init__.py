"""Tools for parallel text, built on bilingual vectors: aligning words, mining and filtering pairs, and glossaries."""
