from morphemb.vectors.word_index import WordIndex as Vocabulary

__all__ = ["Vocabulary"]
