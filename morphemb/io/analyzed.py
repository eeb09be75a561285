from morphemb.io.formats.conllu import read_conllu as read_conllu  # until its callers have moved
