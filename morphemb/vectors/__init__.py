"""Trained or imported word vectors: lookup, search, storage, import and export."""
