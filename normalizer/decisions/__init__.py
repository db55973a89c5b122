"""People's decisions about words, as a layer over the decoder's choices."""
