"""Exact co-occurrence counts, and the PPMI matrix that is made from them."""
