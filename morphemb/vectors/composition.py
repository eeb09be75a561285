from morphemb.vectors.tables import NgramTable

ngram_means = NgramTable.means
