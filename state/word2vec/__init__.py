"""Online word2vec: skip-gram and CBOW, trained as posts arrive."""
